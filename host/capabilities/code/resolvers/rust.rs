//! Rust: `mod`, `use`, and the crates of a workspace. A `use` names the file of its deepest module.

use std::collections::HashMap;

use super::{Importer, Module, Resolver, join, stem_of, upwards};
use crate::base::paths::{folder_of, name_of};
use crate::capabilities::code::facts::{Import, ImportKind, Kind};
use crate::capabilities::code::project::Layout;

pub struct Rust;

pub struct Index {
    /// The root file of each library, by the name that `use` gives it.
    libraries: HashMap<String, String>,
    /// The root files of all targets that manifests name.
    roots: Vec<String>,
}

impl Resolver for Rust {
    fn resolve(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
        let index = layout.indexes.rust.get_or_init(|| Index::new(layout));
        let facts = importer.facts;
        let around = facts.symbols.iter().filter(|(_, inner)| {
            let is_inline = inner.kind == Kind::Module && inner.inside.is_some();
            is_inline && (inner.at..inner.end).contains(&import.at)
        });
        let top = index.children_folder(importer.path);
        // A module is its file, and the folder that holds its children.
        let here = (
            importer.path.to_owned(),
            around.fold(top.clone(), |folder, (inner, _)| join(&folder, facts.name_of(inner))),
        );
        match import.kind {
            ImportKind::File => Vec::from_iter(
                layout.first_existing([join(importer.folder(), importer.specifier(import))]),
            ),
            ImportKind::Module => Vec::from_iter(
                child(layout, &here.1, importer.specifier(import)).map(|(path, _)| path),
            ),
            ImportKind::Plain | ImportKind::Implied => {
                paths_in(&without_comments(importer.specifier(import)))
                    .iter()
                    .filter_map(|path| index.follow(layout, here.clone(), path))
                    .collect()
            }
        }
    }

    fn library(&self, layout: &Layout, name: &str) -> Option<Module> {
        layout
            .module_in(layout.indexes.rust.get_or_init(|| Index::new(layout)).libraries.get(name)?)
    }

    fn mention<'a>(&self, path: &'a str) -> Option<&'a str> {
        match stem_of(path) {
            "lib" | "main" => None,
            "mod" => Some(name_of(folder_of(path))),
            stem => Some(stem),
        }
    }

    fn neighbourhood<'a>(&self, path: &'a str) -> Option<&'a str> {
        Some(folder_of(path))
    }
}

impl Index {
    fn new(layout: &Layout) -> Self {
        let mut libraries = HashMap::new();
        let mut roots = Vec::new();
        for (folder, text) in layout.files.manifests("Cargo.toml") {
            let manifest: serde_json::Value = toml::from_str(&text).unwrap_or_default();
            let library = join(folder, manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs"));
            let targets = ["bin", "test", "bench", "example"]
                .into_iter()
                .filter_map(|kind| manifest[kind].as_array())
                .flatten();
            roots.extend(targets.filter_map(|target| Some(join(folder, target["path"].as_str()?))));
            let folders = [
                ("tests", "autotests"),
                ("benches", "autobenches"),
                ("examples", "autoexamples"),
                ("src/bin", "autobins"),
            ];
            let discovered =
                folders.into_iter().filter(|(_, switch)| manifest["package"][switch] != false);
            for kind in discovered.map(|(kind, _)| join(folder, kind)) {
                roots.extend(
                    layout
                        .files
                        .directly_in(&kind)
                        .filter(|path| {
                            path.ends_with(".rs") && !layout.files.has(&join(&kind, "main.rs"))
                        })
                        .cloned(),
                );
            }
            roots.extend([library.clone(), join(folder, "build.rs")]);
            if let Some(name) =
                manifest["lib"]["name"].as_str().or(manifest["package"]["name"].as_str())
            {
                libraries.extend(
                    layout.first_existing([library]).map(|path| (name.replace('-', "_"), path)),
                );
            }
        }
        roots.sort_unstable();
        Self { libraries, roots }
    }

    fn is_root(&self, path: &str) -> bool {
        matches!(name_of(path), "lib.rs" | "main.rs")
            || self.roots.binary_search_by(|root| root.as_str().cmp(path)).is_ok()
    }

    fn children_folder(&self, path: &str) -> String {
        if name_of(path) == "mod.rs" || self.is_root(path) {
            folder_of(path)
        } else {
            path.trim_end_matches(".rs")
        }
        .into()
    }

    /// The file of the module whose children lie in `folder`.
    fn owner(&self, layout: &Layout, folder: &str) -> Option<String> {
        let usual = [
            join(folder, "mod.rs"),
            format!("{folder}.rs"),
            join(folder, "lib.rs"),
            join(folder, "main.rs"),
        ];
        layout.first_existing(
            usual
                .into_iter()
                .chain(self.roots.iter().filter(|root| folder_of(root) == folder).cloned()),
        )
    }

    fn follow(
        &self,
        layout: &Layout,
        (mut path, mut folder): (String, String),
        names: &[&str],
    ) -> Option<String> {
        let importer = path.clone();
        for (position, &name) in names.iter().enumerate() {
            (path, folder) = match name {
                "self" => continue,
                "crate" if self.is_root(&importer) => {
                    (importer.clone(), folder_of(&importer).into())
                }
                "crate" => upwards(folder_of(&importer)).find_map(|top| {
                    let roots = [join(top, "lib.rs"), join(top, "main.rs")]
                        .into_iter()
                        .chain(self.owner(layout, top).filter(|path| self.is_root(path)));
                    Some((layout.first_existing(roots)?, top.into()))
                })?,
                "super" => {
                    let above = folder_of(&folder);
                    // Above an inline module there is still the same file.
                    let is_inline = folder != self.children_folder(&path);
                    (if is_inline { path } else { self.owner(layout, above)? }, above.into())
                }
                _ => match child(layout, &folder, name) {
                    Some(module) => module,
                    None if position == 0 => self
                        .libraries
                        .get(name)
                        .map(|root| (root.clone(), folder_of(root).into()))?,
                    None => break,
                },
            };
        }
        Some(path)
    }
}

fn child(layout: &Layout, folder: &str, name: &str) -> Option<(String, String)> {
    let folder = join(folder, name.trim_start_matches("r#"));
    Some((layout.first_existing([format!("{folder}.rs"), join(&folder, "mod.rs")])?, folder))
}

fn without_comments(tree: &str) -> String {
    tree.lines().filter_map(|line| line.split("//").next()).collect::<Vec<_>>().join(" ")
}

/// `a::{b, c::d as e}` gives `a::b` and `a::c::d`.
fn paths_in(tree: &str) -> Vec<Vec<&str>> {
    let mut paths = Vec::new();
    let mut path = Vec::new();
    let mut open = Vec::new();
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let text = piece.trim_end_matches(['{', '}', ',']);
        let names = text
            .split(" as ")
            .next()
            .unwrap_or_default()
            .split("::")
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let start = path.len();
        path.extend(names);
        if piece.ends_with('{') {
            open.push(start);
            continue;
        }
        if path.len() > start {
            paths.push(path.clone());
        }
        path.truncate(if piece.ends_with('}') { open.pop().unwrap_or(0) } else { start });
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_use_tree_is_flattened() {
        let cases: [(&str, &[&str]); 4] = [
            ("a::b", &["a::b"]),
            ("a::{b, c::d as e}", &["a::b", "a::c::d"]),
            ("a::{self, b::{c, *},\n d,}", &["a::self", "a::b::c", "a::b::*", "a::d"]),
            ("a::{}", &[]),
        ];
        for (tree, expected) in cases {
            let paths: Vec<_> = paths_in(tree).iter().map(|path| path.join("::")).collect();
            assert_eq!(paths, expected);
        }
    }
}
