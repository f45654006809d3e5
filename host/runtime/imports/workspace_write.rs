//! `toolpen:plugin/workspace-write`.

use super::View;
use super::wit::workspace_write as wit;
use super::workspace::{Result, State};
use crate::capabilities::workspace::{Expected, Journal, Location, Workspace, Written};
use crate::runtime::RightKind;

impl State {
    /// The workspace, if the call may change it, and the journal that every change goes through.
    async fn writable(&mut self) -> Result<(Workspace, &mut Journal)> {
        let workspace = self.access.workspace(RightKind::Write).await?;
        let journal = self.journal.get_or_insert_with(|| {
            Journal::new(self.access.policy.clone(), &self.audit.tool(), self.rights.may_destroy())
        });
        Ok((workspace, journal))
    }

    /// Tells the audit log.
    fn note_change(&self, workspace: &Workspace, location: &Location) {
        let path = workspace.roots().of(location).path.join(&location.relative);
        self.audit.note_written(&path.to_string_lossy());
    }
}

impl wit::Host for View<'_, State> {
    async fn write(
        &mut self,
        path: String,
        bytes: Vec<u8>,
        expected: wit::Expected,
    ) -> Result<wit::Written> {
        let (workspace, journal) = self.state.writable().await?;
        let written = workspace.write(journal, &path, &bytes, &expected.into())?;
        self.state.note_change(&workspace, &written.location);
        Ok(written.into())
    }

    async fn write_text(
        &mut self,
        path: String,
        text: String,
        expected: wit::Expected,
    ) -> Result<wit::Written> {
        let (workspace, journal) = self.state.writable().await?;
        let written = workspace.write_text(journal, &path, &text, &expected.into())?;
        self.state.note_change(&workspace, &written.location);
        Ok(written.into())
    }

    async fn write_lines(
        &mut self,
        path: String,
        text: String,
        encoding: Option<String>,
        sha256: String,
    ) -> Result<wit::Written> {
        let (workspace, journal) = self.state.writable().await?;
        let written = workspace.write_lines(journal, &path, &text, encoding.as_deref(), sha256)?;
        self.state.note_change(&workspace, &written.location);
        Ok(written.into())
    }

    async fn move_(
        &mut self,
        path: String,
        destination: String,
        overwrite: bool,
    ) -> Result<(wit::Location, wit::Location)> {
        let (workspace, journal) = self.state.writable().await?;
        let (from, to) = workspace.move_file(journal, &path, &destination, overwrite)?;
        self.state.note_change(&workspace, &from);
        self.state.note_change(&workspace, &to);
        Ok((from.into(), to.into()))
    }

    async fn delete(&mut self, path: String) -> Result<wit::Location> {
        let (workspace, journal) = self.state.writable().await?;
        let deleted = workspace.delete(journal, &path)?;
        self.state.note_change(&workspace, &deleted);
        Ok(deleted.into())
    }
}

convert_record!(Written => wit::Written { location, created, size, sha256 });

impl From<wit::Expected> for Expected {
    fn from(expected: wit::Expected) -> Self {
        match expected {
            wit::Expected::Anything => Self::Anything,
            wit::Expected::Exists => Self::Exists,
            wit::Expected::Sha256(hash) => Self::Sha256(hash),
        }
    }
}
