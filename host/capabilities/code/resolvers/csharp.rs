//! C#: `using` names a namespace. Of its files, those count whose types the importer mentions.

use std::collections::HashMap;

use super::{File, Resolver};
use crate::base::threads::in_parallel;
use crate::capabilities::code::parse;
use crate::capabilities::code::parse::Import;
use crate::capabilities::code::project::Project;

pub struct CSharp;

/// The types of each namespace, each with a file that declares it.
#[derive(Default)]
pub struct Index(HashMap<String, Vec<(String, String)>>);

impl Resolver for CSharp {
    fn resolve(&self, project: &Project, file: &File, import: &Import) -> Vec<String> {
        let name = import.specifier.trim_start_matches("global::");
        let mut paths = files_of(project, name, |declared| is_used(file, declared));
        // `using static` and aliases name a type.
        if let Some((namespace, wanted)) = name.rsplit_once('.') {
            paths.extend(files_of(project, namespace, |declared| declared == wanted));
        }
        paths
    }

    /// A file sees its own namespace and those around it.
    fn own_package(&self, project: &Project, file: &File) -> Vec<String> {
        let own = file.facts.packages.first().map_or("", String::as_str);
        let namespaces = own.match_indices('.').map(|(at, _)| &own[..at]).chain([own, ""]);
        namespaces
            .flat_map(|namespace| files_of(project, namespace, |declared| is_used(file, declared)))
            .collect()
    }

    fn prepare(&self, project: &Project) {
        project.indexes.csharp.get_or_init(|| {
            let paths: Vec<_> = project
                .files
                .paths
                .iter()
                .map(String::as_str)
                .filter(|path| path.ends_with(".cs"))
                .collect();
            let parse =
                |path, bytes: Result<Vec<u8>, _>| Some((path, parse::facts(path, &bytes.ok()?)));
            let mut index = Index::default();
            // It fails only if the call is cancelled, or the folder has gone.
            let parsed = in_parallel(|| project.files.source.read_each(&paths, parse));
            for (path, facts) in parsed.into_iter().flatten().flatten().flatten() {
                let types = facts.definitions.iter().filter(|defined| {
                    defined.depth <= 1 && matches!(&*defined.kind, "class" | "type")
                });
                let namespace = facts.packages.first().cloned().unwrap_or_default();
                index
                    .0
                    .entry(namespace)
                    .or_default()
                    .extend(types.map(|defined| (defined.name.clone(), path.to_owned())));
            }
            index
        });
    }
}

/// An attribute is written without the end of its name.
fn is_used(file: &File, declared: &str) -> bool {
    file.mentions(declared)
        || declared
            .strip_suffix("Attribute")
            .is_some_and(|short| !short.is_empty() && file.mentions(short))
}

fn files_of(project: &Project, namespace: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let types = project.indexes.csharp.get().and_then(|index| index.0.get(namespace));
    types
        .into_iter()
        .flatten()
        .filter(|(name, _)| is_wanted(name))
        .map(|(_, path)| path.clone())
        .collect()
}
