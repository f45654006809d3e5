use wasmtime::component::Resource;

use crate::git::Repository;
use crate::runtime::Right;
use crate::runtime::sandbox::Sandbox;
use crate::syntax::{self, Project};
use crate::wit::syntax::{Dependencies, Dependents, Host, HostProject, ImporterSearch, Outline};

type Handle = Resource<Project>;
type Outcome<T> = wasmtime::Result<Result<T, String>>;

impl Sandbox {
    fn keep(&mut self, project: anyhow::Result<Project>) -> Outcome<Handle> {
        Ok(match project {
            Ok(project) => Ok(self.keep_large(project)?),
            Err(error) => Err(format!("{error:#}")),
        })
    }

    fn in_project<T>(
        &self,
        handle: &Handle,
        work: impl FnOnce(&Project) -> anyhow::Result<T>,
    ) -> Outcome<T> {
        Ok(work(self.handles.get(handle)?).map_err(|error| format!("{error:#}")))
    }
}

impl Host for Sandbox {
    async fn outline_of(&mut self, path: String, text: String) -> wasmtime::Result<Outline> {
        Ok(syntax::outline(&path, &text))
    }
}

impl HostProject for Sandbox {
    async fn open(&mut self, folder: String) -> Outcome<Handle> {
        let workspace = self.workspace(Right::Read).await.map_err(anyhow::Error::msg);
        self.keep(workspace.and_then(|workspace| Project::on_disk(workspace, &folder)))
    }

    async fn at(
        &mut self,
        repository: Resource<Repository>,
        revision: Option<String>,
    ) -> Outcome<Handle> {
        let snapshot = self.handles.get(&repository)?.snapshot(revision.as_deref());
        self.keep(snapshot.map(Project::in_git))
    }

    async fn sources(&mut self, handle: Handle) -> wasmtime::Result<Vec<String>> {
        Ok(self.handles.get(&handle)?.sources())
    }

    async fn read_text(&mut self, handle: Handle, path: String) -> Outcome<String> {
        self.in_project(&handle, |project| project.read_text(&path))
    }

    async fn imports(&mut self, handle: Handle, path: String) -> Outcome<Dependencies> {
        self.in_project(&handle, |project| project.imports(&path))
    }

    async fn importers(&mut self, handle: Handle, paths: Vec<String>) -> Outcome<Dependents> {
        let plain = |found: ImporterSearch| Dependents {
            edges: found.edges,
            unparsed: found.skipped.into_iter().map(|skipped| skipped.path).collect(),
        };
        Ok(self.find_importers(handle, paths).await?.map(plain))
    }

    async fn find_importers(
        &mut self,
        handle: Handle,
        paths: Vec<String>,
    ) -> Outcome<ImporterSearch> {
        self.in_project(&handle, |project| {
            let found = project.importers(&paths)?;
            Ok(ImporterSearch { edges: found.edges, skipped: crate::skip::to_wit(found.skipped) })
        })
    }

    async fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.drop_large(handle)
    }
}
