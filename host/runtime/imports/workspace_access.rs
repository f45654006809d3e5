//! A call's way to its workspace, for every interface that reaches files.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::OnceCell;

use crate::capabilities::workspace::{Policy, RightGlobs, Roots, Workspace};
use crate::runtime::rights::{CallRights, Denial};
use crate::runtime::{Caller, FoundRoots, RightKind};

pub struct WorkspaceAccess {
    pub policy: Arc<Policy>,
    rights: Arc<CallRights>,
    caller: Caller,
    /// Asked for on first use, and then fixed for the whole call.
    roots: OnceCell<FoundRoots>,
    /// Its globs are compiled on first use.
    right_globs: OnceCell<Arc<RightGlobs>>,
}

impl WorkspaceAccess {
    pub fn new(
        policy: Arc<Policy>,
        rights: Arc<CallRights>,
        caller: Caller,
        roots: Option<FoundRoots>,
    ) -> Self {
        Self {
            policy,
            rights,
            caller,
            roots: OnceCell::new_with(roots),
            right_globs: OnceCell::new(),
        }
    }

    /// The call's roots, narrowed by its globs, if it has that right.
    pub async fn workspace(&self, right: RightKind) -> Result<Workspace, Denial> {
        self.rights.check(right)?;
        let roots = self.roots().await?;
        let compile = async || self.rights.right_globs().map(Arc::new);
        let right_globs = self.right_globs.get_or_try_init(compile).await?;
        Ok(self.workspace_in(roots).with_rights(right_globs.clone()))
    }

    /// For other roots than the call's. The caller has checked that it may use them.
    pub fn workspace_in(&self, roots: Arc<Roots>) -> Workspace {
        Workspace::new(self.policy.clone(), roots, self.caller.cancelled.clone())
    }

    /// No program in them is run.
    pub async fn untrusted_folders(&self) -> Vec<PathBuf> {
        self.roots().await.map(|roots| roots.untrusted()).unwrap_or_default()
    }

    async fn roots(&self) -> FoundRoots {
        self.roots.get_or_init(|| self.caller.roots()).await.clone()
    }
}
