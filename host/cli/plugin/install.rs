//! `toolpen plugin install`.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use url::Url;

use crate::cli::arguments::Install;
use crate::cli::terminal;
use crate::runtime::{Granted, Right, allow_command};
use crate::toolbox::{self, LARGEST_COMPONENT, Manifest, Note, Toolbox};
use crate::{home, net, text};

pub async fn run(toolbox: &std::sync::Arc<Toolbox>, install: Install) -> Result<()> {
    let url =
        Url::parse(&install.source).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let path = Path::new(url.as_ref().map_or(&*install.source, Url::path));
    let file_name = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = install.name.as_deref().unwrap_or(&file_name);
    toolbox::check_name(name, std::iter::empty())
        .with_context(|| format!("{name:?} will not do, so give --name"))?;
    let wasm = match &url {
        Some(url) => {
            let is_safe = url.scheme() == "https" || install.sha256.is_some();
            ensure!(
                is_safe,
                "anyone on the way can change what comes over http: give --sha256, or use https"
            );
            let mut wasm = Vec::new();
            net::download(url, LARGEST_COMPONENT, &mut wasm).await.context("cannot download it")?;
            wasm
        }
        None => {
            ensure!(path.is_file(), "{} is not a file", path.display());
            toolbox::check_size(path.metadata()?.len())?;
            home::read(path)?.unwrap_or_default()
        }
    };
    if let Some(expected) = &install.sha256 {
        let actual = text::sha256(&wasm);
        ensure!(
            expected.trim().eq_ignore_ascii_case(&actual),
            "its SHA-256 is {actual}, not {expected}, so it was not installed"
        );
    }

    eprintln!("Compiling {name}.");
    let manifest = Manifest::of(&toolbox.runtime, name, wasm.clone()).await;
    let manifest =
        manifest.and_then(|manifest| toolbox.check_fits(name, &manifest).map(|()| manifest));
    let manifest = manifest.with_context(|| format!("{name} was not installed"))?;
    let (home, is_update) = (
        &toolbox.config.home,
        toolbox.folder().plugins.contains_key(name)
            || Note::read(&toolbox.config.home, name).is_some(),
    );
    eprint!("{}", text::printable(&describe(name, &manifest)?));
    let question = if is_update {
        format!("Replace the earlier {name}, and take over its data and settings?")
    } else {
        "Install it?".into()
    };
    ensure!(
        install.yes || terminal::confirm(&question),
        "{name} was not installed, because the answer was not `y`. --yes skips the question"
    );

    home::write(&toolbox::path_of(home, name), &wasm)?;
    toolbox.rescan()?;
    toolbox.settle_one(name).await;
    match Granted::read(home, name)? {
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

fn describe(name: &str, manifest: &Manifest) -> Result<String> {
    // The plugin's own words stay on one line, so that they cannot pose as ours.
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (mut text, offered) =
        (format!("{name}, SHA-256 {}\nIt offers:\n", manifest.digest), &manifest.description);
    let tools = offered.tools.iter().map(|tool| ("tool", &tool.name, &tool.description));
    let documents =
        offered.documents.iter().map(|document| ("resource", &document.uri, &document.description));
    let prompts =
        offered.prompts.iter().map(|prompt| ("prompt", &prompt.name, &prompt.description));
    for (kind, name, description) in tools.chain(documents).chain(prompts) {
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
    if manifest.requests.contains(&Right::Http) && manifest.requests.len() > 1 {
        text += "With the network, it could send out whatever else it may read.\n";
    }
    Ok(text)
}
