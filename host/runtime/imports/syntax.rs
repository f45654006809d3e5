//! `toolpen:plugin/syntax`, on the code capability.

use std::fmt::Display;
use std::sync::Arc;

use wasmtime::component::Resource;

use super::wit::syntax as wit;
use super::{CallContext, View, WorkspaceAccess, convert};
use crate::capabilities::code::{
    self, Binding, Definition, Dependencies, Dependency, Edge, Importers, Outline, Project,
};
use crate::capabilities::git::Repository;
use crate::runtime::RightKind;

type Handle = Resource<Project>;

/// The outer error stops the plugin. The WIT has the inner one only as its words, for which the
/// bindings can do no converting.
type Outcome<T> = wasmtime::Result<Result<T, String>>;

pub struct State {
    access: Arc<WorkspaceAccess>,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self { access: call.access.clone() }
    }
}

impl View<'_, State> {
    fn push(&mut self, project: Result<Project, impl Display>) -> Outcome<Handle> {
        match project {
            Ok(project) => Ok(Ok(self.handles.push_large(project)?)),
            Err(error) => Ok(Err(error.to_string())),
        }
    }
}

impl wit::Host for View<'_, State> {
    async fn outline_of(&mut self, path: String, text: String) -> wasmtime::Result<wit::Outline> {
        Ok(code::outline(&path, &text).into())
    }

    async fn error_lines(
        &mut self,
        path: String,
        text: String,
    ) -> wasmtime::Result<Option<Vec<u32>>> {
        Ok(code::error_lines(&path, &text))
    }
}

impl wit::HostProject for View<'_, State> {
    async fn open(&mut self, folder: String) -> Outcome<Handle> {
        match self.state.access.workspace(RightKind::Read).await {
            Ok(workspace) => self.push(Project::on_disk(workspace, &folder)),
            Err(denial) => Ok(Err(denial.to_string())),
        }
    }

    async fn at(
        &mut self,
        repository: Resource<Repository>,
        revision: Option<String>,
    ) -> Outcome<Handle> {
        let snapshot = self.handles.table.get(&repository)?.snapshot(revision.as_deref());
        self.push(snapshot.map(Project::in_git))
    }

    async fn sources(&mut self, handle: Handle) -> wasmtime::Result<Vec<String>> {
        Ok(self.handles.table.get(&handle)?.sources())
    }

    async fn read_text(&mut self, handle: Handle, path: String) -> Outcome<String> {
        Ok(to_wit(self.handles.table.get(&handle)?.read_text(&path)))
    }

    async fn imports(&mut self, handle: Handle, path: String) -> Outcome<wit::Dependencies> {
        Ok(to_wit(self.handles.table.get(&handle)?.imports(&path)))
    }

    async fn importers(&mut self, handle: Handle, paths: Vec<String>) -> Outcome<wit::Dependents> {
        Ok(to_wit(self.handles.table.get(&handle)?.importers(&paths)))
    }

    async fn find_importers(
        &mut self,
        handle: Handle,
        paths: Vec<String>,
    ) -> Outcome<wit::ImporterSearch> {
        Ok(to_wit(self.handles.table.get(&handle)?.importers(&paths)))
    }

    async fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.handles.delete_large(handle)
    }
}

fn to_wit<T>(outcome: code::Result<impl Into<T>>) -> Result<T, String> {
    outcome.map(Into::into).map_err(|error| error.to_string())
}

convert_record!(Definition => wit::Definition { name, kind, start_line, end_line, depth });
convert_record!(Outline => wit::Outline { partial } lists { definitions });
convert_record!(Binding => wit::Binding { name, local_name });
convert_record!(Dependency => wit::Dependency { specifier, line, paths } lists { bindings });
convert_record!(Dependencies => wit::Dependencies { partial } lists { imports });
convert_record!(Edge => wit::Edge { importer, imported });

impl From<Importers> for wit::ImporterSearch {
    fn from(Importers { edges, skipped }: Importers) -> Self {
        Self { edges: convert::each(edges), skipped: convert::skipped(skipped) }
    }
}

impl From<Importers> for wit::Dependents {
    fn from(importers: Importers) -> Self {
        let wit::ImporterSearch { edges, skipped } = importers.into();
        Self { edges, unparsed: skipped.into_iter().map(|skipped| skipped.path).collect() }
    }
}
