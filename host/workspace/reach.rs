//! The part of the roots to which a plugin's right is narrowed.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Workspace;
use super::guard::Access;

/// None stands for everything.
#[derive(Default)]
pub struct Reach {
    pub read: Option<Globs>,
    pub write: Option<Globs>,
}

/// They match paths below a root, in their exact letter case. One that names a folder covers it.
pub struct Globs {
    set: GlobSet,
    /// What each starts with, before any wildcard.
    starts: Vec<PathBuf>,
    /// Completes a sentence that starts with the path.
    refusal: String,
}

impl Globs {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let (mut set, mut starts) = (GlobSetBuilder::new(), Vec::new());
        for pattern in patterns {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            if pattern.is_empty()
                || !Path::new(pattern).components().all(|part| matches!(part, Component::Normal(_)))
            {
                return Err("a glob is relative to the root, as in `docs/**`".into());
            }
            let start: PathBuf = pattern
                .split('/')
                .take_while(|part| !part.contains(['*', '?', '[', '{', '\\']))
                .collect();
            let inside = (start == Path::new(pattern)).then(|| format!("{pattern}/**"));
            for pattern in inside.as_deref().into_iter().chain([pattern]) {
                set.add(
                    GlobBuilder::new(pattern)
                        .literal_separator(true)
                        .build()
                        .map_err(|error| error.to_string())?,
                );
            }
            starts.push(start);
        }
        Ok(Self {
            set: set.build().map_err(|error| error.to_string())?,
            starts,
            refusal: String::new(),
        })
    }

    pub fn refusing_with(self, refusal: String) -> Self {
        Self { refusal, ..self }
    }

    /// A folder is reached if a file in it could be.
    fn reach(&self, path: &Path, is_folder: bool) -> bool {
        match is_folder {
            true => {
                self.starts.iter().any(|start| start.starts_with(path) || path.starts_with(start))
            }
            false => self.set.is_match(path),
        }
    }
}

impl Workspace {
    /// `real` is absolute. An error completes a sentence that starts with the path.
    pub(super) fn check_reach(
        &self,
        real: &Path,
        is_folder: bool,
        access: Access,
    ) -> Result<(), &str> {
        let globs = if access == Access::Read { &self.reach.read } else { &self.reach.write };
        let Some(globs) = globs else { return Ok(()) };
        let mut below =
            self.roots.as_slice().iter().filter_map(|root| real.strip_prefix(&root.path).ok());
        if below.any(|path| globs.reach(path, is_folder)) { Ok(()) } else { Err(&globs.refusal) }
    }

    pub fn check_readable(&self, real: &Path, is_folder: bool) -> Result<(), &str> {
        self.check_reach(real, is_folder, Access::Read)
    }

    /// Whether the plugin's globs let it learn of this absolute path.
    pub fn reaches(&self, real: &Path, is_folder: bool) -> bool {
        self.check_readable(real, is_folder).is_ok()
    }
}
