//! A change, filtered and with its credentials masked. No other form of it reaches a prompt.

use std::rc::Rc;

use serde::Serialize;
use toolpen_sdk::git::{self, Content, FileChange, Repository, Scope, Status};
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::page::Room;
use toolpen_sdk::workspace::{self, Kind, Skipped, file_name};
use toolpen_sdk::{Error, Result, bail, diff, skipped};

use crate::filter;
use crate::guidance::Guidance;
use crate::lines::{self, Line, Sign};
use crate::secrets::{Masked, PRIVATE_KEY, Scanner, mask_text};

pub const NO_CHANGES: &str = "There are no changes to review.";

pub struct Change {
    pub repository: Option<Rc<Repository>>,
    /// The commit that the change was made on.
    pub base: Option<String>,
    pub target: Target,
    pub files: Vec<File>,
    pub guidance: Guidance,
}

/// Where the changed files are.
pub enum Target {
    Commit(String),
    Index,
    WorkTree,
    /// Whole files, whose paths are the workspace's.
    Files,
}

pub struct File {
    pub path: String,
    pub old_path: Option<String>,
    pub status: Status,
    pub header: String,
    pub content: Content,
    pub dropped: Option<Dropped>,
    /// The credentials on added lines: each line's number, and what it holds.
    pub secrets: Vec<(u32, &'static str)>,
}

/// Why a file is left out.
pub enum Dropped {
    /// It is scanned for credentials, and then its content is forgotten.
    SecretsFile,
    Glob(String),
    FormattingOnly,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub total_files: usize,
    pub included_files: usize,
    pub filtered_files: Vec<String>,
    pub large_files: Vec<String>,
}

pub fn open(repository_path: Option<&str>) -> Result<Repository> {
    match Repository::open(repository_path.map(str::trim)) {
        Err(git::Error::NotARepository(problem)) => {
            bail!("{problem}. The folder is given by repository_path (--root at a terminal)")
        }
        opened => Ok(opened?),
    }
}

impl Change {
    pub fn of_scope(repository_path: Option<&str>, scope: &Scope) -> Result<Self> {
        let repository = open(repository_path)?;
        let changes = repository.diff(scope)?;
        if changes.outside_roots > 0 && changes.files.is_empty() {
            bail!(
                "every changed file ({}) lies outside the roots, so none can be shown. Use the \
                 top of the repository as the root",
                changes.outside_roots
            );
        }
        Self::of_changes(repository.into(), scope, changes, true)
    }

    /// `is_filtered` says whether the user's diff filter applies.
    pub fn of_changes(
        repository: Rc<Repository>,
        scope: &Scope,
        changes: git::Changes,
        is_filtered: bool,
    ) -> Result<Self> {
        let mut guidance =
            Guidance::load(changes.base.as_deref().map(|base| (&*repository, base)))?;
        if changes.outside_roots > 0 {
            guidance.warnings.push(format!(
                "{} more changed files lie outside the roots, and are not shown",
                changes.outside_roots
            ));
        }
        let uncommitted =
            if matches!(scope, Scope::Staged) { Target::Index } else { Target::WorkTree };
        let target = changes.target.map_or(uncommitted, Target::Commit);
        let folder = repository.folder();
        let files = changes
            .files
            .into_iter()
            .map(|file| File::new(file, &folder, &guidance, is_filtered))
            .collect();
        Ok(Self { repository: Some(repository), base: changes.base, target, files, guidance })
    }

    /// Whole files, as if each were new. A folder stands for the files in it.
    pub fn of_files(repository_path: Option<&str>, paths: &[String]) -> Result<Self> {
        let repository = match Repository::open(repository_path) {
            Err(git::Error::NotARepository(_)) => None,
            repository => Some(repository?),
        };
        let head = repository.as_ref().map(Repository::head).transpose()?.flatten();
        let guidance = Guidance::load(repository.as_ref().zip(head.as_deref()))?;
        let mut files = Vec::new();
        for path in paths {
            let entry =
                workspace::stat(&workspace::resolve(repository_path.unwrap_or_default(), path))?;
            if entry.kind != Kind::Folder {
                // A file that is asked for by name is wanted, whatever the filter says.
                files.push(File::new(whole_file(entry.location.path, None), "", &guidance, false));
                continue;
            }
            let listing = workspace::walk(&entry.location.path, &[], false)?;
            let listed = listing.files.into_iter().map(|path| (path, None));
            let unlisted =
                listing.skipped.into_iter().map(|skipped| (skipped.path, Some(skipped.reason)));
            for (path, problem) in listed.chain(unlisted) {
                files.push(File::new(
                    whole_file(workspace::join(&listing.folder.path, &path), problem),
                    "",
                    &guidance,
                    true,
                ));
            }
        }
        if files.is_empty() {
            bail!(
                "paths names no file: give at least one file, or a folder that git does not ignore"
            );
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        Ok(Self {
            repository: repository.map(Rc::new),
            base: None,
            target: Target::Files,
            files,
            guidance,
        })
    }

    pub fn included(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.dropped.is_none())
    }

    /// Takes the filter back if it left nothing, for work that needs something to describe.
    pub fn or_unfiltered(mut self) -> Self {
        if self.included().next().is_none() {
            for file in &mut self.files {
                file.dropped = None;
            }
        }
        self
    }

    /// The included files, in git's format.
    pub fn patch(&self) -> String {
        let shown = self.included().filter(|file| !matches!(file.content, Content::Skipped(_)));
        shown.flat_map(|file| [&file.header, file.hunks()]).collect()
    }

    pub fn stats(&self) -> Stats {
        let dropped = |file: &File| match file.dropped.as_ref()? {
            Dropped::Glob(_) => Some(file.path.clone()),
            // The warnings name it.
            Dropped::SecretsFile => None,
            Dropped::FormattingOnly => Some(format!("{} (formatting only)", file.path)),
        };
        let large = |file: &File| {
            let changed = file.lines().filter(|line| line.sign != Sign::Context).count();
            (changed > self.guidance.settings.diff_filter.large_lines())
                .then(|| format!("{} ({changed} lines)", file.path))
        };
        Stats {
            total_files: self.files.len(),
            included_files: self.included().filter(|file| file.skipped().is_none()).count(),
            filtered_files: self.files.iter().filter_map(dropped).collect(),
            large_files: self.included().filter_map(large).collect(),
        }
    }

    /// What to do about a change that is empty only because nothing is staged.
    pub fn unstaged_hint(&self) -> Option<&'static str> {
        (self.files.is_empty() && matches!(self.target, Target::Index)).then_some(
            "Nothing is staged. Stage the edits, or review them with scope=unstaged (--unstaged at a terminal).",
        )
    }

    /// The notice for a change with no files.
    pub fn nothing_to_review(&self) -> String {
        let notice = [NO_CHANGES].into_iter().chain(self.unstaged_hint());
        self.explained(&notice.collect::<Vec<_>>().join(" "))
    }

    /// A notice that there is nothing to show, with the warnings, which may say why.
    pub fn explained(&self, notice: &str) -> String {
        self.warnings()
            .iter()
            .fold(notice.into(), |text, warning| format!("{text}\n**Warning:** {warning}"))
    }

    /// The warnings, as a section of a prompt.
    pub fn notes(&self) -> Option<String> {
        let warnings = self.warnings();
        (!warnings.is_empty())
            .then(|| format!("## Notes on this diff\n\n- {}", warnings.join("\n- ")))
    }

    /// All that the patch does not show as it is.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.guidance.warnings.clone();
        warnings.extend(skipped::lines(self.files.iter().filter_map(File::skipped)));
        warnings.extend(self.files.iter().filter_map(File::credentials_warning));
        warnings
    }
}

impl File {
    /// The change's paths start at `folder`.
    fn new(change: FileChange, folder: &str, guidance: &Guidance, is_filtered: bool) -> Self {
        let FileChange { path, old_path, status, header, content } = change;
        let mut file =
            Self { path, old_path, status, header, content, dropped: None, secrets: Vec::new() };
        let filter = &guidance.settings.diff_filter;
        let scanner = &guidance.settings.secret_scanner;
        if is_filtered {
            let is_formatting = || {
                filter.ignore_formatting_only == Some(true)
                    && filter::is_formatting_only(&file.path, file.lines())
            };
            let glob =
                filter.glob_for(&file.path, file.hunks()).map(|glob| Dropped::Glob(glob.into()));
            file.dropped = glob.or_else(|| is_formatting().then_some(Dropped::FormattingOnly));
        }
        if scanner.enabled {
            file.mask_secrets();
            let path = file.path.to_lowercase();
            if scanner
                .exclude_patterns
                .iter()
                .any(|glob| filter::matches(glob, &path) || filter::matches(glob, file_name(&path)))
            {
                file.secrets.clear();
            }
        }
        let is_secret =
            |path: &String| workspace::is_secrets_file(&workspace::resolve(folder, path));
        if is_secret(&file.path) || file.old_path.as_ref().is_some_and(is_secret) {
            file.content = Content::Skipped(skipped::SECRETS_FILE.into());
            file.dropped = Some(Dropped::SecretsFile);
        }
        file
    }

    pub fn credentials_warning(&self) -> Option<String> {
        let ((line, kind), others) = self.secrets.split_first()?;
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(", and {} more lines do too", others.len())
        };
        Some(format!(
            "{}:{line} adds {kind}{more}. A commit would hold what is masked here",
            one_line(&self.path)
        ))
    }

    /// Some if the file's content is missing for another reason than the filter.
    pub fn skipped(&self) -> Option<Skipped> {
        match (&self.content, &self.dropped) {
            (Content::Skipped(reason), None | Some(Dropped::SecretsFile)) => {
                Some(Skipped { path: self.path.clone(), reason: reason.clone() })
            }
            _ => None,
        }
    }

    pub fn hunks(&self) -> &str {
        if let Content::Hunks(hunks) = &self.content { hunks } else { "" }
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> + Clone {
        lines::parse(self.hunks())
    }

    /// The path and what happened to it, for a model.
    pub fn title(&self) -> String {
        let what = match (self.status, &self.old_path) {
            (_, Some(old)) => format!(" (renamed from {})", one_line(old)),
            (Status::Added, _) => " (new)".into(),
            (Status::Deleted, _) => " (deleted)".into(),
            _ => String::new(),
        };
        format!("File: {}{what}", one_line(&self.path))
    }

    /// Masks removed and unchanged lines too: an old credential may still work.
    fn mask_secrets(&mut self) {
        let hunks = self.hunks();
        let mut scanner = Scanner::for_file(&self.path);
        let mut masked = String::new();
        let mut copied = 0;
        let mut secrets = Vec::new();
        let mut key_goes_on_at = None;
        for line in self.lines() {
            let Some(Masked { text, finding }) = scanner.mask(line.text) else { continue };
            let start = line.text.as_ptr().addr() - hunks.as_ptr().addr();
            masked.extend([&hunks[copied..start], &text]);
            copied = start + line.text.len();
            if let (Some(kind), Sign::Added) = (finding, line.sign) {
                // A key of many lines is one credential.
                let continues_key = kind == PRIVATE_KEY
                    && key_goes_on_at == Some(line.number)
                    && !line.text.contains("-----BEGIN");
                if !continues_key {
                    secrets.push((line.number, kind));
                }
                key_goes_on_at = (kind == PRIVATE_KEY).then_some(line.number + 1);
            }
        }
        if copied > 0 {
            self.content = Content::Hunks(masked + &hunks[copied..]);
        }
        self.secrets = secrets;
    }
}

fn whole_file(path: String, problem: Option<String>) -> FileChange {
    let content =
        problem.map(Content::Skipped).unwrap_or_else(|| match workspace::read_lines(&path, None) {
            Ok(file) => Content::Hunks(diff::hunks("", &file.text)),
            Err(workspace::Error::Binary(_)) => Content::Binary,
            Err(error) => Content::Skipped(Error::from(error).to_string()),
        });
    let header = format!("--- /dev/null\n+++ b/{}\n", one_line(&path));
    FileChange { path, old_path: None, status: Status::Added, header, content }
}

/// The id and the masked message of the commit that holds the change.
pub fn commit_of(change: &Change) -> Result<(String, String)> {
    let (Some(repository), Target::Commit(id)) = (&change.repository, &change.target) else {
        bail!("the change is not committed");
    };
    let commit = repository.log(id, 1)?.swap_remove(0);
    Ok((commit.id, mask_text(commit.message.trim())))
}

/// The first of the items, and how many more there are. It is short enough for a result's header.
pub fn listed<'a>(items: impl Iterator<Item = &'a String>, separator: &str) -> String {
    const MAX_ITEMS: usize = 200;
    let mut room = Room::page();
    room.chars = (room.chars / 6).max(1000);
    let items: Vec<_> = items.map(|item| one_line(item)).collect();
    let count = items.iter().take(MAX_ITEMS).take_while(|item| room.take(item)).count();
    let more = (count < items.len()).then(|| format!("and {} more", items.len() - count).into());
    items.into_iter().take(count).chain(more).collect::<Vec<_>>().join(separator)
}

/// The start of a commit's message, short enough for a result's header.
pub fn shortened(message: &str) -> String {
    let mut room = Room::page();
    room.chars = (room.chars / 6).max(1000);
    room.lines /= 10;
    match room.first(message) {
        start if start.len() < message.len() => {
            format!("{}\n[The rest of the message was left out.]", start.trim_end())
        }
        whole => whole.into(),
    }
}
