//! `rename_symbol`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::syntax::{Edit, RenamePlan};
use toolpen_sdk::{Result, bail, workspace};

use crate::references::line_of;
use crate::scope::{Scope, counted, with_notes};
use crate::symbols::{full_name, the_definition};

const MAX_FILES_SHOWN: usize = 60;
const MAX_LINES_SHOWN: usize = 12;
const MAX_POSSIBLE_SHOWN: usize = 40;

/// Rename a definition and its sure uses, in all files or none. Lists the uncertain uses that it left.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RenameSymbol {
    /// As for find_references.
    name: String,
    new_name: String,
    file_path: Option<String>,
    line: Option<u32>,
    #[serde(default)]
    dry_run: bool,
}

pub fn rename_symbol(arguments: RenameSymbol) -> Result<String> {
    let (scope, symbol) =
        the_definition(&arguments.name, arguments.file_path.as_deref(), arguments.line)?;
    let new_name = arguments.new_name.trim();
    let plan = scope.project.plan_rename(&symbol.place, new_name)?;
    let by_file: Vec<_> = plan.edits.chunk_by(|a, b| a.path == b.path).collect();
    if !arguments.dry_run {
        // If one fails, the host restores those before it.
        for edits in &by_file {
            if let Err(error) = apply(&scope, edits) {
                bail!("Nothing was renamed in any file: {error}");
            }
        }
    }

    let verb = if arguments.dry_run { "Would rename" } else { "Renamed" };
    let size =
        format!("{} in {}", counted(plan.edits.len(), "place"), counted(by_file.len(), "file"));
    let mut lines = vec![format!("{verb} {} to {new_name} at {size}:", full_name(&symbol))];
    lines.extend(by_file.iter().take(MAX_FILES_SHOWN).map(|edits| changed_lines(&scope, edits)));
    if by_file.len() > MAX_FILES_SHOWN {
        lines.push(format!("and {} more", by_file.len() - MAX_FILES_SHOWN));
    }
    lines.extend(what_was_left(&scope, &plan));
    Ok(with_notes(lines.join("\n"), scope.skipped_note(plan.skipped)))
}

/// The edits are those of one file, in order.
fn apply(scope: &Scope, edits: &[Edit]) -> Result<()> {
    let path = scope.shown(&edits[0].path);
    let file = workspace::read_lines(&path, None)?;
    if file.text != scope.project.read_text(&edits[0].path)? {
        bail!("{path} has just changed, so try again");
    }
    let mut text = String::with_capacity(file.text.len());
    let mut done = 0;
    for edit in edits {
        text.extend([&file.text[done..edit.start as usize], &edit.text]);
        done = edit.end as usize;
    }
    text.push_str(&file.text[done..]);
    workspace::write_lines(&path, &text, None, &file.sha256)?;
    Ok(())
}

fn changed_lines(scope: &Scope, edits: &[Edit]) -> String {
    let mut numbers: Vec<_> = edits.iter().map(|edit| edit.line.to_string()).collect();
    numbers.dedup();
    let more = numbers.len().saturating_sub(MAX_LINES_SHOWN);
    numbers.truncate(MAX_LINES_SHOWN);
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    format!("{}:{}{more}", one_line(&scope.shown(&edits[0].path)), numbers.join(","))
}

fn what_was_left(scope: &Scope, plan: &RenamePlan) -> Vec<String> {
    let mut lines: Vec<_> =
        plan.doubts.iter().map(|doubt| format!("Possible breakage: {}", one_line(doubt))).collect();
    if !plan.possible.is_empty() {
        lines.push(format!("Possible uses, left as they are ({}):", plan.possible.len()));
        lines.extend(plan.possible.iter().take(MAX_POSSIBLE_SHOWN).map(|it| line_of(scope, it)));
    }
    if plan.possible.len() > MAX_POSSIBLE_SHOWN {
        lines.push(format!(
            "and {} more, which search_text finds by the old name",
            plan.possible.len() - MAX_POSSIBLE_SHOWN
        ));
    }
    lines
}
