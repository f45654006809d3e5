use wasmtime::component::Resource;

use crate::git::{self, Repository};
use crate::marks::{Mark, TRUST_WARNING};
use crate::runtime::Right;
use crate::runtime::sandbox::Sandbox;
use crate::wit::git::{Changes, CommitInfo, Error, Host, HostRepository, Remote, Scope};
use crate::wit::git_commit;

type Handle = Resource<Repository>;
type Outcome<T> = wasmtime::Result<Result<T, Error>>;

impl Sandbox {
    fn in_repository<T>(
        &self,
        handle: &Handle,
        work: impl FnOnce(&Repository) -> anyhow::Result<T>,
    ) -> Outcome<T> {
        Ok(work(self.handles.get(handle)?)
            .map_err(|error| Error::Failed(self.gate.noting(format!("{error:#}")))))
    }
}

impl Host for Sandbox {}

impl HostRepository for Sandbox {
    async fn open(&mut self, folder: Option<String>) -> Outcome<Handle> {
        let workspace = self.workspace(Right::Git).await.map_err(Error::Denied);
        match workspace
            .and_then(|workspace| Repository::open(workspace, &folder.unwrap_or_default()))
        {
            Ok(mut repository) => {
                repository.diffs_secrets =
                    self.gate.rights.check(&Right::ScanSecrets.into()).is_ok();
                Ok(Ok(self.keep_large(repository)?))
            }
            Err(error) => Ok(Err(error)),
        }
    }

    async fn folder(&mut self, handle: Handle) -> wasmtime::Result<String> {
        Ok(self.handles.get(&handle)?.folder().to_string_lossy().into())
    }

    async fn branch(&mut self, handle: Handle) -> wasmtime::Result<Option<String>> {
        Ok(self.handles.get(&handle)?.branch())
    }

    async fn head(&mut self, handle: Handle) -> Outcome<Option<String>> {
        self.in_repository(&handle, |repository| Ok(repository.head()?.map(|id| id.to_string())))
    }

    async fn diff(&mut self, handle: Handle, scope: Scope) -> Outcome<Changes> {
        self.in_repository(&handle, |repository| repository.diff(&scope))
    }

    async fn read_text(
        &mut self,
        handle: Handle,
        revision: String,
        path: String,
    ) -> Outcome<Option<String>> {
        self.in_repository(&handle, |repository| repository.read_text(&revision, &path))
    }

    async fn list_folder(
        &mut self,
        handle: Handle,
        revision: String,
        path: String,
    ) -> Outcome<Vec<String>> {
        self.in_repository(&handle, |repository| repository.list_folder(&revision, &path))
    }

    async fn log(
        &mut self,
        handle: Handle,
        revision: String,
        count: u32,
    ) -> Outcome<Vec<CommitInfo>> {
        self.in_repository(&handle, |repository| repository.log(&revision, count))
    }

    async fn remotes(&mut self, handle: Handle) -> wasmtime::Result<Vec<Remote>> {
        Ok(self.handles.get(&handle)?.remotes())
    }

    async fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.drop_large(handle)
    }
}

impl git_commit::Host for Sandbox {
    async fn set_draft(&mut self, handle: Handle, message: String) -> Outcome<()> {
        if let Err(refusal) = self.check(Right::Commit) {
            return Ok(Err(Error::Denied(refusal)));
        }
        self.in_repository(&handle, |repository| {
            repository.set_draft(&git::tidy_message(&message)?)
        })
    }

    async fn commit(&mut self, handle: Handle, message: String) -> Outcome<String> {
        let (may_commit, may_run_hooks) =
            (self.check(Right::Commit), self.gate.rights.check(&Right::Hooks.into()));
        let (home, caller) = (&self.runtime.config.home, &self.caller);
        let repository = self.handles.get_mut(&handle)?;
        let commit = async move {
            may_commit.map_err(Error::Denied)?;
            let message = git::tidy_message(&message)?;
            let hooks = repository.commit_hooks().join(", ");
            if hooks.is_empty() {
                return Ok(repository.commit_staged(&message)?);
            }
            may_run_hooks.map_err(Error::Denied)?;
            let work_tree = repository.work_tree().to_owned();
            let problem = format!("{} has commit hooks: {hooks}", work_tree.display());
            let question = format!("{problem}.\n{}\nRun them for this commit?", TRUST_WARNING);
            if !Mark::Trusted.is_on(home, &work_tree) && !caller.consent(question).await {
                return Err(Error::Denied(format!(
                    "nothing was committed, because {problem}. toolpen neither runs nor skips them until \
                     the user runs `toolpen trust` in that folder"
                )));
            }
            Ok(caller.activity.wait_for(git::commit_with_hooks(repository, &message)).await?)
        };
        let outcome = commit.await.map(|id| id.to_string());
        if let Ok(id) = &outcome {
            self.gate.audit.entry().written.add(&format!("commit {id}"));
        }
        Ok(outcome)
    }
}
