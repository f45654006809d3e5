//! `git_status`.

use changes::change::listed;
use changes::place::Place;
use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::git::{PathChange, Status, Upstream};
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::page::Room;
use toolpen_sdk::workspace::Skipped;
use toolpen_sdk::{Result, skipped, tree};

use crate::given;
use crate::log::short;

/// Show the branch, and the staged, unstaged, untracked and conflicted paths.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitStatus {
    /// A folder of the repository or worktree.
    repository_path: Option<String>,
}

/// A path, and its line in a list.
pub struct Row {
    path: String,
    line: String,
}

pub fn git_status(arguments: GitStatus) -> Result<String> {
    let place = Place::open(given(&arguments.repository_path), None)?;
    let report = place.repository.report_status()?;
    let mut lines = vec![headline(&place, report.upstream)?];
    lines.extend(report.operation.map(|command| format!("A {command} is in progress.")));

    let plain = |paths: Vec<String>| -> Vec<_> {
        let row = |path: String| Row { line: one_line(&path).into(), path };
        paths.iter().map(|path| row(place.in_workspace(path))).collect()
    };
    let sections = [
        ("Conflicted", plain(report.conflicted)),
        ("Staged", rows(&place, report.staged)),
        ("Unstaged", rows(&place, report.unstaged)),
        ("Untracked", plain(report.untracked)),
    ];
    let filled: Vec<_> = sections.iter().filter(|(_, rows)| !rows.is_empty()).collect();
    if filled.is_empty() {
        let is_all_known = report.skipped.is_empty() && report.outside_roots == 0;
        lines.push(
            if is_all_known { "No changes." } else { "No changes in what was compared." }.into(),
        );
    }
    lines.extend(filled.iter().map(|(title, rows)| section(title, rows, filled.len())));
    lines.extend(skipped_lines(&place, report.skipped));
    if report.outside_roots > 0 {
        lines.push(format!(
            "Changes outside the roots, which are not shown: {}.",
            report.outside_roots
        ));
    }
    if !report.worktrees.is_empty() {
        let worktrees = listed(report.worktrees.iter(), ", ");
        lines.push(format!(
            "If you work in another worktree, give it as repository_path: {worktrees}"
        ));
    }
    Ok(lines.join("\n"))
}

fn headline(place: &Place, upstream: Option<Upstream>) -> Result<String> {
    let head = match (place.repository.branch(), place.repository.head()?) {
        (Some(branch), Some(_)) => format!("On {}", one_line(&branch)),
        (Some(branch), None) => format!("On {}, with no commit yet,", one_line(&branch)),
        (None, id) => format!("Detached at {}", short(&id.unwrap_or_default())),
    };
    let upstream = upstream.map(|Upstream { name, distance }| match distance {
        None => format!(", and its upstream {} is gone", one_line(&name)),
        Some((0, 0)) => format!(", up to date with {}", one_line(&name)),
        Some((ahead, behind)) => format!(", {ahead} ahead and {behind} behind {}", one_line(&name)),
    });
    Ok(format!("{head} in {}{}", one_line(&place.folder), upstream.unwrap_or_default()))
}

fn letter(status: Status) -> char {
    match status {
        Status::Added => 'A',
        Status::Modified => 'M',
        Status::Deleted => 'D',
        Status::Renamed => 'R',
    }
}

/// `M path`, or `R old -> new`.
pub fn change_line(place: &Place, status: Status, old_path: Option<&str>, path: &str) -> String {
    let from = old_path.map(|old| format!("{} -> ", one_line(&place.in_workspace(old))));
    format!(
        "{} {}{}",
        letter(status),
        from.unwrap_or_default(),
        one_line(&place.in_workspace(path))
    )
}

pub fn rows(place: &Place, changes: Vec<PathChange>) -> Vec<Row> {
    let row = |PathChange { path, old_path, status }| Row {
        line: change_line(place, status, old_path.as_deref(), &path),
        path: place.in_workspace(&path),
    };
    changes.into_iter().map(row).collect()
}

/// One of `count` lists that share half a page. If it is too long for that, it is given by folder.
pub fn section(title: &str, rows: &[Row], count: usize) -> String {
    let mut room = Room::page();
    room.chars /= 2 * count;
    room.lines /= 2 * count;
    let max_chars = room.chars.min(4 * room.lines);
    if rows.iter().all(|row| room.take(&row.line)) {
        let lines: Vec<_> = rows.iter().map(|row| &*row.line).collect();
        return format!("{title}:\n{}", lines.join("\n"));
    }
    let paths: Vec<_> = rows.iter().map(|row| &*row.path).collect();
    let folders = tree::overview("", &paths, max_chars).join("\n");
    format!(
        "{title}, {} files by folder (git_diff with stat lists them all):\n{folders}",
        rows.len()
    )
}

pub fn skipped_lines(place: &Place, skipped: Vec<Skipped>) -> Vec<String> {
    let in_workspace =
        |Skipped { path, reason }| Skipped { path: place.in_workspace(&path), reason };
    skipped::lines(skipped.into_iter().map(in_workspace))
}
