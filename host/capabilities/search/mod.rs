//! The search capability: code by meaning, from either engine.
//!
//! Which files count, when they have changed and what a hit says is decided here. An engine only
//! ranks.

mod embedded;
mod engine;
mod hits;
mod repository;
mod scan;
mod semble;
mod settings;
mod source;

use std::path::{Path, PathBuf};

use self::embedded::Embedded;
use self::engine::{Answer, Candidate, Engine, Query};
pub use self::hits::{Hit, Passage};
use self::repository::Repository;
use self::semble::Semble;
pub use self::settings::{ModelSource, SearchEngine, SearchSettings, SearchTable};
use super::workspace::Workspace;
use crate::base::activity::{Activity, Step};
use crate::base::home::Home;
use crate::base::limits::Limits;
use crate::base::recent::Recent;
use crate::base::skip::{Reason, Skip};
use crate::capabilities::workspace::{self};

const MAX_HITS: u32 = 100;
const MAX_TEXT_BYTES: usize = 2 << 20;

/// Beyond this many, the one that was searched longest ago leaves memory.
const MAX_REPOSITORIES: usize = 32;

/// How often a query is answered anew because the files of its hits have changed.
const MAX_ATTEMPTS: u32 = 3;

const FILES_PER_REPORT: u32 = 128;

pub struct Search {
    engine: Engine,
    repositories: Recent<PathBuf, Repository, MAX_REPOSITORIES>,
}

/// One call's work on one repository.
pub struct SearchCall<'a> {
    /// Has the repository as its one root.
    pub workspace: Workspace,
    /// Folders whose content nobody trusts.
    pub untrusted: Vec<PathBuf>,
    pub activity: &'a Activity,
    /// The caller's own workspace, if its rights cover only some files. One index serves every
    /// caller, so it holds all files, and those rights apply to its answers.
    pub visible: Option<Workspace>,
}

/// The code whose like is wanted.
pub enum Seed {
    Text(String),
    /// It is left out of the hits.
    Passage(Passage),
}

pub struct Found {
    /// The best comes first.
    pub hits: Vec<Hit>,
    /// How many chunks the index holds.
    pub chunks: u32,
    /// Why the index is empty, if it is.
    pub note: Option<String>,
    /// The source code that could not be looked at.
    pub skipped: Vec<Skip>,
}

pub struct Summary {
    pub chunks: u32,
    /// All that the index leaves out.
    pub skipped: Vec<Skip>,
    pub note: Option<String>,
}

pub struct Readiness {
    pub engine: &'static str,
    /// The embedding model in use.
    pub model: Option<String>,
    /// Why search does not work.
    pub error: Option<String>,
    /// Why it works on words alone.
    pub note: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("ask for 1 to {MAX_HITS} hits")]
    HitCount,
    #[error("the text to look for is over {} MiB", MAX_TEXT_BYTES >> 20)]
    TextTooLong,
    #[error("the first line must be at least 1, and no later than the last")]
    LineOrder,
    #[error("{path} has {lines} lines, and no code from line {first} to {last}")]
    EmptyPassage { path: String, lines: u32, first: u32, last: u32 },
    #[error(transparent)]
    Workspace(#[from] workspace::Error),
    #[error("{0:#}")]
    Engine(anyhow::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Search {
    pub fn new(settings: &SearchSettings, home: &Home, limits: &Limits) -> Self {
        let engine = match &settings.engine {
            SearchEngine::Embedded => Engine::Embedded(Embedded::new(home, &settings.model)),
            SearchEngine::Semble { python } => {
                Engine::Semble(Box::new(Semble::new(python, &settings.model, home, limits)))
            }
        };
        Self { engine, repositories: Recent::default() }
    }

    /// Loads the engine and its model.
    pub async fn status(&self, untrusted: &[PathBuf], activity: &Activity) -> Readiness {
        match &self.engine {
            Engine::Embedded(embedded) => embedded.status(),
            Engine::Semble(semble) => semble.status(untrusted, activity).await,
        }
    }

    /// Whether a model is wanted, and was not on disk.
    pub fn lacks_model(&self) -> bool {
        matches!(&self.engine, Engine::Embedded(embedded) if embedded.model_loader.lacks_model())
    }

    /// A command ends too soon for a download in the background.
    pub async fn wait_for_model(&self) {
        if let Engine::Embedded(embedded) = &self.engine {
            embedded.model_loader.wait_for_download().await;
        }
    }

    /// Reads every file anew.
    pub async fn index(&self, call: &SearchCall<'_>) -> Result<Summary> {
        let answer = self.answer(call, &self.repositories.get(call.folder().into()), None).await?;
        let skipped = answer.skipped(call).cloned().collect();
        Ok(Summary { chunks: answer.chunks, skipped, note: answer.note() })
    }

    pub async fn query(&self, call: &SearchCall<'_>, text: &str, limit: u32) -> Result<Found> {
        self.find(call, Query::new(call, text, limit)?).await
    }

    pub async fn related(&self, call: &SearchCall<'_>, seed: &Seed, limit: u32) -> Result<Found> {
        match seed {
            Seed::Text(text) => {
                self.find(call, Query { is_sample: true, ..Query::new(call, text, limit)? }).await
            }
            Seed::Passage(passage) => {
                let sample = passage.read(&call.workspace)?;
                let query = Query::new(call, &sample.text, limit)?;
                let except = Some((&*sample.path, sample.lines));
                self.find(call, Query { is_sample: true, except, ..query }).await
            }
        }
    }

    async fn find(&self, call: &SearchCall<'_>, query: Query<'_>) -> Result<Found> {
        let is_gap = |skip: &&Skip| {
            matches!(
                skip.reason,
                Reason::Unreadable { .. } | Reason::TooLarge { .. } | Reason::TooDeep { .. }
            )
        };
        let repository = self.repositories.get(call.folder().into());
        let mut attempts = 0;
        loop {
            let answer = self.answer(call, &repository, Some(&query)).await?;
            let skipped = answer.skipped(call).filter(is_gap).cloned().collect();
            let note = answer.note();
            let (hits, is_fresh) = hits::read(&call.workspace, answer.candidates, query.limit);
            attempts += 1;
            if is_fresh || attempts == MAX_ATTEMPTS {
                return Ok(Found { hits, chunks: answer.chunks, note, skipped });
            }
            // A file has changed since the query began.
            repository.distrust(call).await;
        }
    }

    /// With no `query`, every file is read anew.
    async fn answer(
        &self,
        call: &SearchCall<'_>,
        repository: &Repository,
        query: Option<&Query<'_>>,
    ) -> Result<Answer> {
        let answer = match &self.engine {
            Engine::Embedded(embedded) => embedded.answer(call, repository, query).await,
            Engine::Semble(semble) => semble.answer(call, repository, query).await,
        };
        let answer = answer.map_err(Error::Engine)?;
        // What could not be read is tried again with the next query.
        if answer.unfit.iter().any(|skip| skip.reason.is_transient()) {
            repository.distrust(call).await;
        }
        Ok(answer)
    }
}

impl SearchCall<'_> {
    fn folder(&self) -> &Path {
        &self.workspace.roots().first().path
    }

    /// Whether the caller may learn of the file at that path in the repository.
    fn may_see(&self, path: &str) -> bool {
        self.visible
            .as_ref()
            .is_none_or(|visible| visible.may_read(&self.folder().join(path), false))
    }

    fn report_indexed(&self, done: u32, files: usize) {
        if (done + 1).is_multiple_of(FILES_PER_REPORT) {
            self.activity.try_report(Step {
                done,
                total: files as u32,
                message: "indexing".into(),
            });
        }
    }
}
