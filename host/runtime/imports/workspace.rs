use std::sync::Arc;

use crate::runtime::Right::{self, Read, Write};
use crate::runtime::sandbox::Sandbox;
use crate::wit::workspace::{
    Entry, Error, Hits, Listing, Location, Query, RawFile, Root, TextFile,
};
use crate::wit::workspace_write::{Expected, Written};
use crate::wit::{workspace, workspace_write};
use crate::workspace::{Reach, Roots, Workspace};

type Outcome<T> = wasmtime::Result<Result<T, Error>>;

impl Sandbox {
    pub(super) async fn workspace(&mut self, right: Right) -> Result<Workspace, String> {
        self.check(right)?;
        let roots = self.find_roots().await?;
        let reach = match &self.reach {
            Some(reach) => reach,
            None => {
                let rights = &self.gate.rights;
                self.reach.insert(Arc::new(Reach {
                    read: rights.globs(Read)?,
                    write: rights.globs(Write)?,
                }))
            }
        };
        Ok(Workspace { reach: reach.clone(), ..self.workspace_in(roots) })
    }

    async fn find_roots(&mut self) -> Result<Arc<Roots>, String> {
        match &self.roots {
            Some(roots) => roots.clone(),
            None => self.roots.insert(self.caller.roots().await).clone(),
        }
    }

    /// No program in them is run.
    pub(super) async fn untrusted_folders(&mut self) -> Vec<std::path::PathBuf> {
        let roots = self.find_roots().await;
        roots.iter().flat_map(|roots| roots.as_slice()).map(|root| root.anchor.clone()).collect()
    }

    pub(super) fn workspace_in(&self, roots: Arc<Roots>) -> Workspace {
        Workspace {
            roots,
            reach: Arc::default(),
            guard: self.runtime.guard(),
            config: self.runtime.config.clone(),
            cancelled: self.caller.cancelled.clone(),
        }
    }

    async fn change_workspace<T>(
        &mut self,
        work: impl FnOnce(Workspace) -> Result<T, Error>,
        changed: fn(&T) -> Vec<&Location>,
    ) -> Outcome<T> {
        let outcome = self.in_workspace(Write, work).await?;
        for location in outcome.iter().flat_map(changed) {
            let root = self
                .roots
                .iter()
                .flatten()
                .map(|roots| &roots.as_slice()[location.root as usize].path)
                .next();
            let path = root.expect("a change was made in a root").join(&location.relative);
            self.gate.audit.entry().written.add(&path.to_string_lossy());
            self.runtime.search.note_write(&path);
        }
        Ok(outcome)
    }

    async fn in_workspace<T>(
        &mut self,
        right: Right,
        work: impl FnOnce(Workspace) -> Result<T, Error>,
    ) -> Outcome<T> {
        let outcome = self.workspace(right).await.map_err(Error::Denied).and_then(work);
        if let Err(Error::Denied(refusal)) = &outcome {
            self.gate.audit.entry().refused.add(refusal);
        }
        Ok(outcome)
    }
}

impl workspace::Host for Sandbox {
    async fn roots(&mut self) -> Outcome<Vec<Root>> {
        self.in_workspace(Read, |workspace| {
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
        self.in_workspace(Read, |workspace| workspace.stat(&path)).await
    }

    async fn read(&mut self, path: String) -> Outcome<RawFile> {
        self.in_workspace(Read, |workspace| workspace.read(&path)).await
    }

    async fn read_text(&mut self, path: String) -> Outcome<TextFile> {
        self.in_workspace(Read, |workspace| workspace.read_text(&path)).await
    }

    async fn grep(&mut self, query: Query) -> Outcome<Hits> {
        self.in_workspace(Read, |workspace| workspace.grep(&query)).await
    }

    async fn walk(
        &mut self,
        folder: String,
        globs: Vec<String>,
        include_ignored: bool,
    ) -> Outcome<Listing> {
        self.in_workspace(Read, |workspace| workspace.walk(&folder, &globs, include_ignored)).await
    }
}

impl workspace_write::Host for Sandbox {
    async fn write(
        &mut self,
        path: String,
        bytes: Vec<u8>,
        expected: Expected,
    ) -> Outcome<Written> {
        self.change_workspace(
            |workspace| workspace.write(&path, &bytes, &expected),
            |written| vec![&written.location],
        )
        .await
    }

    async fn write_text(
        &mut self,
        path: String,
        text: String,
        expected: Expected,
    ) -> Outcome<Written> {
        self.change_workspace(
            |workspace| workspace.write_text(&path, &text, &expected),
            |written| vec![&written.location],
        )
        .await
    }

    async fn move_(
        &mut self,
        path: String,
        destination: String,
        overwrite: bool,
    ) -> Outcome<(Location, Location)> {
        self.change_workspace(
            |workspace| workspace.move_file(&path, &destination, overwrite),
            |(from, to)| vec![from, to],
        )
        .await
    }

    async fn delete(&mut self, path: String) -> Outcome<Location> {
        self.change_workspace(|workspace| workspace.delete(&path), |deleted| vec![deleted]).await
    }
}
