//! `toolpen:plugin/search`.

use std::path::Path;
use std::sync::Arc;

use super::wit::search as wit;
use super::{CallContext, WorkspaceAccess, convert};
use crate::base::activity::Activity;
use crate::base::home::Home;
use crate::base::home::marks::Mark;
use crate::base::paths;
use crate::base::skip::Skip;
use crate::capabilities::search::{
    self, Found, Hit, Passage, Readiness, Search, SearchCall, Seed, Summary,
};
use crate::capabilities::workspace::{self, MAX_PATH_BYTES, Roots, Workspace};
use crate::runtime::RightKind;
use crate::runtime::rights::{CallRights, Denial};

/// The WIT has an error only as its words.
type Result<T, E = String> = std::result::Result<T, E>;

pub struct State {
    search: Arc<Search>,
    access: Arc<WorkspaceAccess>,
    rights: Arc<CallRights>,
    activity: Arc<Activity>,
    home: Home,
    /// What the call's last query could not look at.
    last_skipped: Vec<Skip>,
}

/// Why a folder cannot be searched.
#[derive(Debug, thiserror::Error)]
enum Unsearchable {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Workspace(#[from] workspace::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(
        "{0}. Code search takes a folder inside the roots, or one that the user has shared with `toolpen \
         index --share PATH`"
    )]
    NotShared(Box<Self>),
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self {
            search: call.runtime.capabilities.search.clone(),
            access: call.access.clone(),
            rights: call.rights.clone(),
            activity: call.caller.activity.clone(),
            home: call.runtime.config.home.clone(),
            last_skipped: Vec::new(),
        }
    }

    /// A workspace whose one root is that folder, which lies in the roots or has been shared.
    async fn open(&self, path: &str) -> Result<Workspace, Unsearchable> {
        self.rights.check(RightKind::Search)?;
        let not_in_roots = match self.access.workspace(RightKind::Search).await {
            Ok(own) => match own.narrowed(path) {
                Ok(repository) => return Ok(repository),
                Err(error) => self.noted(error).into(),
            },
            Err(denial) => denial.into(),
        };
        // Globs name places in the roots, so a plugin that has some gets no shared folder.
        if self.rights.has_read_globs() {
            return Err(not_in_roots);
        }
        self.open_shared(path)?.ok_or(Unsearchable::NotShared(Box::new(not_in_roots)))
    }

    /// None unless the folder, or one above it, has been shared.
    fn open_shared(&self, path: &str) -> Result<Option<Workspace>, Unsearchable> {
        if !Path::new(path).is_absolute() || path.len() > MAX_PATH_BYTES {
            return Ok(None);
        }
        let folder = paths::real(Path::new(path));
        let Some(shared) = folder.ancestors().find(|top| Mark::Shared.is_on(&self.home, top))
        else {
            return Ok(None);
        };
        let workspace = self.access.workspace_in(Arc::new(Roots::of_folders([shared])?));
        Ok(Some(workspace.narrowed(&folder.to_string_lossy())?))
    }

    async fn call_for(&self, repository: &str) -> Result<SearchCall<'_>, Unsearchable> {
        let workspace = self.open(repository).await?;
        let mut untrusted = self.access.untrusted_folders().await;
        untrusted.extend(workspace.roots().untrusted());
        let own = self.access.workspace(RightKind::Search).await.ok();
        let visible = own.filter(Workspace::has_read_globs);
        Ok(SearchCall { workspace, untrusted, activity: &self.activity, visible })
    }

    /// Puts the error on the record if a wider right would lift it.
    fn noted(&self, error: workspace::Error) -> workspace::Error {
        if error.is_beyond_rights() {
            self.rights.note_grantable(&error);
        }
        error
    }

    /// The WIT's record has no place for what was skipped, so that is kept until it is asked for.
    fn split_off_skipped(&mut self, Found { hits, chunks, note, skipped }: Found) -> wit::Found {
        self.last_skipped = skipped;
        wit::Found { hits: convert::each(hits), chunks, note }
    }
}

impl wit::Host for State {
    async fn locate(&mut self, path: String) -> Result<String> {
        Ok(self.open(&path).await?.roots().first().path.to_string_lossy().into())
    }

    async fn index(&mut self, repository: String) -> Result<wit::Summary> {
        let call = self.call_for(&repository).await?;
        let Summary { chunks, skipped, note } = self.search.index(&call).await?;
        Ok(wit::Summary { chunks, skipped: convert::skipped(skipped), note })
    }

    async fn query(&mut self, repository: String, text: String, limit: u32) -> Result<wit::Found> {
        let call = self.call_for(&repository).await?;
        let found = self.search.query(&call, &text, limit).await?;
        Ok(self.split_off_skipped(found))
    }

    async fn related(
        &mut self,
        repository: String,
        seed: wit::Seed,
        limit: u32,
    ) -> Result<wit::Found> {
        let call = self.call_for(&repository).await?;
        // The repository's workspace covers all of its files, and the plugin's own may not.
        if let (wit::Seed::Passage(passage), Some(visible)) = (&seed, &call.visible) {
            let path = Path::new(&repository).join(&passage.path);
            visible.stat(&path.to_string_lossy()).map_err(|error| self.noted(error).to_string())?;
        }
        let found = self.search.related(&call, &seed.into(), limit).await?;
        Ok(self.split_off_skipped(found))
    }

    async fn last_skipped(&mut self) -> Vec<wit::Skipped> {
        convert::skipped(self.last_skipped.clone())
    }

    async fn status(&mut self) -> Result<wit::Readiness> {
        self.rights.check(RightKind::Search).map_err(|denial| denial.to_string())?;
        let untrusted = self.access.untrusted_folders().await;
        Ok(self.search.status(&untrusted, &self.activity).await.into())
    }
}

convert_record!(Hit => wit::Hit { path, start_line, end_line, content, score });
convert_record!(wit::Passage => Passage { path, start_line, end_line });
convert_record!(Readiness => wit::Readiness { engine, model, error, note });

impl From<wit::Seed> for Seed {
    fn from(seed: wit::Seed) -> Self {
        match seed {
            wit::Seed::Text(text) => Self::Text(text),
            wit::Seed::Passage(passage) => Self::Passage(passage.into()),
        }
    }
}

impl From<search::Error> for String {
    fn from(error: search::Error) -> Self {
        error.to_string()
    }
}

impl From<Unsearchable> for String {
    fn from(error: Unsearchable) -> Self {
        error.to_string()
    }
}
