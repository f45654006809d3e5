//! The engine that needs nothing installed: BM25 on tantivy's postings, static embeddings, and
//! rules about names and paths.

mod chunks;
mod directory;
mod evidence;
mod model;
mod model_loader;
mod question;
mod rank;
mod roles;
mod snapshot;
mod stored;
mod terms;
mod top_k;
mod update;
mod vectors;
mod words;

use anyhow::Result;

use self::model_loader::{ModelLoader, ModelState};
use self::question::Question;
pub use self::update::Indexed;
use super::repository::Repository;
use super::{Answer, ModelSource, Query, Readiness, SearchCall};
use crate::base::home::Home;

pub struct Embedded {
    pub model_loader: ModelLoader,
}

impl Embedded {
    pub fn new(home: &Home, source: &ModelSource) -> Self {
        Self { model_loader: ModelLoader::new(home.clone(), source.clone()) }
    }

    pub fn status(&self) -> Readiness {
        let source = self.model_loader.source();
        let mut status = Readiness { engine: "embedded", model: None, error: None, note: None };
        let words_alone = |reason: String| Some(format!("search works on words alone, {reason}"));
        match self.model_loader.get() {
            Ok(ModelState::Ready(_)) => status.model = Some(source.to_string()),
            Ok(ModelState::Disabled) => {
                status.note = words_alone("because search.model is `none`".into())
            }
            Ok(ModelState::Failed(problem, _)) => {
                status.note = words_alone(format!(
                    "because {source} could not be downloaded: {problem}. search.model may name a folder that holds it, or `none`"
                ));
            }
            Ok(_) => status.note = words_alone(format!("until {source} is downloaded")),
            Err(error) => status.error = Some(format!("{error:#}")),
        }
        status
    }

    /// With no `query`, every file is read anew.
    pub async fn answer(
        &self,
        call: &SearchCall<'_>,
        repository: &Repository,
        query: Option<&Query<'_>>,
    ) -> Result<Answer> {
        let model = match self.model_loader.get()? {
            ModelState::Ready(model) => Some(model),
            _ => None,
        };
        let mut state = repository.state.lock().await;
        let is_forced = query.is_none() || !state.indexed.has_model(model.as_ref());
        if let Some(scan) = state.scan_if_changed(call, is_forced)? {
            state.indexed.update(call, &scan, model.clone(), query.is_none())?;
            state.scan = Some(scan.into());
        }
        let snapshot = state.indexed.snapshot.clone();
        let scan = state.scan.clone().unwrap_or_default();
        drop(state);

        let mut candidates = Vec::new();
        let mut unfit = snapshot.unread.clone();
        match query {
            Some(query) if snapshot.chunk_count > 0 => {
                let read = if query.is_sample { Question::sample } else { Question::asked };
                let question = read(query.text, &snapshot)?;
                let vector = model.map(|model| model.embed(&question.embedded_text));
                let vector = vector.filter(|vector| vector.iter().any(|&component| component != 0));
                candidates = rank::rank(&snapshot, &question, vector.as_deref(), query)?;
            }
            _ => unfit = snapshot.files.iter().filter_map(|file| file.skip()).collect(),
        }
        Ok(Answer { candidates, chunks: snapshot.chunk_count, unfit, scan })
    }
}
