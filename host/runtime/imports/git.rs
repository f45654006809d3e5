//! `toolpen:plugin/git`, with `git-stage` and `git-commit`, which share its resource and its errors.

use std::sync::Arc;

use wasmtime::component::Resource;

use super::wit::{git as wit, git_commit, git_stage, workspace::Skipped};
use super::{CallContext, Failure, View, WorkspaceAccess, convert};
use crate::base::home::Home;
use crate::base::home::marks::{Mark, TRUST_WARNING};
use crate::capabilities::git::{
    self, Blame, BlameRun, Changes, CommitInfo, Content, DiffOptions, FileChange, LogQuery,
    PathChange, Remote, Repository, Scope, Status, StatusReport, Upstream,
};
use crate::capabilities::workspace::MAX_PATH_BYTES;
use crate::runtime::audit::Audit;
use crate::runtime::rights::CallRights;
use crate::runtime::{Caller, RightKind};

type Handle = Resource<Repository>;
type Options = Resource<DiffOptions>;
type Result<T> = std::result::Result<T, Failure<git::Error>>;

pub struct State {
    access: Arc<WorkspaceAccess>,
    rights: Arc<CallRights>,
    audit: Arc<Audit>,
    caller: Caller,
    home: Home,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self {
            access: call.access.clone(),
            rights: call.rights.clone(),
            audit: call.audit.clone(),
            caller: call.caller.clone(),
            home: call.runtime.config.home.clone(),
        }
    }

    /// Hooks run only where the user has trusted the work tree, or consents now.
    async fn check_trust(&self, work_tree: std::path::PathBuf, hooks: String) -> Result<()> {
        self.rights.decide(RightKind::Hooks.into())?;
        let question = format!(
            "{} has commit hooks: {hooks}.\n{TRUST_WARNING}\nRun them for this commit?",
            work_tree.display()
        );
        if Mark::Trusted.is_on(&self.home, &work_tree) || self.caller.consent(question).await {
            return Ok(());
        }
        Err(git::Error::HooksNotTrusted { work_tree, hooks }.into())
    }
}

impl wit::Host for View<'_, State> {
    fn convert_error(&mut self, failure: Failure<git::Error>) -> wasmtime::Result<wit::Error> {
        let error = match failure {
            Failure::Trap(trap) => return Err(trap),
            Failure::Denied(denial) => return Ok(wit::Error::Denied(denial.to_string())),
            Failure::Failed(error) => error,
        };
        if error.is_beyond_rights() {
            self.state.rights.note_grantable(&error);
        }
        let message = error.to_string();
        Ok(match error {
            git::Error::NotARepository(_) => wit::Error::NotARepository(message),
            git::Error::Folder(_)
            | git::Error::Unsafe { .. }
            | git::Error::HooksNotTrusted { .. } => wit::Error::Denied(message),
            _ => wit::Error::Failed(message),
        })
    }
}

impl wit::HostRepository for View<'_, State> {
    async fn open(&mut self, folder: Option<String>) -> Result<Handle> {
        let workspace = self.state.access.workspace(RightKind::Git).await?;
        let mut repository = Repository::open(workspace, &folder.unwrap_or_default())?;
        if self.state.rights.decide(RightKind::ScanSecrets.into()).is_ok() {
            repository.allow_diffs_of_secrets();
        }
        Ok(self.handles.push_large(repository)?)
    }

    async fn folder(&mut self, handle: Handle) -> wasmtime::Result<String> {
        Ok(self.handles.table.get(&handle)?.folder().to_string_lossy().into())
    }

    async fn branch(&mut self, handle: Handle) -> wasmtime::Result<Option<String>> {
        Ok(self.handles.table.get(&handle)?.branch())
    }

    async fn head(&mut self, handle: Handle) -> Result<Option<String>> {
        Ok(self.handles.table.get(&handle)?.head()?.map(|id| id.to_string()))
    }

    async fn diff(&mut self, handle: Handle, scope: wit::Scope) -> Result<wit::Changes> {
        Ok(self.handles.table.get(&handle)?.diff(&scope.into(), &DiffOptions::default())?.into())
    }

    async fn diff_with(
        &mut self,
        handle: Handle,
        scope: wit::Scope,
        options: Options,
    ) -> Result<wit::Changes> {
        let table = &self.handles.table;
        Ok(table.get(&handle)?.diff(&scope.into(), table.get(&options)?)?.into())
    }

    async fn report_status(&mut self, handle: Handle) -> Result<wit::StatusReport> {
        Ok(self.handles.table.get(&handle)?.status()?.into())
    }

    async fn staged_paths(&mut self, handle: Handle) -> Result<Vec<wit::PathChange>> {
        Ok(convert::each(self.handles.table.get(&handle)?.staged_paths()?))
    }

    async fn history(
        &mut self,
        handle: Handle,
        revisions: String,
        path: Option<String>,
        skip: u32,
        count: u32,
    ) -> Result<Vec<wit::LogEntry>> {
        let query = LogQuery { revisions, path, skip, count };
        Ok(convert::each(self.handles.table.get(&handle)?.log(&query)?))
    }

    async fn is_shallow(&mut self, handle: Handle) -> Result<bool> {
        Ok(self.handles.table.get(&handle)?.is_shallow()?)
    }

    async fn blame(
        &mut self,
        handle: Handle,
        path: String,
        revision: Option<String>,
        start_line: u32,
        end_line: u32,
    ) -> Result<wit::BlamedFile> {
        let lines = start_line.max(1)..=end_line;
        Ok(self.handles.table.get(&handle)?.blame(&path, revision.as_deref(), lines)?.into())
    }

    async fn read_text(
        &mut self,
        handle: Handle,
        revision: String,
        path: String,
    ) -> Result<Option<String>> {
        Ok(self.handles.table.get(&handle)?.read_text(&revision, &path)?)
    }

    async fn list_folder(
        &mut self,
        handle: Handle,
        revision: String,
        path: String,
    ) -> Result<Vec<String>> {
        Ok(self.handles.table.get(&handle)?.list_folder(&revision, &path)?)
    }

    async fn log(
        &mut self,
        handle: Handle,
        revision: String,
        count: u32,
    ) -> Result<Vec<wit::CommitInfo>> {
        Ok(convert::each(self.handles.table.get(&handle)?.first_parents(&revision, count)?))
    }

    async fn remotes(&mut self, handle: Handle) -> wasmtime::Result<Vec<wit::Remote>> {
        Ok(convert::each(self.handles.table.get(&handle)?.remotes()))
    }

    async fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.handles.delete_large(handle)
    }
}

impl wit::HostDiffOptions for View<'_, State> {
    async fn new(&mut self) -> wasmtime::Result<Options> {
        self.handles.push_large(DiffOptions::default())
    }

    async fn set_paths(&mut self, options: Options, paths: Vec<String>) -> wasmtime::Result<()> {
        self.handles.table.get_mut(&options)?.paths = paths;
        Ok(())
    }

    async fn set_from_head(&mut self, options: Options, on: bool) -> wasmtime::Result<()> {
        self.handles.table.get_mut(&options)?.from_head = on;
        Ok(())
    }

    async fn set_headings(&mut self, options: Options, on: bool) -> wasmtime::Result<()> {
        self.handles.table.get_mut(&options)?.headings = on;
        Ok(())
    }

    async fn set_path_prefix(&mut self, options: Options, prefix: String) -> wasmtime::Result<()> {
        if prefix.len() > MAX_PATH_BYTES {
            wasmtime::bail!("its prefix for paths is longer than {MAX_PATH_BYTES} bytes");
        }
        self.handles.table.get_mut(&options)?.path_prefix = prefix;
        Ok(())
    }

    async fn drop(&mut self, options: Options) -> wasmtime::Result<()> {
        self.handles.delete_large(options)
    }
}

impl git_stage::Host for View<'_, State> {
    async fn stage(&mut self, handle: Handle, paths: Vec<String>) -> Result<Vec<Skipped>> {
        self.state.rights.check(RightKind::Stage)?;
        let skipped = self.handles.table.get(&handle)?.stage(&paths)?;
        paths.iter().for_each(|path| self.state.audit.note_written(&format!("stage {path}")));
        Ok(convert::skipped(skipped))
    }

    async fn unstage(&mut self, handle: Handle, paths: Vec<String>) -> Result<()> {
        self.state.rights.check(RightKind::Stage)?;
        self.handles.table.get(&handle)?.unstage(&paths)?;
        paths.iter().for_each(|path| self.state.audit.note_written(&format!("unstage {path}")));
        Ok(())
    }
}

impl git_commit::Host for View<'_, State> {
    async fn set_draft(&mut self, handle: Handle, message: String) -> Result<()> {
        self.state.rights.check(RightKind::Commit)?;
        let repository = self.handles.table.get(&handle)?;
        Ok(repository.set_draft(&repository.message(&message)?)?)
    }

    async fn commit(&mut self, handle: Handle, message: String) -> Result<String> {
        self.state.rights.check(RightKind::Commit)?;
        let repository = self.handles.table.get_mut(&handle)?;
        let message = repository.message(&message)?;
        let hooks = repository.commit_hooks();
        let id = if hooks.is_empty() {
            repository.commit_staged(&message)?
        } else {
            self.state.check_trust(repository.work_tree().into(), hooks.join(", ")).await?;
            self.state.caller.activity.wait_for(repository.commit_with_hooks(&message)).await?
        };
        self.state.audit.note_written(&format!("commit {id}"));
        Ok(id.to_string())
    }
}

convert_enum!(Status => wit::Status { Added, Modified, Deleted, Renamed });
convert_record!(FileChange => wit::FileChange { path, old_path, status, header, content });
convert_record!(CommitInfo => wit::CommitInfo { id, message, author, unix_seconds });
convert_record!(CommitInfo => wit::LogEntry { id, message, author, unix_seconds, utc_offset_seconds });
convert_record!(PathChange => wit::PathChange { path, old_path, status });
convert_record!(Upstream => wit::Upstream { name, distance });
convert_record!(BlameRun => wit::BlameRun { start_line, end_line, commit });
convert_record!(Blame => wit::BlamedFile { text } lists { runs, commits });
convert_record!(Remote => wit::Remote { name, url });

impl From<wit::Scope> for Scope {
    fn from(scope: wit::Scope) -> Self {
        match scope {
            wit::Scope::Staged => Self::Staged,
            wit::Scope::Unstaged => Self::Unstaged,
            wit::Scope::Commit(revision) => Self::Commit(revision),
            wit::Scope::Branch(wit::Range { base, target }) => Self::Branch { base, target },
        }
    }
}

impl From<Content> for wit::Content {
    fn from(content: Content) -> Self {
        match content {
            Content::Hunks(hunks) => Self::Hunks(hunks),
            Content::Binary => Self::Binary,
            Content::Skipped(reason) => Self::Skipped(reason.to_string()),
        }
    }
}

impl From<Changes> for wit::Changes {
    fn from(changes: Changes) -> Self {
        Self {
            base: changes.base.map(|id| id.to_string()),
            target: changes.target.map(|id| id.to_string()),
            files: convert::each(changes.files),
            outside_roots: changes.outside_roots as u32,
        }
    }
}

impl From<StatusReport> for wit::StatusReport {
    fn from(report: StatusReport) -> Self {
        Self {
            upstream: report.upstream.map(Into::into),
            operation: report.operation,
            staged: convert::each(report.staged),
            unstaged: convert::each(report.unstaged),
            untracked: report.untracked,
            conflicted: report.conflicted,
            skipped: convert::skipped(report.skipped),
            outside_roots: report.outside_roots,
            worktrees: report.worktrees,
        }
    }
}
