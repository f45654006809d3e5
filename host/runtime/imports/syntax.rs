//! `toolpen:plugin/syntax`, on the code capability.

use std::fmt::Display;
use std::sync::Arc;

use wasmtime::component::Resource;

use super::wit::syntax as wit;
use super::{CallContext, View, WorkspaceAccess, convert};
use crate::capabilities::code::{
    self, Binding, Code, Dependencies, Dependency, Edge, Edit, Importers, Outline, Place, Project,
    Ranking, Reference, ReferenceKind, ReferenceQuery, References, RenamePlan, Symbol, Symbols,
    Test, Tests,
};
use crate::capabilities::git::Repository;
use crate::runtime::RightKind;

type Handle = Resource<Project>;

/// The outer error stops the plugin. The WIT has the inner one only as its words, for which the
/// bindings can do no converting.
type Outcome<T> = wasmtime::Result<Result<T, String>>;

pub struct State {
    access: Arc<WorkspaceAccess>,
    code: Arc<Code>,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self { access: call.access.clone(), code: call.runtime.capabilities.code.clone() }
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
        Ok(self.state.code.outline(&path, &text).into())
    }

    async fn symbols_of(
        &mut self,
        path: String,
        text: String,
    ) -> wasmtime::Result<wit::SymbolOutline> {
        Ok(self.state.code.outline(&path, &text).into())
    }

    async fn error_lines(
        &mut self,
        path: String,
        text: String,
    ) -> wasmtime::Result<Option<Vec<u32>>> {
        Ok(self.state.code.error_lines(&path, &text))
    }
}

impl wit::HostProject for View<'_, State> {
    async fn open(&mut self, folder: String) -> Outcome<Handle> {
        match self.state.access.workspace(RightKind::Read).await {
            Ok(workspace) => {
                self.push(Project::on_disk(self.state.code.clone(), workspace, &folder))
            }
            Err(denial) => Ok(Err(denial.to_string())),
        }
    }

    async fn at(
        &mut self,
        repository: Resource<Repository>,
        revision: Option<String>,
    ) -> Outcome<Handle> {
        let snapshot = self.handles.table.get(&repository)?.snapshot(revision.as_deref());
        self.push(snapshot.map(|snapshot| Project::in_git(self.state.code.clone(), snapshot)))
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

    async fn find_symbols(
        &mut self,
        handle: Handle,
        name: String,
        path: String,
    ) -> Outcome<wit::SymbolSearch> {
        Ok(to_wit(self.handles.table.get(&handle)?.find_symbols(&name, &path)))
    }

    async fn identify(
        &mut self,
        handle: Handle,
        name: String,
        path: String,
        line: Option<u32>,
    ) -> Outcome<wit::SymbolSearch> {
        Ok(to_wit(self.handles.table.get(&handle)?.identify(&name, &path, line)))
    }

    async fn find_references(
        &mut self,
        handle: Handle,
        definition: wit::Place,
        query: wit::ReferenceQuery,
    ) -> Outcome<wit::ReferenceSearch> {
        let wit::ReferenceQuery { kind, path, offset, limit } = query;
        let query = ReferenceQuery { kind: kind.map(Into::into), path, offset, limit };
        Ok(to_wit(self.handles.table.get(&handle)?.find_references(&definition.into(), &query)))
    }

    async fn symbols_used(
        &mut self,
        handle: Handle,
        path: String,
        lines: Vec<(u32, u32)>,
    ) -> Outcome<Vec<wit::Symbol>> {
        Ok(to_wit(self.handles.table.get(&handle)?.symbols_used(&path, &lines).map(convert::each)))
    }

    async fn rank_symbols(
        &mut self,
        handle: Handle,
        path: String,
        focus: Vec<String>,
        limit: u32,
    ) -> Outcome<wit::Ranking> {
        Ok(to_wit(self.handles.table.get(&handle)?.rank_symbols(&path, &focus, limit)))
    }

    async fn find_tests(&mut self, handle: Handle, path: String) -> Outcome<wit::TestSearch> {
        Ok(to_wit(self.handles.table.get(&handle)?.find_tests(&path)))
    }

    async fn plan_rename(
        &mut self,
        handle: Handle,
        definition: wit::Place,
        new_name: String,
    ) -> Outcome<wit::RenamePlan> {
        Ok(to_wit(self.handles.table.get(&handle)?.plan_rename(&definition.into(), &new_name)))
    }

    async fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.handles.delete_large(handle)
    }
}

fn to_wit<T>(outcome: code::Result<impl Into<T>>) -> Result<T, String> {
    outcome.map(Into::into).map_err(|error| error.to_string())
}

convert_record!(Place => wit::Place { path, offset });
convert_record!(wit::Place => Place { path, offset });
convert_record!(Symbol => wit::Symbol { place, name, owner, kind, signature, line, start_line, end_line, depth });
convert_record!(Outline => wit::SymbolOutline { partial } lists { symbols });
convert_record!(Symbols => wit::SymbolSearch {} lists { symbols } skips { skipped });
convert_record!(References => wit::ReferenceSearch { sure, possible } lists { references } skips { skipped });
convert_record!(Edit => wit::Edit { path, start, end, line, text });
convert_record!(RenamePlan => wit::RenamePlan { doubts } lists { edits, possible } skips { skipped });
convert_record!(Ranking => wit::Ranking { files, files_read, files_over_limit, unknown_focus } lists { symbols } skips { skipped });
convert_record!(Test => wit::Test { path, is_named, imports_it, names_used });
convert_record!(Tests => wit::TestSearch {} lists { tests } skips { skipped });
convert_record!(Importers => wit::ImporterSearch {} lists { edges } skips { skipped });
convert_enum!(ReferenceKind => wit::ReferenceKind { Call, Import, Implements, Other });
convert_enum!(wit::ReferenceKind => ReferenceKind { Call, Import, Implements, Other });
convert_record!(Binding => wit::Binding { name, local_name });
convert_record!(Dependency => wit::Dependency { specifier, line, paths } lists { bindings });
convert_record!(Dependencies => wit::Dependencies { partial } lists { imports });
convert_record!(Edge => wit::Edge { importer, imported });

impl From<Reference> for wit::Reference {
    fn from(Reference { path, line, text, enclosing, kind, is_sure }: Reference) -> Self {
        Self { path, line, text, enclosing: enclosing.map(Into::into), kind: kind.into(), is_sure }
    }
}

impl From<Outline> for wit::Outline {
    fn from(Outline { symbols, partial }: Outline) -> Self {
        let listed =
            symbols.into_iter().filter(|it| !matches!(it.kind, "field" | "variant" | "heading"));
        let definition = |Symbol { name, kind, start_line, end_line, depth, .. }| wit::Definition {
            name,
            kind: kind.into(),
            start_line,
            end_line,
            depth,
        };
        Self { definitions: listed.map(definition).collect(), partial }
    }
}

impl From<Importers> for wit::Dependents {
    fn from(importers: Importers) -> Self {
        let wit::ImporterSearch { edges, skipped } = importers.into();
        Self { edges, unparsed: skipped.into_iter().map(|skipped| skipped.path).collect() }
    }
}
