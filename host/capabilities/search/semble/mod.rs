//! The engine that hands ranking to Semble, in a Python process.

mod process;

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::process::{Failure, Process, Reply};
use super::repository::Repository;
use super::{Answer, Candidate, ModelSource, Query, Readiness, SearchCall};
use crate::base::activity::Activity;
use crate::base::home::Home;
use crate::base::limits::{Limit, Limits};
use crate::base::program::Program;
use crate::base::text;

/// With a later `tokenizers`, Semble imports but cannot load a model.
const PACKAGES: &str = r#""semble==0.7.0" "tokenizers<1""#;

/// Semble also indexes generated files, which are known for such only when they are read.
const SPARE_HITS: usize = 20;

pub struct Semble {
    python: String,
    model: String,
    folder: PathBuf,
    timeout: Limit,
    process: Mutex<Option<Process>>,
}

impl Semble {
    pub fn new(python: &str, model: &ModelSource, home: &Home, limits: &Limits) -> Self {
        Self {
            python: python.into(),
            model: model.to_string(),
            folder: home.cache.join("semble"),
            timeout: limits.model_seconds,
            process: Mutex::default(),
        }
    }

    pub async fn status(&self, untrusted: &[PathBuf], activity: &Activity) -> Readiness {
        let error =
            self.ask(&json!({}), untrusted, activity).await.err().map(|error| format!("{error:#}"));
        let model = error.is_none().then(|| self.model.clone());
        Readiness { engine: "semble", model, error, note: None }
    }

    /// With no `query`, every file is read anew.
    pub async fn answer(
        &self,
        call: &SearchCall<'_>,
        repository: &Repository,
        query: Option<&Query<'_>>,
    ) -> Result<Answer> {
        let mut state = repository.state.lock().await;
        if let Some(scan) = state.scan_if_changed(call, query.is_none())? {
            state.scan = Some(scan.into());
        }
        let scan = state.scan.clone().unwrap_or_default();
        drop(state);

        let candidate =
            |(path, first, last, score): (String, u32, u32, f32)| {
                let path = if cfg!(windows) { path.replace('\\', "/") } else { path };
                let is_wanted = |query: &Query| {
                    query.allows_file(&path) && query.allows_lines(&path, (first, last))
                };
                (scan.files.contains_key(&path) && query.is_some_and(is_wanted))
                    .then_some(Candidate { path, lines: (first, last), score, hash: None })
            };
        let enough = query.map_or(0, |query| query.limit + SPARE_HITS);
        let mut limit = 2 * enough;
        let (chunks, candidates) = loop {
            let request = json!({
                "folder": call.folder().to_str(),
                "version": scan.version,
                "text": query.map(|query| query.text),
                "is_sample": query.is_some_and(|query| query.is_sample),
                "most": limit,
            });
            let Reply { chunks, hits } = self.ask(&request, &call.untrusted, call.activity).await?;
            let is_all = hits.len() < limit;
            let candidates: Vec<_> = hits.into_iter().filter_map(candidate).collect();
            if is_all || candidates.len() >= enough {
                break (chunks, candidates);
            }
            limit *= 8;
        };
        let chunks = if scan.files.is_empty() { 0 } else { chunks };
        Ok(Answer { candidates, chunks, unfit: Vec::new(), scan })
    }

    async fn ask(
        &self,
        request: &Value,
        untrusted: &[PathBuf],
        activity: &Activity,
    ) -> Result<Reply> {
        let program = Program::find(&self.python, untrusted)
            .map_err(|error| anyhow!("{error}: install it elsewhere, or change search.python"))?;
        let exchange = async {
            let mut idle = self.process.lock().await;
            let mut stderr_tail = String::new();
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
                    None => stderr_tail = process.child.stop_and_quote_stderr().await,
                }
            }
            bail!(
                "the Semble worker ended without an answer. {} must be Python 3.10 or later{stderr_tail}",
                program.path.display()
            )
        };
        let answer =
            tokio::time::timeout(self.timeout.as_seconds(), activity.wait_for(exchange)).await;
        answer.map_err(|_| {
            anyhow!("Semble did not answer in {} s (limits.model_seconds)", self.timeout)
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
