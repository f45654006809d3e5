//! `toolpen plugin list`, and how a plugin is put into words.

use std::fmt::Write;

use anyhow::Result;

use crate::cli::terminal;
use crate::runtime::{Right, RightKind};
use crate::toolbox::{BUILTINS, InstalledPlugin, Toolbox};

pub async fn run(toolbox: &Toolbox) -> Result<()> {
    let mut text = String::new();
    for builtin in BUILTINS {
        writeln!(text, "{} (built in)\n    may {}", builtin.name, in_words(&builtin.rights()))?;
    }
    for InstalledPlugin { name, manifest, problem } in toolbox.installed().await {
        writeln!(text, "{name}")?;
        if let Some(problem) = problem {
            writeln!(text, "    not loaded: {problem}")?;
        }
        let Some(manifest) = manifest else { continue };
        let tools: Vec<_> = manifest.description.tools.iter().map(|tool| &*tool.name).collect();
        writeln!(text, "    SHA-256 {}\n    tools: {}", manifest.digest, tools.join(", "))?;
        let mut stored = toolbox.stored_rights(&name)?;
        if stored.has_lapsed(&manifest.digest) {
            stored.rights.clear();
            writeln!(text, "    has changed since it was given rights, so it has lost them")?;
        }
        writeln!(text, "    may {}", in_words(&stored.rights))?;
        let is_missing = |kind: &&RightKind| stored.rights.iter().all(|right| right.kind != **kind);
        let missing: Vec<_> =
            manifest.requests.iter().filter(is_missing).map(|kind| kind.usage()).collect();
        if !missing.is_empty() {
            writeln!(text, "    also asks for: {}", missing.join(", "))?;
        }
    }
    terminal::print(&text)
}

pub fn in_words<'a>(rights: impl IntoIterator<Item = &'a Right>) -> String {
    let words: Vec<_> = rights.into_iter().map(Right::in_words).collect();
    if words.is_empty() { "only compute".into() } else { words.join("; ") }
}
