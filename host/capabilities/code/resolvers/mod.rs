//! From an import to the files that it names, as each toolchain would find them.

mod by_path;
mod dart;
mod go;
mod includes;
mod python;
mod rust;
mod script;

use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

pub use self::by_path::{BY_PATH, LUA, RUBY};
pub use self::dart::Dart;
pub use self::go::Go;
pub use self::includes::Includes;
pub use self::python::Python;
pub use self::rust::Rust;
pub use self::script::Script;
use super::facts::{Facts, Import, ImportKind};
use super::project::{FileId, Layout};
use crate::base::paths::{folder_of, name_of, shared_folders};

/// What an import gives to the code that uses it.
#[derive(Clone)]
pub enum Module {
    File(FileId),
    /// A package that has no file of its own.
    Folder(Arc<str>),
}

pub trait Resolver: Sync {
    /// The files that an import names.
    fn resolve(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String>;

    /// The files on which an import makes the importer depend.
    fn files(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
        match import.kind {
            ImportKind::Implied => Vec::new(),
            _ => self.resolve(layout, importer, import),
        }
    }

    fn module(&self, layout: &Layout, importer: &Importer, import: &Import) -> Option<Module> {
        layout.module_in(self.resolve(layout, importer, import).first()?)
    }

    /// The module that a package in that folder has under that name, without defining it.
    fn submodule(&self, _: &Layout, _folder: &str, _name: &str) -> Option<Module> {
        None
    }

    /// The library of the project that a path can start with, without an import.
    fn library(&self, _: &Layout, _name: &str) -> Option<Module> {
        None
    }

    /// Whether an import can name a file of any kind.
    fn imports_other_files(&self) -> bool {
        false
    }

    /// A word that every importer of `path` holds, unless it lies in `neighbourhood`.
    /// None if there is no such word.
    fn mention<'a>(&self, path: &'a str) -> Option<&'a str> {
        Some(stem_of(path))
    }

    /// The folder whose files can import `path` without naming it.
    fn neighbourhood<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// Finds a start of a text that holds all its imports, if that start parses without errors.
    fn importing_part(&self) -> Option<fn(&str) -> Option<&str>> {
        None
    }

    /// A fault in the project's settings that may leave the imports of `path` unresolved.
    fn problem(&self, _: &Layout, _path: &str) -> Option<String> {
        None
    }
}

/// For a language whose imports name definitions.
pub struct NoFiles;

/// What the resolvers learn about a project, each on first use.
#[derive(Default)]
pub struct Indexes {
    by_name: OnceLock<HashMap<String, Vec<FileId>>>,
    dart: OnceLock<dart::Index>,
    go: OnceLock<go::Index>,
    python: OnceLock<python::Index>,
    rust: OnceLock<rust::Index>,
    script: OnceLock<script::Index>,
}

/// The importing file.
pub struct Importer<'a> {
    path: &'a str,
    facts: &'a Facts,
    /// The folders in which its absolute imports are looked for.
    search_path: OnceCell<Vec<String>>,
}

impl Resolver for NoFiles {
    fn resolve(&self, _: &Layout, _: &Importer, _: &Import) -> Vec<String> {
        Vec::new()
    }
}

impl<'a> Importer<'a> {
    pub fn new(path: &'a str, facts: &'a Facts) -> Self {
        Self { path, facts, search_path: OnceCell::new() }
    }

    fn folder(&self) -> &'a str {
        folder_of(self.path)
    }

    fn specifier(&self, import: &Import) -> &'a str {
        self.facts.strings.get(import.specifier)
    }
}

impl Layout {
    /// The files whose path ends in `tail`, at a folder's boundary.
    fn ending_in<'a>(&'a self, tail: &'a str) -> impl Iterator<Item = &'a String> {
        let by_name = self.indexes.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::default();
            for (id, path) in self.files.paths.iter().enumerate() {
                by_name.entry(name_of(path).into()).or_default().push(id);
            }
            by_name
        });
        let fits = move |path: &&String| {
            path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
        };
        by_name
            .get(name_of(tail))
            .into_iter()
            .flatten()
            .map(|&id| &self.files.paths[id])
            .filter(fits)
    }

    fn first_existing(&self, candidates: impl IntoIterator<Item = String>) -> Option<String> {
        candidates.into_iter().find(|path| self.files.has(path))
    }

    fn module_in(&self, path: &str) -> Option<Module> {
        self.files.id_of(path).map(Module::File)
    }
}

/// The name up to its first dot.
fn stem_of(path: &str) -> &str {
    name_of(path).split('.').next().unwrap_or_default()
}

/// `folder` and the folders above it, the project's top last.
fn upwards(folder: &str) -> impl Iterator<Item = &str> {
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
    let shared = |other: &str| shared_folders(path, other);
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
