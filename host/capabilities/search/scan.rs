//! Lists a repository's source files, without the folders that tools fill. Both engines answer from
//! these files alone.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use crate::base::file_kind::is_source;
use crate::base::paths::name_of;
use crate::base::skip::{Reason, Skip};
use crate::capabilities::workspace::View;

const MAX_FILE_BYTES: u64 = 2 << 20;

#[derive(Default)]
pub struct Scan {
    /// It differs between two scans if a file's content may.
    pub version: u64,
    /// Each with a number that changes when the file does. None if it cannot be relied on yet.
    pub files: BTreeMap<String, Option<u64>>,
    pub skipped: Vec<Skip>,
    /// How many were left out as ignored, and as not being source code.
    ignored: usize,
    others: usize,
}

impl Scan {
    /// Links are left out, since a link's target is indexed under its own name.
    pub fn of(view: &View) -> Self {
        let names = &view.names;
        let mut skipped = [&names.skipped[..], &names.foreign].concat();
        let mut files = Vec::new();
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        for (path, file) in names.paths.iter().zip(&view.files) {
            if !is_source(name_of(path).as_ref()) {
                continue;
            }
            if file.size > MAX_FILE_BYTES {
                skipped
                    .push(Reason::TooLarge { mib: MAX_FILE_BYTES >> 20, setting: None }.at(path));
            } else {
                (path, file.version).hash(&mut hasher);
                files.push((path.clone(), file.is_settled.then_some(file.version)));
            }
        }
        Self {
            version: hasher.finish(),
            ignored: names.ignored.len(),
            others: names.paths.len() + names.links.len() - files.len(),
            files: BTreeMap::from_iter(files),
            skipped,
        }
    }

    pub fn why_empty(&self) -> String {
        let causes = [
            (self.others, "not source code (a text search reads any text)"),
            (self.ignored, "hidden by git's ignore rules"),
            (self.skipped.len(), "installed, built, linked or too large"),
            (self.files.len(), "blank, binary, generated, minified or passed over by the engine"),
        ];
        let causes = causes.iter().filter(|(count, _)| *count > 0);
        let causes: Vec<_> = causes.map(|(count, cause)| format!("{count} {cause}")).collect();
        if causes.is_empty() {
            return "the index is empty, because the folder holds no files".into();
        }
        format!("the index is empty. Of the files and folders there: {}", causes.join("; "))
    }
}
