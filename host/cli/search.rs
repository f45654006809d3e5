//! `toolpen search` and `toolpen index`.

use std::fmt::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};
use console::style;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::{Index, Options, Search};
use super::terminal::{self, Terminal};
use crate::base::home::marks::Mark::Shared;
use crate::base::paths;
use crate::base::text::printable;
use crate::toolbox::Toolbox;

const LINES_SHOWN: usize = 12;

#[derive(Deserialize)]
struct Found {
    results: Vec<Hit>,
    note: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hit {
    file_path: String,
    start_line: usize,
    end_line: usize,
    content: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Indexed {
    repository_path: String,
    chunk_count: u32,
    duration_ms: u64,
    note: Option<String>,
}

pub async fn search(terminal: &Terminal, search: Search) -> Result<()> {
    let arguments = json!({ "query": search.query.join(" "), "top_k": search.top });
    let answer = terminal.call_for_text("search_code", arguments).await?;
    let Found { results, note } = serde_json::from_str(&answer)?;
    if search.json {
        terminal::print(&answer)?;
    } else if results.is_empty() {
        eprintln!(
            "No hits{}.",
            note.map_or(String::new(), |note| format!(": {}", printable(&note)))
        );
    } else {
        terminal::print_styled(&results.iter().map(render).collect::<Vec<_>>().join("\n"))?;
        if let Some(note) = note {
            eprintln!("{}", printable(&note));
        }
    }
    if terminal.toolbox().search().lacks_model() {
        eprintln!(
            "This search went by words alone. `toolpen index` downloads the embedding model."
        );
    }
    Ok(())
}

fn render(hit: &Hit) -> String {
    let place = format!("{}:{}-{}", printable(&hit.file_path), hit.start_line, hit.end_line);
    let mut text = format!("{}\n", style(place).bold());
    let width = hit.end_line.to_string().len();
    for (number, line) in (hit.start_line..).zip(hit.content.lines().take(LINES_SHOWN)) {
        let _ = writeln!(text, "{}  {}", style(format!("{number:width$}")).dim(), printable(line));
    }
    if hit.content.lines().count() > LINES_SHOWN {
        let _ = writeln!(text, "{}", style(format!("{:>width$}", "…")).dim());
    }
    text
}

pub async fn index(toolbox: &Arc<Toolbox>, options: &Options, index: Index) -> Result<()> {
    let home = &toolbox.config().home;
    if let Some(path) = index.path.as_ref().filter(|path| !index.unshare && !path.is_dir()) {
        anyhow::bail!("{} is not a folder", path.display());
    }
    let terminal = || {
        Terminal::new(toolbox, index.path.as_ref().map_or(&options.roots[..], std::slice::from_ref))
    };
    if index.unshare {
        // The folder may be gone by now.
        let folder = match &index.path {
            Some(path) => paths::real(&std::path::absolute(path)?),
            None => terminal()?.roots()?.first().path.clone(),
        };
        ensure!(Shared.is_on(home, &folder), "{} is not shared", folder.display());
        Shared.clear(home, &folder)?;
        if let Some(above) = folder.ancestors().find(|above| Shared.is_on(home, above)) {
            anyhow::bail!("it can still be searched, because {} is shared too", above.display());
        }
        eprintln!("Only clients whose roots hold it can search it now.");
        return Ok(());
    }

    let terminal = terminal()?;
    let status = || terminal.call_for_json::<Value>("get_code_search_status", json!({}));
    status().await?;
    if toolbox.search().lacks_model() {
        eprintln!("Downloading {}, which happens once.", toolbox.config().search.model);
        toolbox.search().wait_for_model().await;
    }
    let indexed: Indexed = terminal.call_for_json("index_codebase", json!({})).await?;
    let Indexed { repository_path, chunk_count, duration_ms, note } = indexed;
    terminal::print(&format!(
        "Indexed {repository_path}: {chunk_count} chunks in {duration_ms} ms"
    ))?;
    for note in note.as_deref().into_iter().chain(status().await?["note"].as_str()) {
        eprintln!("Note: {}", printable(note));
    }
    if index.share {
        Shared.set(home, repository_path.as_ref())?;
        eprintln!("Every client can now search it. `toolpen index --unshare` takes that back.");
    }
    Ok(())
}
