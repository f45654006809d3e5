//! One change to one file, as a record stores it.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::hash;
use crate::capabilities::workspace::resolve::Resolved;
use crate::capabilities::workspace::write::Attributes;
use crate::capabilities::workspace::{Result, Workspace};

/// A larger file that is only moved or looked at is known by its size alone.
const MAX_HASHED_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub file: RootedPath,
    /// None if nothing was there.
    pub before: Option<(Content, Attributes)>,
    /// None if the file was deleted.
    pub after: Option<Content>,
    pub moved_from: Option<RootedPath>,
    /// How many folders were made for the file.
    pub new_folders: usize,
    /// Where the bytes of `before` start in the record.
    #[serde(skip)]
    pub kept_at: u64,
}

#[derive(Serialize, Deserialize)]
pub struct RootedPath {
    /// The root through which `path` was reached, and is reached again.
    pub root: PathBuf,
    /// Absolute, and free of links.
    pub path: PathBuf,
}

/// Enough to tell whether a file is still the same. A link's content is its target.
#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    pub size: u64,
    sha256: Option<String>,
    pub is_link: bool,
}

/// What a step does at one path. None stands for no file.
pub struct Effect<'a> {
    pub file: &'a RootedPath,
    pub before: Option<&'a Content>,
    pub after: Option<&'a Content>,
}

impl Step {
    pub fn effects(&self) -> Vec<Effect<'_>> {
        let before = self.before.as_ref().map(|(content, _)| content);
        let mut effects = vec![Effect { file: &self.file, before, after: self.after.as_ref() }];
        if let Some(file) = &self.moved_from {
            effects.push(Effect { file, before: self.after.as_ref(), after: None });
        }
        effects
    }
}

impl RootedPath {
    pub fn of(workspace: &Workspace, place: &Resolved) -> Self {
        let root = workspace.roots.of(&place.location);
        Self { root: root.anchor.clone(), path: place.real.clone() }
    }
}

impl Content {
    pub fn file(size: u64, sha256: String) -> Self {
        Self { size, sha256: Some(sha256), is_link: false }
    }

    /// Of what is at that place now, if anything is.
    pub fn at(place: &Resolved) -> Result<Option<Self>> {
        let Some(metadata) = &place.metadata else { return Ok(None) };
        if metadata.is_file() && metadata.len() > MAX_HASHED_BYTES {
            return Ok(Some(Self { size: metadata.len(), sha256: None, is_link: false }));
        }
        let source = Source::open(place)?;
        source.copy_to(&mut io::sink()).map(Some).map_err(|error| place.io_error(error))
    }

    pub fn is_same(a: Option<&Self>, b: Option<&Self>) -> bool {
        let (Some(a), Some(b)) = (a, b) else { return a.is_none() && b.is_none() };
        let has_other_hash = a.sha256.as_ref().zip(b.sha256.as_ref()).is_some_and(|(a, b)| a != b);
        a.size == b.size && a.is_link == b.is_link && !has_other_hash
    }
}

/// The bytes of a file or a link, ready to be copied.
pub struct Source<'a> {
    pub bytes: Box<dyn Read + 'a>,
    pub size: u64,
    pub is_link: bool,
    pub attributes: Attributes,
}

impl Source<'_> {
    pub fn open(place: &Resolved) -> Result<Self> {
        if place.existing()?.is_symlink() {
            let target = place
                .folder
                .read_link_contents(&place.name)
                .map_err(|error| place.io_error(error))?;
            let target = target.into_os_string().into_encoded_bytes();
            let size = target.len() as u64;
            let bytes = Box::new(io::Cursor::new(target));
            return Ok(Self { bytes, size, is_link: true, attributes: Attributes::default() });
        }
        let (file, metadata) = place.open_file()?;
        let attributes = Attributes::of(&file).map_err(|error| place.io_error(error))?;
        Ok(Self { bytes: Box::new(file), size: metadata.len(), is_link: false, attributes })
    }

    /// Copies exactly `size` bytes, and says what they were.
    pub fn copy_to(self, out: &mut impl Write) -> io::Result<Content> {
        let sha256 = hash::copy_hashed(self.bytes, self.size, out)?;
        Ok(Content { size: self.size, sha256: Some(sha256), is_link: self.is_link })
    }
}
