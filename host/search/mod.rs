//! The search capability: code by meaning, from either engine.
//!
//! Which files count, when they have changed and what a hit says is decided here. An engine only
//! ranks.

mod changes;
mod embedded;
mod hits;
mod repository;
mod semble;
mod sources;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};

use self::embedded::Embedded;
use self::repository::Repository;
use self::semble::Semble;
use self::sources::Scan;
use crate::call::Caller;
use crate::config::{Config, SearchEngine};
use crate::skip::{self, Reason, Skip};
use crate::threads::Unpoisoned;
use crate::wit::search::{Found, Readiness, Seed, Summary};
use crate::workspace::Workspace;

const MOST_HITS: u32 = 100;
const LONGEST_TEXT: usize = 2 << 20;

/// Beyond this many, the one that was searched longest ago leaves memory.
const MOST_REPOSITORIES: usize = 32;

pub struct Search {
    engine: Engine,
    /// The last was searched last.
    repositories: Mutex<Vec<(PathBuf, Arc<Repository>)>>,
}

enum Engine {
    Embedded(Embedded),
    Semble(Box<Semble>),
}

/// One call's work on one repository.
pub struct Job<'a> {
    /// Has the repository as its one root.
    pub workspace: Workspace,
    /// Folders whose content nobody trusts.
    pub untrusted: Vec<PathBuf>,
    pub caller: &'a Caller,
    /// Whether the caller may learn of the file at that path in the repository.
    pub may_see: &'a (dyn Fn(&str) -> bool + Sync),
}

struct Wanted<'a> {
    text: &'a str,
    /// Whether `text` is code whose like is wanted, rather than a question.
    is_sample: bool,
    most: usize,
    except: Option<(&'a str, (u32, u32))>,
    may_see: &'a (dyn Fn(&str) -> bool + Sync),
}

struct Candidate {
    path: String,
    lines: (u32, u32),
    score: f32,
    /// Of the file that was indexed, if the engine knows.
    hash: Option<u64>,
}

struct Answer {
    candidates: Vec<Candidate>,
    chunks: u32,
    /// The files of `scan` that the engine has left out. For a query, only those that it could not read.
    unfit: Vec<Skip>,
    scan: Arc<Scan>,
}

impl Search {
    pub fn new(config: &Config) -> Self {
        let engine = match &config.search.engine {
            SearchEngine::Embedded => Engine::Embedded(Embedded::new(config)),
            SearchEngine::Semble { python } => {
                Engine::Semble(Box::new(Semble::new(config, python)))
            }
        };
        Self { engine, repositories: Mutex::default() }
    }

    pub async fn status(
        &self,
        config: &Config,
        untrusted: &[PathBuf],
        caller: &Caller,
    ) -> Readiness {
        match &self.engine {
            Engine::Embedded(embedded) => embedded.status(&config.search.model),
            Engine::Semble(semble) => semble.status(untrusted, caller).await,
        }
    }

    /// Whether a model is wanted, and was not on disk.
    pub fn lacks_model(&self) -> bool {
        matches!(&self.engine, Engine::Embedded(embedded) if embedded.supplier.lacks_model())
    }

    /// A command ends too soon for a download in the background.
    pub async fn wait_for_model(&self) {
        if let Engine::Embedded(embedded) = &self.engine {
            embedded.supplier.wait_for_download().await;
        }
    }

    /// Makes a change by one of our own tools count at once, before the system reports it.
    pub fn note_write(&self, path: &Path) {
        let all = self.repositories.locked();
        all.iter()
            .filter(|(folder, _)| path.starts_with(folder))
            .for_each(|(_, repository)| repository.changes.note(path));
    }

    pub async fn index(&self, job: &Job<'_>) -> Result<Summary> {
        let answer = self.answer(job, &self.repository(job.folder()), None).await?;
        let skipped = skip::to_wit(answer.skipped(job).cloned().collect());
        Ok(Summary { chunks: answer.chunks, skipped, note: answer.note() })
    }

    /// Also gives the source code that could not be looked at.
    pub async fn query(&self, job: &Job<'_>, text: &str, most: u32) -> Result<(Found, Vec<Skip>)> {
        self.find(job, Wanted::new(job, text, most)?).await
    }

    pub async fn related(
        &self,
        job: &Job<'_>,
        seed: &Seed,
        most: u32,
    ) -> Result<(Found, Vec<Skip>)> {
        let read;
        let (text, except) = match seed {
            Seed::Text(text) => (text, None),
            Seed::Passage(passage) => {
                read = hits::read_seed(job, passage)?;
                (&read.2, Some((&*read.0, read.1)))
            }
        };
        self.find(job, Wanted { is_sample: true, except, ..Wanted::new(job, text, most)? }).await
    }

    async fn find(&self, job: &Job<'_>, wanted: Wanted<'_>) -> Result<(Found, Vec<Skip>)> {
        let repository = self.repository(job.folder());
        let mut attempts = 0;
        loop {
            let answer = self.answer(job, &repository, Some(&wanted)).await?;
            let (chunks, note) = (answer.chunks, answer.note());
            let is_gap = |skip: &&Skip| {
                matches!(
                    skip.reason,
                    Reason::Unreadable { .. } | Reason::TooLarge { .. } | Reason::TooDeep { .. }
                )
            };
            let gaps = answer.skipped(job).filter(is_gap).cloned().collect();
            let (hits, is_fresh) = hits::read(job, answer.candidates, wanted.most);
            attempts += 1;
            if is_fresh || attempts == 3 {
                return Ok((Found { hits, chunks, note }, gaps));
            }
            // The change is too recent to have been reported, or on a file system that reports none.
            repository.changes.note_anything();
        }
    }

    async fn answer(
        &self,
        job: &Job<'_>,
        repository: &Repository,
        wanted: Option<&Wanted<'_>>,
    ) -> Result<Answer> {
        let answer = match &self.engine {
            Engine::Embedded(embedded) => embedded.answer(job, repository, wanted).await?,
            Engine::Semble(semble) => semble.answer(job, repository, wanted).await?,
        };
        // What could not be read is tried again with the next query.
        if answer.scan.skipped.iter().any(|skip| skip.reason.is_transient()) {
            repository.changes.note_anything();
        }
        for skip in answer.unfit.iter().filter(|skip| skip.reason.is_transient()) {
            repository.changes.note(&job.folder().join(&skip.path));
        }
        Ok(answer)
    }

    fn repository(&self, folder: &Path) -> Arc<Repository> {
        let mut all = self.repositories.locked();
        let entry = match all.iter().position(|(known, _)| known == folder) {
            Some(index) => all.remove(index),
            None => (folder.to_owned(), Arc::default()),
        };
        if all.len() == MOST_REPOSITORIES {
            all.remove(0);
        }
        all.push_mut(entry).1.clone()
    }
}

impl Job<'_> {
    fn folder(&self) -> &Path {
        &self.workspace.roots.as_slice()[0].path
    }

    fn report(&self, done: u32, files: usize) {
        if done % 128 == 127 {
            self.caller.step_if_heard(done, files as u32, "indexing".into());
        }
    }
}

impl<'a> Wanted<'a> {
    fn new(job: &'a Job, text: &'a str, most: u32) -> Result<Self> {
        ensure!((1..=MOST_HITS).contains(&most), "ask for 1 to {MOST_HITS} hits");
        ensure!(
            text.len() <= LONGEST_TEXT,
            "the text to look for is over {} MiB",
            LONGEST_TEXT >> 20
        );
        Ok(Self { text, is_sample: false, most: most as usize, except: None, may_see: job.may_see })
    }

    fn allows_file(&self, path: &str) -> bool {
        (self.may_see)(path)
    }

    fn allows_lines(&self, path: &str, (first, last): (u32, u32)) -> bool {
        self.except.is_none_or(|(seed, (start, end))| seed != path || last < start || first > end)
    }
}

impl Answer {
    fn skipped<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = &'a Skip> {
        self.scan.skipped.iter().chain(&self.unfit).filter(|skip| (job.may_see)(&skip.path))
    }

    fn note(&self) -> Option<String> {
        (self.chunks == 0).then(|| self.scan.why_empty())
    }
}
