//! Finds the configured model on disk, or fetches it from the hub without holding up a search.
#![expect(clippy::disallowed_methods, reason = "this module owns the cache of models")]

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::sync::watch;

use super::model::{FILES, Model};
use crate::base::home::{self, Home};
use crate::base::threads::Unpoisoned;
use crate::capabilities::search::ModelSource;

const HUB: &str = "https://huggingface.co";
const RETRY_AFTER: Duration = Duration::from_secs(600);
const MAX_FILE_BYTES: u64 = 2 << 30;

#[derive(Clone)]
pub enum ModelState {
    NotLoaded,
    Disabled,
    Downloading,
    Failed(String, Instant),
    Ready(Arc<Model>),
}

pub struct ModelLoader {
    home: Home,
    source: ModelSource,
    state: watch::Sender<ModelState>,
    loading: std::sync::Mutex<()>,
}

impl ModelLoader {
    pub fn new(home: Home, source: ModelSource) -> Self {
        Self {
            home,
            source,
            state: watch::Sender::new(ModelState::NotLoaded),
            loading: Default::default(),
        }
    }

    /// Loads a model that is on disk, and starts to download one that is not.
    /// A folder that the user named and that does not load is an error.
    pub fn get(&self) -> Result<ModelState> {
        let _turn = self.loading.locked();
        let state = self.state.borrow().clone();
        match state {
            ModelState::NotLoaded => {}
            ModelState::Failed(_, when) if when.elapsed() > RETRY_AFTER => {}
            settled => return Ok(settled),
        }
        let model = match &self.source {
            ModelSource::None => None,
            ModelSource::Folder(folder) => Some(Model::load(folder).context("search.model")?),
            ModelSource::Hub(name) => {
                let mut folders =
                    [Some(own_folder(&self.home, name)), in_hub_cache(name)].into_iter();
                let Some(model) = folders.find_map(|folder| Model::load(&folder?).ok()) else {
                    self.start_download(name.clone());
                    return Ok(ModelState::Downloading);
                };
                Some(model)
            }
        };
        self.state.send_replace(
            model.map_or(ModelState::Disabled, |model| ModelState::Ready(model.into())),
        );
        Ok(self.state.borrow().clone())
    }

    pub fn source(&self) -> &ModelSource {
        &self.source
    }

    pub fn lacks_model(&self) -> bool {
        matches!(*self.state.borrow(), ModelState::Downloading | ModelState::Failed(..))
    }

    pub async fn wait_for_download(&self) {
        let mut state = self.state.subscribe();
        drop(state.wait_for(|state| !matches!(state, ModelState::Downloading)).await);
    }

    fn start_download(&self, name: String) {
        self.state.send_replace(ModelState::Downloading);
        let home = self.home.clone();
        let state = self.state.clone();
        tokio::task::spawn_blocking(move || {
            let outcome = tokio::runtime::Handle::current().block_on(download(&home, &name));
            state.send_replace(match outcome {
                Ok(model) => ModelState::Ready(model.into()),
                Err(error) => ModelState::Failed(format!("{error:#}"), Instant::now()),
            });
        });
    }
}

fn own_folder(home: &Home, name: &str) -> PathBuf {
    home.cache.join("models").join(name.replace('/', "--"))
}

/// Where Python's hub client, and so Semble, would have put it.
fn in_hub_cache(name: &str) -> Option<PathBuf> {
    let variable =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = || Some(etcetera::home_dir().ok()?.join(".cache/huggingface"));
    let cache = variable("HF_HUB_CACHE")
        .or_else(|| Some(variable("HF_HOME").or_else(usual)?.join("hub")))?;
    let model = cache.join(format!("models--{}", name.replace('/', "--")));
    let revision = String::from_utf8(home::read(&model.join("refs/main")).ok()??).ok()?;
    Some(model.join("snapshots").join(revision.trim()))
}

/// The folder appears only once its model has loaded.
async fn download(home: &Home, name: &str) -> Result<Model> {
    let folder = own_folder(home, name);
    let _turn = home.lock("model-download")?;
    if let Ok(model) = Model::load(&folder) {
        return Ok(model);
    }
    let is_offline =
        std::env::var("HF_HUB_OFFLINE").is_ok_and(|value| !matches!(&*value, "" | "0"));
    ensure!(!is_offline, "HF_HUB_OFFLINE is set");
    let hub = std::env::var("HF_ENDPOINT").unwrap_or(HUB.into());
    let partial = folder.with_added_extension("partial");
    fs::create_dir_all(&partial)?;
    for file in FILES {
        let url = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
        let mut file = fs::File::create(partial.join(file))?;
        crate::base::http::download(&url.parse()?, MAX_FILE_BYTES, &mut file).await?;
        file.sync_data()?;
    }
    let model = Model::load(&partial)?;
    home::remove_folder(&folder)?;
    fs::rename(&partial, &folder)?;
    Ok(model)
}
