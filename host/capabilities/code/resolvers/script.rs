//! JavaScript and TypeScript, through oxc_resolver.
//!
//! It sees the project as a file system of its own, in which each package of the workspace is
//! installed in the top `node_modules`, and no other package is.

use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{
    FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery,
};

use super::{Importer, Resolver, join};
use crate::base::paths::name_of;
use crate::capabilities::code::facts::Import;
use crate::capabilities::code::project::{Files, Layout};

pub struct Script;

pub struct Index {
    view: View,
    configured: ResolverGeneric<View>,
    /// For a file whose tsconfig cannot be read.
    plain: ResolverGeneric<View>,
}

#[derive(Clone)]
struct View {
    files: Arc<Files>,
    /// The folder of each package, by its name.
    packages: Arc<HashMap<String, String>>,
    /// For each package that is compiled, the folders of its output and of its sources.
    builds: Arc<Vec<(String, String)>>,
}

/// Where a package's output may lie if no tsconfig says so.
const OUTPUT_FOLDERS: [&str; 4] = ["dist", "build", "lib", "out"];

impl Resolver for Script {
    fn resolve(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
        let index = index(layout);
        let from = Path::new("/").join(importer.path);
        let specifier = importer.specifier(import);
        let found = index
            .configured
            .resolve_file(&from, specifier)
            .or_else(|_| index.plain.resolve_file(&from, specifier));
        let path = found.ok().map(|found| index.view.inner(found.path()));
        // A bundle has no file of its name among the sources.
        let entry_point = || {
            let package = index.view.packages.get(specifier)?;
            layout.first_existing(["ts", "tsx", "js"].map(|it| join(package, "src/index.") + it))
        };
        Vec::from_iter(path.and_then(|path| index.view.file_behind(path)).or_else(entry_point))
    }

    /// A tsconfig or a package can give a file any name.
    fn mention<'a>(&self, _: &'a str) -> Option<&'a str> {
        None
    }

    fn imports_other_files(&self) -> bool {
        true
    }

    fn problem(&self, layout: &Layout, path: &str) -> Option<String> {
        let error = index(layout).configured.find_tsconfig(Path::new("/").join(path)).err()?;
        Some(format!(
            "its tsconfig was not applied: {}",
            crate::base::text::excerpt(&in_words(&error))
        ))
    }
}

/// The library's own message shows some errors in Rust's debug form.
fn in_words(error: &ResolveError) -> String {
    let shown = |path: &Path| path.to_string_lossy().trim_start_matches('/').to_owned();
    match error {
        ResolveError::TsconfigLoadFailed { source, .. } => in_words(source),
        ResolveError::Json(error) => {
            format!("{} is not valid JSON: {}", shown(&error.path), error.message)
        }
        ResolveError::TsconfigNotFound(path) => format!("{} does not exist", shown(path)),
        ResolveError::TsconfigCircularExtend(_) => "it extends itself".into(),
        other => other.to_string(),
    }
}

fn index(layout: &Layout) -> &Index {
    layout.indexes.script.get_or_init(|| {
        let named = |(folder, text): (&str, String)| {
            let manifest: serde_json::Value = serde_json::from_str(&text).ok()?;
            Some((manifest["name"].as_str()?.to_owned(), folder.to_owned()))
        };
        let packages: HashMap<_, _> =
            layout.files.manifests("package.json").filter_map(named).collect();
        let builds = packages.values().flat_map(|folder| builds_of(layout, folder)).collect();
        let view = View {
            files: layout.files.clone(),
            packages: packages.into(),
            builds: Arc::new(builds),
        };
        let list = |words: &str| words.split(' ').map(String::from).collect::<Vec<_>>();
        let aliases = [
            (".js", ".ts .tsx .js .jsx .d.ts"),
            (".jsx", ".tsx .jsx"),
            (".mjs", ".mts .mjs .d.mts"),
            (".cjs", ".cts .cjs .d.cts"),
        ];
        let resolver = |tsconfig| {
            let options = ResolveOptions {
                tsconfig,
                extensions: list(".ts .tsx .js .jsx .mts .mjs .cts .cjs .d.ts .json"),
                extension_alias: aliases
                    .map(|(written, meant)| (written.into(), list(meant)))
                    .into(),
                condition_names: list("source types import require node"),
                main_fields: list("source types module main"),
                symlinks: false,
                node_path: false,
                ..ResolveOptions::default()
            };
            ResolverGeneric::new_with_file_system(view.clone(), options)
        };
        Index { configured: resolver(Some(TsconfigDiscovery::Auto)), plain: resolver(None), view }
    })
}

/// The folders of a package's output, each with that of its sources.
fn builds_of(layout: &Layout, package: &str) -> Vec<(String, String)> {
    let tsconfig = layout
        .first_existing(["tsconfig.build.json", "tsconfig.json"].map(|name| join(package, name)));
    let text = tsconfig.and_then(|path| layout.files.read_settings(&path).ok()).unwrap_or_default();
    // A tsconfig may hold comments and trailing commas, so it is no JSON.
    let setting = |name: &str| {
        let (_, rest) = text.split_once(&format!("\"{name}\""))?;
        rest.split('"').nth(1)
    };
    let sources = join(package, setting("rootDir").unwrap_or("src"));
    let outputs = setting("outDir").into_iter().chain(OUTPUT_FOLDERS);
    outputs.map(|output| (join(package, output) + "/", sources.clone())).collect()
}

impl View {
    /// That file, or the source from which it would be compiled.
    fn file_behind(&self, path: String) -> Option<String> {
        if self.files.has(&path) {
            return Some(path);
        }
        self.builds.iter().find_map(|(output, sources)| {
            let compiled = path.strip_prefix(output)?;
            let endings = [".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs"];
            let stem = endings.iter().find_map(|ending| compiled.strip_suffix(ending))?;
            let mut paths = [".ts", ".tsx", ".mts", ".cts", ".js"]
                .into_iter()
                .map(|it| join(sources, stem) + it);
            paths.find(|source| self.files.has(source))
        })
    }

    /// A folder of output seems to be there if its sources are.
    fn is_folder(&self, path: &str) -> bool {
        let with_slash = format!("{path}/");
        let sources = self
            .builds
            .iter()
            .filter_map(|(output, sources)| Some(join(sources, with_slash.strip_prefix(output)?)));
        sources.chain([path.to_owned()]).any(|folder| !self.files.below(&folder).is_empty())
    }

    /// The project's own path for one of this file system.
    fn inner(&self, path: &Path) -> String {
        let names = path
            .components()
            .filter(|name| matches!(name, Component::Normal(_) | Component::ParentDir));
        let path =
            names.map(|name| name.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/");
        let installed = path.strip_prefix("node_modules/").and_then(|rest| {
            let mut names = rest.match_indices('/').map(|(at, _)| at).take(2).chain([rest.len()]);
            names.find_map(|end| Some(join(self.packages.get(&rest[..end])?, &rest[end..])))
        });
        installed.unwrap_or(path)
    }
}

impl FileSystem for View {
    fn new() -> Self {
        unreachable!("the resolver is always given its file system")
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let path = self.inner(path);
        match self.files.has(&path).then(|| self.files.read_settings(&path)) {
            Some(text) => text.map_err(io::Error::other),
            None if is_outside_tsconfig(&path) => Ok("{}".into()),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let path = self.inner(path);
        let is_file = self.file_behind(path.clone()).is_some() || is_outside_tsconfig(&path);
        let is_folder = !is_file && (self.is_folder(&path) || is_outside_folder(&path));
        if is_file || is_folder {
            Ok(FileMetadata::new(is_file, is_folder, false))
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, _: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(io::ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.into())
    }
}

/// A tsconfig that `extends` a package's must still apply, and such a base sets no paths of the
/// project. So every outside package seems to be there, holding empty JSON files.
fn is_outside_tsconfig(path: &str) -> bool {
    path.starts_with("node_modules/") && path.ends_with(".json") && !path.ends_with("/package.json")
}

fn is_outside_folder(path: &str) -> bool {
    path.split('/').next() == Some("node_modules") && !name_of(path).contains('.')
}
