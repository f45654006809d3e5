//! From an import to the files that it names, as each toolchain would find them.

mod csharp;
mod go;
mod includes;
mod java;
mod python;
mod rust;
mod script;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

pub use self::csharp::CSharp;
pub use self::go::Go;
pub use self::includes::Includes;
pub use self::java::Java;
pub use self::python::Python;
pub use self::rust::Rust;
pub use self::script::Script;
use super::parse::{Facts, Import};
use super::project::Project;
use crate::base::paths::{folder_of, name_of};

pub trait Resolver: Sync {
    fn resolve(&self, project: &Project, file: &File, import: &Import) -> Vec<String>;

    /// The files of its own package that `file` uses without an import.
    fn own_package(&self, _: &Project, _: &File) -> Vec<String> {
        Vec::new()
    }

    /// Whether an import can name a file of any kind.
    fn imports_other_files(&self) -> bool {
        false
    }

    /// A word that every importer of `path` holds, unless it lies in `neighbourhood`.
    /// None if there is no such word.
    fn mention<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// The folder whose files can import `path` without naming it.
    fn neighbourhood<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// A start of the text that holds all its imports, if that start parses without errors.
    fn importing_part<'a>(&self, _text: &'a [u8]) -> Option<&'a [u8]> {
        None
    }

    /// Builds, on the caller's thread, an index that itself needs the other threads.
    fn prepare(&self, _: &Project) {}

    /// A fault in the project's settings that may leave the imports of `path` unresolved.
    fn problem(&self, _: &Project, _path: &str) -> Option<String> {
        None
    }
}

/// What the resolvers learn about a project, each on first use.
#[derive(Default)]
pub struct Indexes {
    by_name: OnceLock<HashMap<String, Vec<String>>>,
    csharp: OnceLock<csharp::Index>,
    go: OnceLock<go::Index>,
    python: OnceLock<python::Index>,
    rust: OnceLock<rust::Index>,
    script: OnceLock<script::Index>,
}

/// The importing file.
pub struct File<'a> {
    path: &'a str,
    bytes: &'a [u8],
    facts: &'a Facts,
    words: OnceCell<HashSet<String>>,
    /// The folders in which its absolute imports are looked for.
    search_path: OnceCell<Vec<String>>,
}

impl<'a> File<'a> {
    pub fn new(path: &'a str, bytes: &'a [u8], facts: &'a Facts) -> Self {
        Self { path, bytes, facts, words: OnceCell::new(), search_path: OnceCell::new() }
    }

    fn folder(&self) -> &'a str {
        folder_of(self.path)
    }

    fn words(&self) -> &HashSet<String> {
        self.words.get_or_init(|| {
            crate::base::text::decode(self.bytes)
                .0
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .map(Into::into)
                .collect()
        })
    }

    fn mentions(&self, word: &str) -> bool {
        self.words().contains(word)
    }
}

impl Project {
    /// The files whose path ends in `tail`, at a folder's boundary.
    fn ending_in<'a>(&'a self, tail: &'a str) -> impl Iterator<Item = &'a String> {
        let by_name = self.indexes.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            self.files.paths.iter().for_each(|path| {
                by_name.entry(name_of(path).into()).or_default().push(path.clone())
            });
            by_name
        });
        let fits = move |path: &&String| {
            path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
        };
        by_name.get(name_of(tail)).into_iter().flatten().filter(fits)
    }

    fn first_existing(&self, candidates: impl IntoIterator<Item = String>) -> Option<String> {
        candidates.into_iter().find(|path| self.files.has(path))
    }
}

/// The name up to its first dot.
fn stem_of(path: &str) -> &str {
    name_of(path).split('.').next().unwrap_or_default()
}

/// `folder` and the folders above it, the project's top last.
pub fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// Applies `.` and `..`. A path that leaves the project keeps its `..`, and so names no file of it.
fn join(folder: &str, relative: &str) -> String {
    let mut names = Vec::with_capacity(8);
    for name in
        folder.split('/').chain(relative.split('/')).filter(|name| !name.is_empty() && *name != ".")
    {
        if name != ".." || names.pop_if(|last| *last != "..").is_none() {
            names.push(name);
        }
    }
    names.join("/")
}

/// Of several candidates, the one that shares the most folders with `path`.
fn nearest<'a>(path: &str, candidates: impl Iterator<Item = &'a String>) -> Option<String> {
    let shared =
        |other: &str| path.split('/').zip(other.split('/')).take_while(|(a, b)| a == b).count();
    candidates.min_by_key(|other| (std::cmp::Reverse(shared(other)), other.len())).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_applies_dots_and_never_hides_an_escape() {
        let cases = [
            ("a/b", "./c", "a/b/c"),
            ("a/b", "../c//d", "a/c/d"),
            ("", "c", "c"),
            ("a", "..", ""),
            ("a", "../../../c", "../../c"),
        ];
        for (folder, relative, expected) in cases {
            assert_eq!(join(folder, relative), expected);
        }
    }

    #[test]
    fn the_nearest_candidate_shares_most_folders_and_then_is_shortest() {
        let candidates = ["lib/deep/x.h", "lib/x.h", "app/net/x.h", "x.h"].map(String::from);
        for (path, expected) in
            [("app/main.c", "app/net/x.h"), ("lib/a.c", "lib/x.h"), ("b/a.c", "x.h")]
        {
            assert_eq!(nearest(path, candidates.iter()).unwrap(), expected);
        }
    }
}
