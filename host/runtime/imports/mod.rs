//! The host's side of each interface that a plugin imports.
//!
//! Each is implemented on a state that holds only what it needs. An interface that extends another
//! shares its state: `workspace-write` that of `workspace`, `git-commit` and `git-stage` that of
//! `git`, and `external` that of `models`. A function checks the right, calls the capability, and converts
//! between its types and those of the WIT.

#[macro_use]
mod convert;
mod batch;
mod diff;
mod external;
mod failure;
mod file_kinds;
mod git;
mod handles;
mod http;
mod models;
mod search;
mod settings;
mod store;
mod syntax;
mod user;
mod workspace;
mod workspace_access;
mod workspace_write;

use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime_wasi_http::WasiHttpCtxView;

pub use self::batch::Batch;
pub use self::failure::Failure;
pub use self::handles::MAX_HANDLES;
use self::handles::{Handles, HasView, View};
pub use self::models::ChatOptions;
pub use self::workspace::GrepOptions;
use self::workspace_access::WorkspaceAccess;
use super::audit::Audit;
use super::bindings::imports as wit;
use super::instance::InstanceState;
use super::rights::CallRights;
use super::{Caller, FoundRoots, Plugin, Runtime};
use crate::capabilities::workspace::Journal;

pub struct Imports {
    handles: Handles,
    diff: diff::State,
    file_kinds: file_kinds::State,
    git: git::State,
    http: http::State,
    models: models::State,
    search: search::State,
    settings: settings::State,
    store: store::State,
    syntax: syntax::State,
    user: user::State,
    workspace: workspace::State,
}

/// All that the states are made from. Each takes its part.
struct CallContext<'a> {
    runtime: &'a Runtime,
    plugin: &'a Plugin,
    rights: &'a Arc<CallRights>,
    audit: &'a Arc<Audit>,
    caller: &'a Caller,
    access: Arc<WorkspaceAccess>,
}

impl Imports {
    pub fn new(
        runtime: &Runtime,
        plugin: &Plugin,
        rights: &Arc<CallRights>,
        audit: &Arc<Audit>,
        caller: &Caller,
        roots: Option<FoundRoots>,
    ) -> Self {
        let policy = runtime.capabilities.workspace.clone();
        let access = Arc::new(WorkspaceAccess::new(policy, rights.clone(), caller.clone(), roots));
        let call = &CallContext { runtime, plugin, rights, audit, caller, access };
        Self {
            handles: Handles::new(),
            diff: diff::State::new(call),
            file_kinds: file_kinds::State,
            git: git::State::new(call),
            http: http::State::new(call),
            models: models::State::new(call),
            search: search::State::new(call),
            settings: settings::State::new(call),
            store: store::State::new(call),
            syntax: syntax::State::new(call),
            user: user::State::new(call),
            workspace: workspace::State::new(call),
        }
    }

    /// The call's changes to files, if it has tried any.
    pub fn take_journal(&mut self) -> Option<Journal> {
        self.workspace.journal.take()
    }

    pub fn resource_table(&mut self) -> &mut ResourceTable {
        &mut self.handles.table
    }

    pub fn http_view(&mut self) -> WasiHttpCtxView<'_> {
        self.http.view(&mut self.handles.table)
    }
}

pub fn add_to_linker(linker: &mut Linker<InstanceState>) -> wasmtime::Result<()> {
    /// Links an interface to the state in that field.
    macro_rules! link {
        ($interface:ident => $field:ident) => {
            wit::$interface::add_to_linker::<_, HasSelf<_>>(linker, |state| {
                &mut state.imports.$field
            })?
        };
        ($interface:ident => $field:ident with handles) => {
            wit::$interface::add_to_linker::<_, HasView<$field::State>>(linker, |state| View {
                state: &mut state.imports.$field,
                handles: &mut state.imports.handles,
            })?
        };
    }
    link!(user => user);
    link!(settings => settings);
    link!(store => store);
    link!(diff => diff);
    link!(file_kinds => file_kinds);
    link!(workspace => workspace with handles);
    link!(workspace_write => workspace with handles);
    link!(git => git with handles);
    link!(git_commit => git with handles);
    link!(git_stage => git with handles);
    link!(syntax => syntax with handles);
    link!(models => models with handles);
    link!(search => search);
    link!(external => models with handles);
    Ok(())
}
