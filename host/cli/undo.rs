//! `toolpen undo`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::arguments::Undo;
use super::terminal::{self, Terminal};
use crate::text::printable;
use crate::workspace::Record;

/// A call that changed more files names only this many.
const STEPS_SHOWN: usize = 10;

pub fn run(terminal: &Terminal, undo: Undo) -> Result<()> {
    let config = &terminal.toolbox.config;
    let roots = terminal.roots().map_err(anyhow::Error::msg)?;
    let folder = &roots.as_slice()[0].path;
    let mut records = Record::all(config)?.filter(|record| record.touches(&roots));
    if undo.list {
        let lines: Vec<_> = records.map(|record| describe(&record, folder)).collect();
        if lines.is_empty() {
            eprintln!("No call that changed a file in {} is kept.", printable(&roots.to_string()));
            return Ok(());
        }
        return terminal::print(&lines.join("\n"));
    }
    ensure!(!terminal.toolbox.runtime.read_only, "nothing may be undone with --read-only");
    let record = match &undo.id {
        Some(id) => records.find(|record| record.id() == id).with_context(|| {
            format!("no call {id} is kept for {roots}: `toolpen undo --list` shows them")
        })?,
        None => records.next().with_context(|| format!("there is nothing to undo in {roots}"))?,
    };
    let line = describe(&record, folder);
    if !undo.yes {
        eprintln!("{line}");
        if !terminal::is_interactive() || !terminal::confirm("Undo this call?") {
            bail!("nothing was undone. With --yes, toolpen undoes it without asking");
        }
    }
    record.undo(config.clone())?;
    terminal::print(&format!("Undone: {line}"))
}

fn describe(record: &Record, folder: &Path) -> String {
    let mut steps = record.describe(folder);
    if steps.len() > STEPS_SHOWN {
        let more = steps.split_off(STEPS_SHOWN).len();
        steps.push(format!("and {more} more"));
    }
    let line =
        format!("{}  {}  {}  {}", record.id(), record.time(), record.tool(), steps.join(", "));
    printable(&line).replace('\n', "\\n")
}
