//! Python: relative imports, packages, and `src/` layouts.

use std::sync::LazyLock;

use regex::Regex;

use super::{Importer, Module, Resolver, join, stem_of, upwards};
use crate::base::paths::{folder_of, name_of};
use crate::capabilities::code::facts::{Import, StringId};
use crate::capabilities::code::project::Layout;

pub struct Python;

/// The folders of the project's distributions, whose packages are taken to be installed.
pub struct Index(Vec<String>);

impl Resolver for Python {
    fn resolve(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
        let found_in = |package: String| {
            let itself = module_file(layout, &package);
            let is_package = itself.as_ref().is_none_or(|path| stem_of(path) == "__init__");
            // A name is a submodule if there is one, else something that the module defines.
            let named = |(name, _): &(StringId, StringId)| {
                let name = importer.facts.strings.get(*name);
                module_file(layout, &format!("{package}/{name}")).or_else(|| itself.clone())
            };
            let paths: Vec<_> = if is_package && !import.bindings.is_empty() {
                import.bindings.iter().filter_map(named).collect()
            } else {
                Vec::from_iter(itself)
            };
            (!paths.is_empty()).then_some(paths)
        };
        places(layout, importer, import).into_iter().find_map(found_in).unwrap_or_default()
    }

    /// A folder without `__init__.py` is a package only if no module of its name is found.
    fn module(&self, layout: &Layout, importer: &Importer, import: &Import) -> Option<Module> {
        let places = places(layout, importer, import);
        match places.iter().find_map(|place| module_file(layout, place)) {
            Some(path) => layout.module_in(&path),
            None => places.iter().find_map(|place| bare_package(layout, place)),
        }
    }

    fn submodule(&self, layout: &Layout, folder: &str, name: &str) -> Option<Module> {
        let place = join(folder, name);
        match module_file(layout, &place) {
            Some(path) => layout.module_in(&path),
            None => bare_package(layout, &place),
        }
    }

    fn mention<'a>(&self, path: &'a str) -> Option<&'a str> {
        Some(self.neighbourhood(path).map_or(stem_of(path), name_of))
    }

    /// Up to the first top-level definition after the last `import`.
    fn importing_part(&self) -> Option<fn(&str) -> Option<&str>> {
        static IMPORT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u:\b)import(?-u:\b)").expect("it is valid"));
        static DEFINITION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\n(?:class |def |async def |@)").expect("it is valid"));
        Some(|text| {
            let last_import = IMPORT.find_iter(text).last()?;
            Some(&text[..=DEFINITION.find_at(text, last_import.end())?.start()])
        })
    }

    fn neighbourhood<'a>(&self, path: &'a str) -> Option<&'a str> {
        (stem_of(path) == "__init__").then(|| folder_of(path))
    }
}

/// Where the module that an import names may lie, as paths without an extension.
fn places(layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
    let specifier = importer.specifier(import);
    let module = specifier.trim_start_matches('.');
    let bases = match specifier.len() - module.len() {
        0 => importer.search_path.get_or_init(|| search_path(layout, importer)),
        dots => &vec![join(importer.folder(), &"../".repeat(dots - 1))],
    };
    let module = module.replace('.', "/");
    bases.iter().map(|base| join(base, &module)).collect()
}

fn bare_package(layout: &Layout, folder: &str) -> Option<Module> {
    let has_modules = layout.files.below(folder).iter().any(|path| path.ends_with(".py"));
    has_modules.then(|| Module::Folder(folder.into()))
}

fn module_file(layout: &Layout, module: &str) -> Option<String> {
    let endings = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];
    let mut path = String::with_capacity(module.len() + endings[2].len());
    let exists = |ending: &&str| {
        path.clear();
        path.extend([module, ending]);
        // The top of the project has an empty path.
        layout.files.has(path.trim_start_matches('/'))
    };
    endings.iter().any(exists).then(|| path.trim_start_matches('/').into())
}

/// Python never looks inside a package for an absolute import, so those folders are left out.
fn search_path(layout: &Layout, importer: &Importer) -> Vec<String> {
    let Index(distributions) = layout.indexes.python.get_or_init(|| {
        let manifests =
            ["pyproject.toml", "setup.py"].into_iter().flat_map(|name| layout.ending_in(name));
        Index(manifests.map(|path| folder_of(path).into()).collect())
    });
    let is_package = |folder: &str| layout.files.has(&join(folder, "__init__.py"));
    let folders = upwards(importer.folder())
        .chain(distributions.iter().map(String::as_str))
        .filter(|folder| !is_package(folder));
    let with_sources = folders.flat_map(|folder| [folder.to_owned(), join(folder, "src")]);
    with_sources.filter(|folder| !layout.files.below(folder).is_empty()).collect()
}
