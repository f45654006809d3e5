//! Python: relative imports, packages, and `src/` layouts.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{File, Resolver, join, stem_of, upwards};
use crate::base::paths::{folder_of, name_of};
use crate::capabilities::code::Binding;
use crate::capabilities::code::parse::Import;
use crate::capabilities::code::project::Project;

pub struct Python;

/// The folders of the project's distributions, whose packages are taken to be installed.
pub struct Index(Vec<String>);

impl Resolver for Python {
    fn resolve(&self, project: &Project, file: &File, import: &Import) -> Vec<String> {
        let module = import.specifier.trim_start_matches('.');
        let dots = import.specifier.len() - module.len();
        let module = module.replace('.', "/");
        let bases = match dots {
            0 => file.search_path.get_or_init(|| search_path(project, file)),
            _ => &vec![join(file.folder(), &"../".repeat(dots - 1))],
        };
        let found_in = |base: &String| {
            let package = join(base, &module);
            let itself = module_file(project, &package);
            let is_package = itself.as_ref().is_none_or(|path| stem_of(path) == "__init__");
            // A name is a submodule if there is one, else something that the module defines.
            let named = |binding: &Binding| {
                module_file(project, &format!("{package}/{}", binding.name))
                    .or_else(|| itself.clone())
            };
            let paths: Vec<_> = if is_package && !import.bindings.is_empty() {
                import.bindings.iter().filter_map(named).collect()
            } else {
                Vec::from_iter(itself)
            };
            (!paths.is_empty()).then_some(paths)
        };
        bases.iter().find_map(found_in).unwrap_or_default()
    }

    fn mention<'a>(&self, path: &'a str) -> Option<&'a str> {
        Some(self.neighbourhood(path).map_or(stem_of(path), name_of))
    }

    /// Up to the first top-level definition after the last `import`.
    fn importing_part<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        static IMPORT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u:\b)import(?-u:\b)").expect("it is valid"));
        static DEFINITION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\n(?:class |def |async def |@)").expect("it is valid"));
        let last_import = IMPORT.find_iter(text).last()?;
        Some(&text[..=DEFINITION.find_at(text, last_import.end())?.start()])
    }

    fn neighbourhood<'a>(&self, path: &'a str) -> Option<&'a str> {
        (stem_of(path) == "__init__").then(|| folder_of(path))
    }
}

fn module_file(project: &Project, module: &str) -> Option<String> {
    let endings = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];
    let mut path = String::with_capacity(module.len() + endings[2].len());
    let exists = |ending: &&str| {
        path.clear();
        path.extend([module, ending]);
        // The top of the project has an empty path.
        project.files.has(path.trim_start_matches('/'))
    };
    endings.iter().any(exists).then(|| path.trim_start_matches('/').into())
}

/// Python never looks inside a package for an absolute import, so those folders are left out.
fn search_path(project: &Project, file: &File) -> Vec<String> {
    let Index(distributions) = project.indexes.python.get_or_init(|| {
        let manifests =
            ["pyproject.toml", "setup.py"].into_iter().flat_map(|name| project.ending_in(name));
        Index(manifests.map(|path| folder_of(path).into()).collect())
    });
    let is_package = |folder: &str| project.files.has(&join(folder, "__init__.py"));
    let folders = upwards(file.folder())
        .chain(distributions.iter().map(String::as_str))
        .filter(|folder| !is_package(folder));
    let with_sources = folders.flat_map(|folder| [folder.to_owned(), join(folder, "src")]);
    with_sources.filter(|folder| !project.files.below(folder).is_empty()).collect()
}
