//! Dart: relative paths, and the `package:` names of the project's own packages.

use foldhash::HashMap;

use super::{Importer, Layout, Resolver, join};
use crate::capabilities::code::facts::Import;

pub struct Dart;

/// The folder of each package, by its name.
pub struct Index(HashMap<String, String>);

impl Resolver for Dart {
    fn resolve(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
        let Index(packages) = layout.indexes.dart.get_or_init(|| Index::new(layout));
        let uri = importer.specifier(import);
        let path = match uri.strip_prefix("package:").and_then(|rest| rest.split_once('/')) {
            Some((package, path)) => {
                packages.get(package).map(|folder| join(&join(folder, "lib"), path))
            }
            None => Some(join(importer.folder(), uri)),
        };
        Vec::from_iter(layout.first_existing(path))
    }
}

impl Index {
    fn new(layout: &Layout) -> Self {
        let package = |(folder, text): (&str, String)| {
            let name = text
                .lines()
                .find_map(|line| line.strip_prefix("name:")?.split_whitespace().next())?;
            Some((name.trim_matches(['"', '\'']).to_owned(), folder.to_owned()))
        };
        Self(layout.files.manifests("pubspec.yaml").filter_map(package).collect())
    }
}
