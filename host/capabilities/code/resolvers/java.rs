//! Java: a class lies in a file of its name, in the folders of its package.

use super::{File, Resolver, nearest, stem_of};
use crate::base::paths::folder_of;
use crate::capabilities::code::parse::Import;
use crate::capabilities::code::project::Project;

pub struct Java;

impl Resolver for Java {
    fn resolve(&self, project: &Project, file: &File, import: &Import) -> Vec<String> {
        let name = import.specifier.replace('.', "/");
        // The last names may be nested classes or static members.
        let mut classes = super::upwards(&name).filter(|class| class.contains('/'));
        match classes
            .find_map(|class| nearest(file.path, project.ending_in(&format!("{class}.java"))))
        {
            Some(path) => vec![path],
            None => used_classes(project, file, &name),
        }
    }

    fn own_package(&self, project: &Project, file: &File) -> Vec<String> {
        let package = file
            .facts
            .packages
            .first()
            .map_or(file.folder().into(), |package| package.replace('.', "/"));
        used_classes(project, file, &package)
    }

    fn mention<'a>(&self, path: &'a str) -> Option<&'a str> {
        Some(stem_of(path))
    }
}

/// The classes of a package that `file` names, under any source root.
fn used_classes(project: &Project, file: &File, package: &str) -> Vec<String> {
    let class = |word: &str| {
        let tail = super::join(package, &format!("{word}.java"));
        nearest(
            file.path,
            project
                .ending_in(&tail)
                .filter(|path| !package.is_empty() || folder_of(path).is_empty()),
        )
    };
    file.words()
        .iter()
        .filter(|word| word.starts_with(char::is_uppercase))
        .filter_map(|word| class(word))
        .collect()
}
