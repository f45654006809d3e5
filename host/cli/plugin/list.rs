//! `toolpen plugin list`, and how a plugin is put into words.

use std::fmt::Write;

use anyhow::Result;

use crate::cli::terminal;
use crate::runtime::{Grant, Granted, Right};
use crate::toolbox::{BUILTINS, Toolbox};

pub async fn run(toolbox: &Toolbox) -> Result<()> {
    toolbox.settle().await;
    let mut text = String::new();
    for builtin in BUILTINS {
        writeln!(text, "{} (built in)\n    may {}", builtin.name, in_words(&builtin.grants()))?;
    }
    for (name, plugin) in &toolbox.folder().plugins {
        writeln!(text, "{name}")?;
        if let Some(problem) = &plugin.problem {
            writeln!(text, "    not loaded: {problem}")?;
        }
        let Some(manifest) = plugin.manifest() else { continue };
        let tools: Vec<_> = manifest.description.tools.iter().map(|tool| &*tool.name).collect();
        writeln!(text, "    SHA-256 {}\n    tools: {}", manifest.digest, tools.join(", "))?;
        let mut granted = Granted::read(&toolbox.config.home, name)?;
        if granted.has_lapsed(&manifest.digest) {
            granted.rights.clear();
            writeln!(text, "    has changed since it was given rights, so it has lost them")?;
        }
        writeln!(text, "    may {}", in_words(&granted.rights))?;
        let is_missing = |right: &&Right| granted.rights.iter().all(|grant| grant.right != **right);
        let missing: Vec<_> =
            manifest.requests.iter().filter(is_missing).map(|right| right.usage()).collect();
        if !missing.is_empty() {
            writeln!(text, "    also asks for: {}", missing.join(", "))?;
        }
    }
    terminal::print(&text)
}

pub fn in_words<'a>(grants: impl IntoIterator<Item = &'a Grant>) -> String {
    let words: Vec<_> = grants.into_iter().map(Grant::in_words).collect();
    if words.is_empty() { "only compute".into() } else { words.join("; ") }
}
