//! The engine that needs nothing installed: BM25 on tantivy's postings, static embeddings, and
//! rules about names and paths.

mod best;
mod chunks;
mod definitions;
mod digest;
mod directory;
mod evidence;
mod model;
mod question;
mod rank;
mod roles;
mod snapshot;
mod stored;
mod supply;
mod update;
mod vectors;
mod words;

use anyhow::Result;

use self::question::Question;
use self::supply::{Supplier, Supply};
pub use self::update::Indexed;
use super::repository::Repository;
use super::{Answer, Job, Wanted};
use crate::config::{Config, ModelSource};
use crate::wit::search::Readiness;

pub struct Embedded {
    pub supplier: Supplier,
}

impl Embedded {
    pub fn new(config: &Config) -> Self {
        Self { supplier: Supplier::new(config.home.clone(), config.search.model.clone()) }
    }

    pub fn status(&self, source: &ModelSource) -> Readiness {
        let mut status =
            Readiness { engine: "embedded".into(), model: None, error: None, note: None };
        let words_alone = |reason: String| Some(format!("search works on words alone, {reason}"));
        match self.supplier.get() {
            Ok(Supply::Ready(_)) => status.model = Some(source.to_string()),
            Ok(Supply::Unwanted) => {
                status.note = words_alone("because search.model is `none`".into())
            }
            Ok(Supply::Failed(problem, _)) => {
                status.note = words_alone(format!(
                    "because {source} could not be downloaded: {problem}. search.model may name a folder that holds it, or `none`"
                ));
            }
            Ok(_) => status.note = words_alone(format!("until {source} is downloaded")),
            Err(error) => status.error = Some(format!("{error:#}")),
        }
        status
    }

    /// With nothing `wanted`, every file is read anew.
    pub async fn answer(
        &self,
        job: &Job<'_>,
        repository: &Repository,
        wanted: Option<&Wanted<'_>>,
    ) -> Result<Answer> {
        let model = match self.supplier.get()? {
            Supply::Ready(model) => Some(model),
            _ => None,
        };
        let mut state = repository.state.lock().await;
        let is_forced = wanted.is_none() || !state.indexed.has_model(model.as_ref());
        if let Some(scan) = repository.scan_if_changed(&mut state, job, is_forced)? {
            state.indexed.update(job, &scan, model.clone(), wanted.is_none())?;
            state.scan = Some(scan.into());
        }
        let (snapshot, scan) =
            (state.indexed.snapshot.clone(), state.scan.clone().unwrap_or_default());
        drop(state);

        let (mut candidates, mut unfit) = (Vec::new(), snapshot.unread.clone());
        match wanted.filter(|_| snapshot.chunk_count > 0) {
            Some(wanted) => {
                let read = if wanted.is_sample { Question::sample } else { Question::asked };
                let question = read(wanted.text, &snapshot)?;
                let vector = model.map(|model| model.embed(&question.gist));
                let vector = vector.filter(|vector| vector.iter().any(|&component| component != 0));
                candidates = rank::rank(&snapshot, &question, vector.as_deref(), wanted)?;
            }
            None => unfit = snapshot.files.iter().filter_map(|file| file.skip()).collect(),
        }
        Ok(Answer { candidates, chunks: snapshot.chunk_count, unfit, scan })
    }
}
