//! `toolpen plugin new`: a copy of one of the examples, under another name.
#![expect(clippy::disallowed_methods, reason = "the user names the new project's folder")]

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use heck::ToSnakeCase;

use crate::cli::arguments::Language;
use crate::toolbox;

/// `wit`, `plugins/sdk` and `plugins/examples`, which `cargo package` would leave out as folders.
static SOURCES: &[u8] = include_bytes!("../../builtin/templates.tar");

const STANDING_ALONE: &str =
    "\n[workspace]\n\n[profile.release]\nlto = true\nopt-level = \"s\"\nstrip = true\n";

pub fn write(name: &str, language: Language) -> Result<()> {
    toolbox::check_plugin_name(name)?;
    let (example, build, built) = match language {
        Language::Rust => (
            "markdown-outline",
            "cargo build --release --target wasm32-wasip2",
            "target/wasm32-wasip2/release/",
        ),
        Language::Python => (
            "csv-summary",
            "pip install -r requirements.txt && componentize-py -d wit -w mine componentize plugin -o csv-summary.wasm",
            "",
        ),
        Language::Js => ("json-value", "npm install && npm run build", ""),
    };
    fs::create_dir(name).with_context(|| format!("cannot make the folder {name}"))?;
    let own = format!("plugins/examples/{example}");
    for entry in tar::Archive::new(SOURCES).entries()? {
        let mut entry = entry?;
        let mut text = String::new();
        entry.read_to_string(&mut text)?;
        let source = entry.path()?;
        let path = if let Ok(path) = source.strip_prefix(&own) {
            text = text
                .replace(example, name)
                .replace(&example.to_snake_case(), &name.to_snake_case());
            if path.ends_with("Cargo.toml") {
                text = text.replace("../../sdk", "plugins/sdk") + STANDING_ALONE;
            }
            path
        } else if source.starts_with("wit")
            || source.starts_with("plugins/sdk") && matches!(language, Language::Rust)
        {
            &source
        } else {
            continue;
        };
        let path = Path::new(name).join(path);
        fs::create_dir_all(path.parent().expect("it is inside the new folder"))?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let build = build.replace(example, name);
    eprintln!(
        "Wrote ./{name}. To try it:\n    cd {name}\n    {build}\n    toolpen plugin install {built}{name}.wasm\n    toolpen plugin allow {name} read"
    );
    Ok(())
}
