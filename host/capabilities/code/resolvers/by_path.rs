//! Languages that look for a file in folders which only the running program knows. The nearest file
//! whose path ends in the name stands in.

use super::{Importer, Layout, Resolver, join, nearest};
use crate::capabilities::code::facts::{Import, ImportKind};
use crate::capabilities::code::project::module_name;

pub struct ByPath {
    /// What stands between the names of folders.
    separator: char,
    /// What may follow the name.
    endings: &'static [&'static str],
    /// If there are any, a name that is not relative is looked for only in folders with these names.
    load_path: &'static [&'static str],
}

pub const BY_PATH: ByPath = ByPath { separator: '/', endings: &[""], load_path: &[] };
pub const LUA: ByPath = ByPath { separator: '.', endings: &[".lua", "/init.lua"], load_path: &[] };
pub const RUBY: ByPath = ByPath {
    separator: '/',
    endings: &[".rb", ""],
    load_path: &["", "lib", "app", "test", "spec"],
};

impl Resolver for ByPath {
    fn resolve(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
        let name = importer.specifier(import).replace(self.separator, "/");
        let found = self.endings.iter().find_map(|ending| {
            let file = format!("{name}{ending}");
            let is_relative = import.kind == ImportKind::File || file.starts_with('.');
            let beside = is_relative.then(|| join(importer.folder(), &file));
            let tail = join("", &file);
            let is_on_path = |path: &&String| {
                let folder = path[..path.len() - tail.len()].trim_end_matches('/');
                let name = folder.rsplit('/').next().unwrap_or_default();
                self.load_path.is_empty() || self.load_path.contains(&name)
            };
            let anywhere = || nearest(importer.path, layout.ending_in(&tail).filter(is_on_path));
            layout.first_existing(beside).or_else(anywhere)
        });
        Vec::from_iter(found)
    }

    fn mention<'a>(&self, path: &'a str) -> Option<&'a str> {
        Some(if path.ends_with("/init.lua") { module_name(path) } else { super::stem_of(path) })
    }
}
