//! Go: an import names a package, and so all of its files but the tests.

use super::{File, Resolver, join};
use crate::capabilities::code::parse::Import;
use crate::capabilities::code::project::Project;

pub struct Go;

/// Each module's path and folder, the longest path first.
pub struct Index(Vec<(String, String)>);

impl Resolver for Go {
    fn resolve(&self, project: &Project, _: &File, import: &Import) -> Vec<String> {
        let Index(modules) = project.indexes.go.get_or_init(|| Index::new(project));
        let folder = modules.iter().find_map(|(module, folder)| {
            let rest = import
                .specifier
                .strip_prefix(module)
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some(join(folder, rest))
        });
        folder.map(|folder| package(project, &folder).cloned().collect()).unwrap_or_default()
    }

    fn own_package(&self, project: &Project, file: &File) -> Vec<String> {
        let is_used = |path: &&String| {
            project.facts(path).definitions.iter().any(|defined| {
                defined.depth == 0
                    && defined.name != "_"
                    && defined.name != "init"
                    && file.mentions(&defined.name)
            })
        };
        package(project, file.folder()).filter(is_used).cloned().collect()
    }
}

impl Index {
    fn new(project: &Project) -> Self {
        let module = |(folder, text): (&str, String)| {
            let path = text
                .lines()
                .find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
            Some((path.trim_matches('"').to_owned(), folder.to_owned()))
        };
        let mut modules: Vec<_> = project.files.manifests("go.mod").filter_map(module).collect();
        modules.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        Self(modules)
    }
}

fn package<'a>(project: &'a Project, folder: &'a str) -> impl Iterator<Item = &'a String> {
    project
        .files
        .directly_in(folder)
        .filter(|path| path.ends_with(".go") && !path.ends_with("_test.go"))
}
