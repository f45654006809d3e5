//! Go: an import names a package, and so all of its files but the tests.

use super::{Importer, Layout, Module, Resolver, join};
use crate::capabilities::code::facts::Import;

pub struct Go;

/// Each module's path and folder, the longest path first.
pub struct Index(Vec<(String, String)>);

impl Resolver for Go {
    fn resolve(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
        let Some(folder) = folder_named(layout, importer.specifier(import)) else {
            return Vec::new();
        };
        let is_in_package = |path: &&String| path.ends_with(".go") && !path.ends_with("_test.go");
        layout.files.directly_in(&folder).filter(is_in_package).cloned().collect()
    }

    fn module(&self, layout: &Layout, importer: &Importer, import: &Import) -> Option<Module> {
        Some(Module::Folder(folder_named(layout, importer.specifier(import))?.into()))
    }

    /// A module's path need not end in the name of its folder.
    fn mention<'a>(&self, _: &'a str) -> Option<&'a str> {
        Some("import")
    }

    /// Up to the first function.
    fn importing_part(&self) -> Option<fn(&str) -> Option<&str>> {
        Some(|text| Some(&text[..=text.find("\nfunc ")?]))
    }
}

fn folder_named(layout: &Layout, specifier: &str) -> Option<String> {
    let Index(modules) = layout.indexes.go.get_or_init(|| Index::new(layout));
    let folder = modules.iter().find_map(|(module, folder)| {
        let rest = specifier.strip_prefix(module)?;
        (rest.is_empty() || rest.starts_with('/')).then(|| join(folder, rest))
    });
    folder.filter(|folder| !layout.files.below(folder).is_empty())
}

impl Index {
    fn new(layout: &Layout) -> Self {
        let module = |(folder, text): (&str, String)| {
            let path = text
                .lines()
                .find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
            Some((path.trim_matches('"').to_owned(), folder.to_owned()))
        };
        let mut modules: Vec<_> = layout.files.manifests("go.mod").filter_map(module).collect();
        modules.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        Self(modules)
    }
}
