//! The engine that hands ranking to Semble, in a Python process.

mod process;

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::process::{Failure, Process, Reply};
use super::repository::Repository;
use super::{Answer, Candidate, Job, Wanted};
use crate::call::Caller;
use crate::config::{Config, Limit};
use crate::text;
use crate::wit::search::Readiness;

/// With a later `tokenizers`, Semble imports but cannot load a model.
const PACKAGES: &str = r#""semble==0.7.0" "tokenizers<1""#;

/// Semble also indexes generated files, which are known for such only when they are read.
const SPARE_HITS: usize = 20;

pub struct Semble {
    python: String,
    model: String,
    folder: PathBuf,
    patience: Limit,
    process: Mutex<Option<Process>>,
}

impl Semble {
    pub fn new(config: &Config, python: &str) -> Self {
        Self {
            python: python.into(),
            model: config.search.model.to_string(),
            folder: config.home.cache.join("semble"),
            patience: config.limits.model_seconds,
            process: Mutex::default(),
        }
    }

    pub async fn status(&self, untrusted: &[PathBuf], caller: &Caller) -> Readiness {
        let error =
            self.ask(&json!({}), untrusted, caller).await.err().map(|error| format!("{error:#}"));
        let model = error.is_none().then(|| self.model.clone());
        Readiness { engine: "semble".into(), model, error, note: None }
    }

    /// With nothing `wanted`, every file is read anew.
    pub async fn answer(
        &self,
        job: &Job<'_>,
        repository: &Repository,
        wanted: Option<&Wanted<'_>>,
    ) -> Result<Answer> {
        let mut state = repository.state.lock().await;
        if let Some(scan) = repository.scan_if_changed(&mut state, job, wanted.is_none())? {
            state.scan = Some(scan.into());
        }
        let scan = state.scan.clone().unwrap_or_default();
        drop(state);

        let candidate =
            |(path, first, last, score): (String, u32, u32, f32)| {
                let path = if cfg!(windows) { path.replace('\\', "/") } else { path };
                let is_wanted = |wanted: &Wanted| {
                    wanted.allows_file(&path) && wanted.allows_lines(&path, (first, last))
                };
                (scan.files.contains_key(&path) && wanted.is_some_and(is_wanted))
                    .then_some(Candidate { path, lines: (first, last), score, hash: None })
            };
        let enough = wanted.map_or(0, |wanted| wanted.most + SPARE_HITS);
        let mut most = 2 * enough;
        let (chunks, candidates) = loop {
            let request = json!({
                "folder": job.folder().to_str(),
                "version": scan.version,
                "text": wanted.map(|wanted| wanted.text),
                "is_sample": wanted.is_some_and(|wanted| wanted.is_sample),
                "most": most,
            });
            let Reply { chunks, hits } = self.ask(&request, &job.untrusted, job.caller).await?;
            let is_all = hits.len() < most;
            let candidates: Vec<_> = hits.into_iter().filter_map(candidate).collect();
            if is_all || candidates.len() >= enough {
                break (chunks, candidates);
            }
            most *= 8;
        };
        let chunks = if scan.files.is_empty() { 0 } else { chunks };
        Ok(Answer { candidates, chunks, unfit: Vec::new(), scan })
    }

    async fn ask(&self, request: &Value, untrusted: &[PathBuf], caller: &Caller) -> Result<Reply> {
        let program = crate::program::Program::find(&self.python, untrusted)
            .map_err(|error| anyhow!("{error}: install it elsewhere, or change search.python"))?;
        let exchange = async {
            let mut idle = self.process.lock().await;
            let mut last_words = String::new();
            // The second turn is for a process that has died since its last answer.
            for _ in 0..2 {
                // It is taken out meanwhile, so a cancelled call ends it and leaves no reply behind.
                let mut process = idle
                    .take()
                    .map_or_else(|| Process::start(&program, &self.model, &self.folder), Ok)?;
                match process.ask(request).await {
                    Some(Ok(reply)) => {
                        *idle = Some(process);
                        return Ok(reply);
                    }
                    Some(Err(failure)) => bail!(self.explain(failure, &program.path)),
                    None => last_words = process.child.last_words().await,
                }
            }
            bail!(
                "the Semble worker ended without an answer. {} must be Python 3.10 or later{last_words}",
                program.path.display()
            )
        };
        let answer =
            tokio::time::timeout(self.patience.as_seconds(), caller.activity.wait_for(exchange))
                .await;
        answer.map_err(|_| {
            anyhow!("Semble did not answer in {} s (limits.model_seconds)", self.patience)
        })?
    }

    fn explain(&self, Failure { is_loaded, cause }: Failure, program: &std::path::Path) -> String {
        let cause = text::excerpt(&cause);
        if is_loaded {
            return format!("Semble failed: {cause}");
        }
        format!(
            "Semble cannot load the model {} ({cause}). Install it with `{} -m pip install {PACKAGES}`. \
             If it is installed, check search.model. search.engine = \"embedded\" needs nothing installed",
            self.model,
            program.display()
        )
    }
}
