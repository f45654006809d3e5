use std::sync::Arc;

use crate::runtime::Right::{self, ReadWorkspace, WriteWorkspace};
use crate::runtime::sandbox::Sandbox;
use crate::wit::workspace::{
    Entry, Error, Hits, Listing, Location, Query, RawFile, Root, TextFile,
};
use crate::wit::workspace_write::{Expected, Written};
use crate::wit::{workspace, workspace_write};
use crate::workspace::{Roots, Workspace};

type Outcome<T> = wasmtime::Result<Result<T, Error>>;

impl Sandbox {
    pub(super) async fn workspace(&mut self, right: Right) -> Result<Workspace, String> {
        self.check(right)?;
        let roots = match &self.roots {
            Some(roots) => roots,
            None => self.roots.insert(self.caller.roots().await),
        };
        roots.clone().map(|roots| self.workspace_in(roots))
    }

    pub(super) fn workspace_in(&self, roots: Arc<Roots>) -> Workspace {
        Workspace {
            roots,
            guard: self.runtime.guard(),
            config: self.runtime.config.clone(),
            cancelled: self.caller.cancelled.clone(),
        }
    }

    async fn change_workspace<T>(
        &mut self,
        work: impl FnOnce(Workspace) -> Result<T, Error>,
    ) -> Outcome<T> {
        let outcome = self.in_workspace(WriteWorkspace, work).await;
        self.runtime.search.note_write();
        outcome
    }

    async fn in_workspace<T>(
        &mut self,
        right: Right,
        work: impl FnOnce(Workspace) -> Result<T, Error>,
    ) -> Outcome<T> {
        Ok(self.workspace(right).await.map_err(Error::Denied).and_then(work))
    }
}

impl workspace::Host for Sandbox {
    async fn roots(&mut self) -> Outcome<Vec<Root>> {
        self.in_workspace(ReadWorkspace, |workspace| {
            let roots = workspace.roots.as_slice().iter();
            Ok(roots
                .map(|root| Root {
                    name: root.name.clone(),
                    path: root.path.to_string_lossy().into(),
                })
                .collect())
        })
        .await
    }

    async fn stat(&mut self, path: String) -> Outcome<Entry> {
        self.in_workspace(ReadWorkspace, |workspace| workspace.stat(&path)).await
    }

    async fn read(&mut self, path: String) -> Outcome<RawFile> {
        self.in_workspace(ReadWorkspace, |workspace| workspace.read(&path)).await
    }

    async fn read_text(&mut self, path: String) -> Outcome<TextFile> {
        self.in_workspace(ReadWorkspace, |workspace| workspace.read_text(&path)).await
    }

    async fn grep(&mut self, query: Query) -> Outcome<Hits> {
        self.in_workspace(ReadWorkspace, |workspace| workspace.grep(&query)).await
    }

    async fn walk(
        &mut self,
        folder: String,
        globs: Vec<String>,
        include_ignored: bool,
    ) -> Outcome<Listing> {
        self.in_workspace(ReadWorkspace, |workspace| {
            workspace.walk(&folder, &globs, include_ignored)
        })
        .await
    }
}

impl workspace_write::Host for Sandbox {
    async fn write(
        &mut self,
        path: String,
        bytes: Vec<u8>,
        expected: Expected,
    ) -> Outcome<Written> {
        self.change_workspace(|workspace| workspace.write(&path, &bytes, &expected)).await
    }

    async fn write_text(
        &mut self,
        path: String,
        text: String,
        expected: Expected,
    ) -> Outcome<Written> {
        self.change_workspace(|workspace| workspace.write_text(&path, &text, &expected)).await
    }

    async fn move_(
        &mut self,
        path: String,
        destination: String,
        overwrite: bool,
    ) -> Outcome<(Location, Location)> {
        self.change_workspace(|workspace| workspace.move_file(&path, &destination, overwrite)).await
    }

    async fn delete(&mut self, path: String) -> Outcome<Location> {
        self.change_workspace(|workspace| workspace.delete(&path)).await
    }
}
