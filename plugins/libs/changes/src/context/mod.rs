//! The code around a change: what encloses it, what it uses, who calls it and what tests it.
//! All of it is read at the revision under review.

mod gather;
mod parsed;
pub mod related_tests;

use serde::Serialize;
use toolpen_sdk::file_kinds::classify;
use toolpen_sdk::git::Status;
use toolpen_sdk::markdown::{fence, one_line};
use toolpen_sdk::syntax::Project;
use toolpen_sdk::{Result, page};

pub use self::gather::Gatherer;
use crate::change::{Change, Target};

/// More changed files than this cannot all get a share of the budget, so the rest are not looked at.
const MAX_CHANGED_FILES: usize = 100;

/// Why a snippet matters to a change. The order of the variants is their rank.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Reason {
    Encloses,
    UsedByChange,
    UsedNearby,
    Calls,
    Tests,
    Declares,
}

pub struct Snippet {
    pub reason: Reason,
    pub path: String,
    /// The changed file that led here.
    pub source_file: String,
    pub lines: (u32, u32),
    pub text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Related {
    pub path: String,
    pub reason: &'static str,
    pub source_file: String,
    pub char_count: usize,
    pub content: String,
}

#[derive(Default)]
pub struct Context {
    pub files: Vec<Related>,
    /// The files that had something to offer, but found no room.
    pub left_out: usize,
    pub imports_found: usize,
}

impl Change {
    pub fn project(&self) -> Result<Project> {
        Ok(match (&self.repository, &self.target) {
            (Some(repository), Target::Commit(commit)) => Project::at(repository, Some(commit))?,
            (Some(repository), Target::Index) => Project::at(repository, None)?,
            (Some(repository), Target::WorkTree) => Project::open(&repository.folder())?,
            _ => Project::open(".")?,
        })
    }

    /// If not, there is no need to list the project.
    pub fn has_context(&self) -> bool {
        let is_source = |path| classify(path).family.is_some();
        self.included().any(|file| file.status == Status::Deleted || is_source(&file.path))
    }

    /// The context of the whole change, within the user's budget.
    pub fn context(&self) -> Result<Context> {
        let settings = &self.guidance.settings.context_gathering;
        if !self.has_context() {
            return Ok(Context::default());
        }
        let mut gatherer = Gatherer::new(self)?;
        let files: Vec<_> = self
            .included()
            .filter(|file| gatherer.knows(&file.path) || file.status == Status::Deleted)
            .take(MAX_CHANGED_FILES)
            .collect();
        let mut snippets: Vec<_> =
            files.iter().flat_map(|file| gatherer.dependencies(file)).collect();
        for file in &files {
            snippets.extend(gatherer.dependents(file)?);
        }
        let context = Context::within(snippets, settings.budget_in_result(), settings.max_files);
        Ok(Context { imports_found: gatherer.imports_found, ..context })
    }
}

impl Context {
    /// Takes snippets by rank until the characters or the files run out.
    pub fn within(mut snippets: Vec<Snippet>, budget: usize, max_files: usize) -> Self {
        const MIN_USEFUL_CHARS: usize = 200;
        let per_file = (budget / 4).clamp(8000, 32_000);
        snippets.sort_by_key(|snippet| snippet.reason);
        let mut context = Self::default();
        let mut room = budget;
        let mut taken: Vec<&Snippet> = Vec::new();
        let mut missed = std::collections::BTreeSet::new();
        for snippet in &snippets {
            let covers = |other: &&Snippet| {
                other.path == snippet.path
                    && other.lines.0 <= snippet.lines.0
                    && snippet.lines.1 <= other.lines.1
            };
            if taken.iter().any(covers) {
                continue;
            }
            let place = context.files.iter().position(|file| file.path == snippet.path);
            let file_room =
                room.min(per_file - place.map_or(0, |place| context.files[place].char_count));
            let text = snippet.render(place.is_some(), file_room);
            let size = text.chars().count();
            if size > file_room
                || (text.len() < snippet.text.len() && size < MIN_USEFUL_CHARS)
                || (place.is_none() && context.files.len() >= max_files)
            {
                missed.insert(&snippet.path);
                continue;
            }
            let place = place.unwrap_or_else(|| {
                context.files.push(Related::of(snippet));
                context.files.len() - 1
            });
            context.files[place].content += &text;
            context.files[place].char_count += size;
            room -= size;
            taken.push(snippet);
        }
        context.left_out = missed
            .iter()
            .filter(|path| context.files.iter().all(|file| file.path != ***path))
            .count();
        context
    }

    /// A section for a prompt. Empty if there is nothing.
    pub fn to_markdown(&self) -> String {
        if self.files.is_empty() {
            return String::new();
        }
        let file = |file: &Related| {
            format!("\n\n### {}\n\n{}", one_line(&file.path), fence("", &file.content))
        };
        self.files.iter().map(file).fold(
            "## Related code\n\nThis is for reference. Do not review it.".to_owned(),
            |all, file| all + &file,
        )
    }
}

impl Related {
    fn of(snippet: &Snippet) -> Self {
        let reason = match snippet.reason {
            Reason::Encloses | Reason::UsedByChange | Reason::UsedNearby => "import",
            Reason::Calls => "caller",
            Reason::Tests => "test",
            Reason::Declares => "type-definition",
        };
        Self {
            path: snippet.path.clone(),
            reason,
            source_file: snippet.source_file.clone(),
            char_count: 0,
            content: String::new(),
        }
    }
}

impl Snippet {
    /// Cut after a line, with a mark, if it is longer than `room`.
    fn render(&self, follows_another: bool, room: usize) -> String {
        const CUT: &str = "[cut: the rest did not fit]\n";
        let gap = if follows_another { "\n" } else { "" };
        let whole = [gap, &self.text].concat();
        if page::first_chars(&whole, room).len() == whole.len() {
            return whole;
        }
        let start = page::first_chars(&whole, room.saturating_sub(CUT.len()));
        [&start[..start.rfind('\n').map_or(0, |end| end + 1)], CUT].concat()
    }
}
