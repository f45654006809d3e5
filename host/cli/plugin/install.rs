//! `toolpen plugin install`.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use url::Url;

use crate::base::{hash, home, http, text};
use crate::cli::arguments::Install;
use crate::cli::terminal;
use crate::runtime::{RightKind, allow_command};
use crate::toolbox::{self, MAX_COMPONENT_BYTES, Manifest, Toolbox};

pub async fn run(toolbox: &Arc<Toolbox>, install: Install) -> Result<()> {
    let url =
        Url::parse(&install.source).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let path = Path::new(url.as_ref().map_or(&*install.source, Url::path));
    let file_name = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = install.name.as_deref().unwrap_or(&file_name);
    toolbox::check_plugin_name(name)
        .with_context(|| format!("{name:?} will not do, so give --name"))?;
    let wasm = match &url {
        Some(url) => download(url, install.sha256.is_some()).await?,
        None => read(path)?,
    };
    if let Some(expected) = &install.sha256 {
        let actual = hash::sha256(&wasm);
        ensure!(
            expected.trim().eq_ignore_ascii_case(&actual),
            "its SHA-256 is {actual}, not {expected}, so it was not installed"
        );
    }

    eprintln!("Compiling {name}.");
    let not_installed = || format!("{name} was not installed");
    let manifest = toolbox.manifest_of(name, wasm.clone()).await.with_context(not_installed)?;
    toolbox.check_installable(name, &manifest).with_context(not_installed)?;
    eprint!("{}", text::printable(&describe(name, &manifest)?));
    let question = if toolbox.has_had_plugin(name) {
        format!("Replace the earlier {name}, and take over its data and settings?")
    } else {
        "Install it?".into()
    };
    ensure!(
        install.yes || terminal::confirm(&question),
        "{name} was not installed, because the answer was not `y`. --yes skips the question"
    );

    toolbox.install(name, &wasm).await?;
    match toolbox.stored_rights(name)? {
        earlier if earlier.rights.is_empty() => {
            eprintln!(
                "Installed. It can only compute until `toolpen plugin allow {name} RIGHT...` gives it more."
            );
        }
        earlier if earlier.digest == manifest.digest => {
            eprintln!("Installed. It is unchanged, and keeps its rights.")
        }
        earlier => eprintln!(
            "Installed. It has changed, so it has no rights until:\n    {}",
            allow_command(name, &earlier.rights)
        ),
    }
    Ok(())
}

async fn download(url: &Url, has_digest: bool) -> Result<Vec<u8>> {
    ensure!(
        url.scheme() == "https" || has_digest,
        "anyone on the way can change what comes over http: give --sha256, or use https"
    );
    let mut wasm = Vec::new();
    http::download(url, MAX_COMPONENT_BYTES, &mut wasm).await.context("cannot download it")?;
    Ok(wasm)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    ensure!(path.is_file(), "{} is not a file", path.display());
    toolbox::check_size(path.metadata()?.len())?;
    Ok(home::read(path)?.unwrap_or_default())
}

fn describe(name: &str, manifest: &Manifest) -> Result<String> {
    // The plugin's own words stay on one line, so that they cannot pose as ours.
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut text = format!("{name}, SHA-256 {}\nIt offers:\n", manifest.digest);
    let offered = &manifest.description;
    let tools = offered.tools.iter().map(|tool| ("tool", &tool.name, &tool.description));
    let resources =
        offered.resources.iter().map(|resource| ("resource", &resource.uri, &resource.description));
    let prompts =
        offered.prompts.iter().map(|prompt| ("prompt", &prompt.name, &prompt.description));
    for (kind, name, description) in tools.chain(resources).chain(prompts) {
        writeln!(text, "    {kind} {}: {}", one_line(name), one_line(description))?;
    }
    text += if manifest.requests.is_empty() {
        "It asks for no rights.\n"
    } else {
        "It asks for the right to:\n"
    };
    for right in &manifest.requests {
        writeln!(text, "    {:32} {}", right.in_words(), right.usage())?;
    }
    if manifest.requests.contains(&RightKind::Http) && manifest.requests.len() > 1 {
        text += "With the network, it could send out whatever else it may read.\n";
    }
    Ok(text)
}
