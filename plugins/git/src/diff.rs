//! `git_diff`.

use changes::change::{Change, File, Target, commit_of, listed, shortened};
use changes::lines::Sign;
use changes::place::Place;
use changes::settings::default_base;
use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::git::{Content, DiffOptions, Range, Scope};
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::page::Room;
use toolpen_sdk::{Result, bail, workspace};

use crate::given;
use crate::log::summary;
use crate::status::{change_line, skipped_lines};

/// Show a diff, with credentials masked. By default, all that is not committed, new files too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitDiff {
    scope: Option<Kind>,
    /// Show this commit, with its message.
    commit_sha: Option<String>,
    /// Show what target_ref (default: HEAD) changed since it left this branch.
    base_ref: Option<String>,
    target_ref: Option<String>,
    /// Only these files, folders or globs.
    #[serde(default)]
    paths: Vec<String>,
    /// Only a line a file, with its counts.
    #[serde(default)]
    stat: bool,
    #[serde(default)]
    offset: usize,
    repository_path: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    All,
    Staged,
    Unstaged,
    Commit,
    Branch,
}

pub fn git_diff(arguments: GitDiff) -> Result<String> {
    let (kind, scope) = arguments.scope()?;
    let first = arguments.paths.first().map(String::as_str);
    let place = Place::open(given(&arguments.repository_path), first)?;
    let paths = arguments.paths.iter().map(|path| place.in_repository(path));
    let options = DiffOptions::new();
    options.set_paths(&paths.collect::<Result<Vec<_>>>()?);
    options.set_from_head(kind == Kind::All);
    options.set_headings(true);
    options.set_path_prefix(&place.prefix);
    let changes = place.repository.diff_with(&scope, &options)?;
    let change = Change::of_changes(place.repository.clone(), &scope, changes, false)?;

    let is_first_page = arguments.offset == 0;
    let mut header = String::new();
    if is_first_page && kind == Kind::Commit {
        header = commit_header(&place, &change)?;
    }
    let notes = if is_first_page { notes(&place, &change) } else { String::new() };
    if change.files.is_empty() {
        return Ok([header, nothing_changed(kind, &arguments.paths), notes].concat());
    }
    let text = if arguments.stat { stat(&place, &change) } else { change.patch() };
    let part = Room::below(&[&*header, &notes].concat()).part(&text, arguments.offset)?;
    let mut footer = part.footer;
    if !footer.is_empty() && !arguments.stat {
        footer += " Or list the files with stat, and choose with paths.";
    }
    // The notes and the footer start with a blank line.
    let text = if notes.is_empty() && footer.is_empty() {
        part.text
    } else {
        part.text.strip_suffix('\n').unwrap_or(part.text)
    };
    Ok([&header, text, &notes, &footer].concat())
}

impl GitDiff {
    fn scope(&self) -> Result<(Kind, Scope)> {
        let commit = given(&self.commit_sha);
        let base = given(&self.base_ref);
        let target = given(&self.target_ref);
        if commit.is_some_and(|commit| commit.contains("..")) {
            bail!("commit_sha is one commit. For a range, give base_ref and target_ref");
        }
        let implied = match (commit, base.or(target)) {
            (Some(_), Some(_)) => bail!("give commit_sha or base_ref, and not both"),
            (Some(_), None) => Some(Kind::Commit),
            (None, Some(_)) => Some(Kind::Branch),
            (None, None) => None,
        };
        let kind = self.scope.or(implied).unwrap_or(Kind::All);
        if implied.is_some_and(|implied| implied != kind) {
            bail!("commit_sha, base_ref and target_ref do not go with this scope: leave scope out");
        }
        let scope = match kind {
            Kind::All | Kind::Unstaged => Scope::Unstaged,
            Kind::Staged => Scope::Staged,
            Kind::Commit => Scope::Commit(commit.unwrap_or("HEAD").into()),
            Kind::Branch => Scope::Branch(Range {
                base: base.map_or_else(default_base, |base| Ok(base.into()))?,
                target: target.unwrap_or("HEAD").into(),
            }),
        };
        Ok((kind, scope))
    }
}

/// The commit's line in a log, and the rest of its message, indented so that it cannot pass for a diff.
fn commit_header(place: &Place, change: &Change) -> Result<String> {
    let (id, message) = commit_of(change)?;
    let mut header = summary(&place.repository.history(&id, None, 0, 1)?[0]) + "\n";
    if let Some((_subject, body)) = message.split_once("\n\n") {
        header.extend(shortened(body).lines().map(|line| format!("    {line}\n")));
    }
    Ok(header + "\n")
}

/// All that the diff does not show as it is. Empty, or starting with a blank line.
fn notes(place: &Place, change: &Change) -> String {
    let mut notes = change.guidance.warnings.clone();
    notes.extend(skipped_lines(place, change.files.iter().filter_map(File::skipped).collect()));
    if !matches!(change.target, Target::Commit(_)) {
        let warnings = change.files.iter().filter_map(File::credentials_warning);
        notes.extend(warnings.map(|warning| place.in_workspace(&warning)));
    }
    if notes.is_empty() { String::new() } else { format!("\n\n{}", listed(notes.iter(), "\n")) }
}

fn nothing_changed(kind: Kind, paths: &[String]) -> String {
    let which = match kind {
        Kind::All => "No uncommitted changes",
        Kind::Staged => "No staged changes",
        Kind::Unstaged => "No unstaged changes",
        Kind::Commit => "No changes",
        Kind::Branch => "No changes from where target_ref left base_ref up to target_ref",
    };
    let is_missing = |path: &&String| {
        !path.contains(['*', '?'])
            && matches!(workspace::stat(path), Err(workspace::Error::NotFound(_)))
    };
    match paths.iter().find(is_missing) {
        Some(path) => format!("{which} in those paths. {} does not exist.", one_line(path)),
        None if paths.is_empty() => format!("{which}."),
        None if paths.iter().any(|path| path.contains("/*") && !path.contains("**")) => {
            format!("{which} in those paths. `*` stays within a folder, and `**/*` goes below it.")
        }
        None => format!("{which} in those paths."),
    }
}

fn stat(place: &Place, change: &Change) -> String {
    let mut lines = String::new();
    let mut all_added = 0;
    let mut all_removed = 0;
    for file in &change.files {
        let count = |sign| file.lines().filter(|line| line.sign == sign).count();
        let added = count(Sign::Added);
        let removed = count(Sign::Removed);
        let counts = match file.content {
            Content::Hunks(_) => format!("+{added} -{removed}"),
            Content::Binary => "binary".into(),
            Content::Skipped(_) => "skipped".into(),
        };
        lines += &format!(
            "{} {counts}\n",
            change_line(place, file.status, file.old_path.as_deref(), &file.path)
        );
        all_added += added;
        all_removed += removed;
    }
    let files = if change.files.len() == 1 { "file" } else { "files" };
    format!("{} {files}, +{all_added} -{all_removed}\n{lines}", change.files.len())
}
