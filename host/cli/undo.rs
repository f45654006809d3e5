//! `toolpen undo`.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::arguments::Undo;
use super::terminal::{self, Terminal};
use crate::base::paths;
use crate::base::text::printable;
use crate::capabilities::workspace::Record;

/// A call that changed more files names only this many.
const STEPS_SHOWN: usize = 10;

pub fn run(terminal: &Terminal, undo: Undo) -> Result<()> {
    let policy = terminal.toolbox().workspace_policy();
    let roots = terminal.roots()?;
    let folder = &roots.first().path;
    let mut records = Record::all(&policy)?.filter(|record| record.touches(&roots));
    if undo.list {
        let lines: Vec<_> = records.map(|record| describe(&record, folder)).collect();
        if lines.is_empty() {
            eprintln!("No call that changed a file in {} is kept.", printable(&roots.to_string()));
            return Ok(());
        }
        return terminal::print(&lines.join("\n"));
    }
    let mut later = Vec::new();
    let record = loop {
        match (records.next(), &undo.id) {
            (Some(record), Some(id)) if record.id() != id => {
                later.push((record.id().to_owned(), record.paths()))
            }
            (Some(record), _) => break record,
            (None, Some(id)) => {
                bail!("no call {id} is kept for {roots}: `toolpen undo --list` shows them")
            }
            (None, None) => bail!("there is nothing to undo in {roots}"),
        }
    };
    if let Some(path) = &undo.print {
        return record.copy_old_content(
            &paths::real(&std::path::absolute(path)?),
            &mut std::io::stdout().lock(),
        );
    }
    ensure!(!terminal.toolbox().is_read_only(), "nothing may be undone with --read-only");
    let paths = record.paths();
    if let Some((id, _)) = later.iter().find(|(_, changed)| !changed.is_disjoint(&paths)) {
        bail!(
            "nothing was undone: a file has changed since, in the call {id}. Undo that one first"
        );
    }
    let line = describe(&record, folder);
    if !undo.yes {
        eprintln!("{line}");
        if !terminal::is_interactive() || !terminal::confirm("Undo this call?") {
            bail!("nothing was undone. With --yes, toolpen undoes it without asking");
        }
    }
    record.undo(policy.clone())?;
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
