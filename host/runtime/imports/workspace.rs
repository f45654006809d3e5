use std::sync::Arc;

use crate::runtime::Right::{self, Read, Write};
use crate::runtime::sandbox::Sandbox;
use crate::wit::provider::Effect;
use crate::wit::workspace::{
    Entry, Error, Hits, Listing, Location, Page, PageRange, Query, RawFile, Root, TextFile,
};
use crate::wit::workspace_write::{Expected, Written};
use crate::wit::{workspace, workspace_write};
use crate::workspace::{Journal, Reach, Roots, WalkOptions, Workspace};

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
        self.find_roots().await.map(|roots| roots.untrusted()).unwrap_or_default()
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
        work: impl FnOnce(Workspace, &mut Journal) -> Result<T, Error>,
        changed: fn(&T) -> Vec<&Location>,
    ) -> Outcome<T> {
        let mut journal = self.journal.take().unwrap_or_else(|| self.new_journal());
        let outcome = self.in_workspace(Write, |workspace| work(workspace, &mut journal)).await?;
        self.journal = Some(journal);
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

    fn new_journal(&self) -> Journal {
        let may_destroy = self.gate.rights.effect == Effect::Destroys;
        let tool = &self.gate.audit.entry().tool;
        Journal::new(self.runtime.config.clone(), self.runtime.guard(), tool, may_destroy)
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

    async fn read_lines(&mut self, path: String, encoding: Option<String>) -> Outcome<TextFile> {
        self.in_workspace(Read, |workspace| workspace.read_lines(&path, encoding.as_deref())).await
    }

    async fn read_page(
        &mut self,
        path: String,
        encoding: Option<String>,
        range: PageRange,
    ) -> Outcome<Page> {
        self.in_workspace(Read, |workspace| workspace.read_page(&path, encoding.as_deref(), range))
            .await
    }

    async fn link_count(&mut self, path: String) -> Outcome<u64> {
        self.in_workspace(Read, |workspace| workspace.link_count(&path)).await
    }

    async fn is_secrets_file(&mut self, path: String) -> wasmtime::Result<bool> {
        Ok(self.runtime.guard().secrets.has_name(path.as_ref()))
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
        let options =
            WalkOptions { globs: &globs, takes_ignored: include_ignored, ..WalkOptions::default() };
        self.in_workspace(Read, |workspace| Ok(workspace.walk(&folder, options)?.into())).await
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
            |workspace, journal| workspace.write(journal, &path, &bytes, &expected),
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
            |workspace, journal| workspace.write_text(journal, &path, &text, &expected),
            |written| vec![&written.location],
        )
        .await
    }

    async fn write_lines(
        &mut self,
        path: String,
        text: String,
        encoding: Option<String>,
        sha256: String,
    ) -> Outcome<Written> {
        self.change_workspace(
            |workspace, journal| {
                workspace.write_lines(journal, &path, &text, encoding.as_deref(), sha256)
            },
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
            |workspace, journal| workspace.move_file(journal, &path, &destination, overwrite),
            |(from, to)| vec![from, to],
        )
        .await
    }

    async fn delete(&mut self, path: String) -> Outcome<Location> {
        self.change_workspace(
            |workspace, journal| workspace.delete(journal, &path),
            |deleted| vec![deleted],
        )
        .await
    }
}
