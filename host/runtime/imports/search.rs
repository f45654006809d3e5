use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use crate::marks::Mark;
use crate::runtime::Right;
use crate::runtime::sandbox::Sandbox;
use crate::search::{Job, Search};
use crate::skip::{self, Skip};
use crate::wit::search::{Found, Host, Readiness, Seed, Summary};
use crate::wit::workspace::{Error, Skipped};
use crate::workspace::{LONGEST_PATH, Roots, Workspace};

type Outcome<T> = wasmtime::Result<Result<T, String>>;

impl Sandbox {
    /// A workspace whose one root is the repository.
    async fn repository(&mut self, path: &str) -> Result<Workspace> {
        self.check(Right::Search).map_err(anyhow::Error::msg)?;
        let workspace = self.workspace(Right::Search).await.map_err(anyhow::Error::msg);
        let in_roots =
            workspace.and_then(|workspace| workspace.narrowed(path).map_err(Error::plain));
        if self.gate.rights.globs(Right::Read).is_ok_and(|globs| globs.is_some()) {
            return in_roots;
        }
        in_roots.or_else(|refusal| {
            let not_shared = || {
                anyhow!(
                    "{refusal}. index_codebase and the searches take a folder inside the roots, \
                     or one that the user has shared with `toolpen index --share PATH`"
                )
            };
            if !Path::new(path).is_absolute() || path.len() > LONGEST_PATH {
                return Err(not_shared());
            }
            let (folder, home) = (crate::repo::real(Path::new(path)), &self.runtime.config.home);
            let shared = folder
                .ancestors()
                .find(|top| Mark::Shared.is_on(home, top))
                .ok_or_else(not_shared)?;
            let workspace = self.workspace_in(Arc::new(Roots::of_folders([shared])?));
            workspace.narrowed(&folder.to_string_lossy()).map_err(Error::plain)
        })
    }

    fn note_skipped(&mut self, (found, skipped): (Found, Vec<Skip>)) -> Found {
        self.search_skipped = skipped;
        found
    }

    async fn searching<T>(
        &mut self,
        path: &str,
        work: impl AsyncFnOnce(&Search, &Job) -> Result<T>,
    ) -> Outcome<T> {
        let outcome = async {
            let workspace = self.repository(path).await?;
            let mut untrusted = self.untrusted_folders().await;
            untrusted.push(workspace.roots.as_slice()[0].anchor.clone());
            // One index serves every plugin, so it covers all files, and globs apply to its answers.
            let top = &workspace.roots.as_slice()[0].path;
            let view =
                self.workspace(Right::Search).await.ok().filter(|view| view.reach.read.is_some());
            let may_see =
                |path: &str| view.as_ref().is_none_or(|view| view.reaches(&top.join(path), false));
            let job = Job {
                workspace: workspace.clone(),
                untrusted,
                caller: &self.caller,
                may_see: &may_see,
            };
            work(&self.runtime.search, &job).await
        };
        Ok(outcome.await.map_err(|error| self.gate.noting(format!("{error:#}"))))
    }
}

impl Host for Sandbox {
    async fn locate(&mut self, path: String) -> Outcome<String> {
        let folder =
            |workspace: Workspace| workspace.roots.as_slice()[0].path.to_string_lossy().into();
        Ok(self.repository(&path).await.map(folder).map_err(|error| format!("{error:#}")))
    }

    async fn index(&mut self, repository: String) -> Outcome<Summary> {
        self.searching(&repository, async move |search, job| search.index(job).await).await
    }

    async fn query(&mut self, repository: String, text: String, most: u32) -> Outcome<Found> {
        let query = async move |search: &Search, job: &Job| search.query(job, &text, most).await;
        let outcome = self.searching(&repository, query).await?;
        Ok(outcome.map(|answer| self.note_skipped(answer)))
    }

    async fn related(&mut self, repository: String, seed: Seed, most: u32) -> Outcome<Found> {
        if let (Seed::Passage(passage), Ok(view)) = (&seed, self.workspace(Right::Search).await)
            && view.reach.read.is_some()
            && let Err(refusal) =
                view.stat(&Path::new(&repository).join(&passage.path).to_string_lossy())
        {
            return Ok(Err(self.gate.noting(refusal.into_message())));
        }
        let related =
            async move |search: &Search, job: &Job| search.related(job, &seed, most).await;
        let outcome = self.searching(&repository, related).await?;
        Ok(outcome.map(|answer| self.note_skipped(answer)))
    }

    async fn last_skipped(&mut self) -> wasmtime::Result<Vec<Skipped>> {
        Ok(skip::to_wit(self.search_skipped.clone()))
    }

    async fn status(&mut self) -> Outcome<Readiness> {
        if let Err(refusal) = self.check(Right::Search) {
            return Ok(Err(refusal));
        }
        let (untrusted, runtime) = (self.untrusted_folders().await, &self.runtime);
        Ok(Ok(runtime.search.status(&runtime.config, &untrusted, &self.caller).await))
    }
}
