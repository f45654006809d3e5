//! `toolpen:plugin/workspace`.

use std::sync::Arc;

use wasmtime::component::Resource;

use super::wit::workspace as wit;
use super::{CallContext, Failure, View, WorkspaceAccess, convert};
use crate::base::text::Encoding;
use crate::capabilities::workspace::{
    self, Entry, ErrorKind, GrepQuery, Hit, Hits, Journal, Kind, Listing, Location, Page,
    PageRange, RawFile, Root, TextFile, WalkOptions, Workspace,
};
use crate::runtime::RightKind;
use crate::runtime::audit::Audit;
use crate::runtime::rights::{CallRights, Denial};

pub type Result<T> = std::result::Result<T, Failure<workspace::Error>>;

/// So that options cannot hold the host's memory.
const MAX_EXCLUDE_BYTES: usize = 16 << 10;

/// `workspace-write` uses this interface's errors, so it is implemented on the same state.
pub struct State {
    pub(super) access: Arc<WorkspaceAccess>,
    pub(super) rights: Arc<CallRights>,
    pub(super) audit: Arc<Audit>,
    /// It is told of each change.
    /// Made with the first change to a file.
    pub(super) journal: Option<Journal>,
}

#[derive(Clone, Default)]
pub struct GrepOptions {
    whole_word: bool,
    include_ignored: bool,
    exclude: Vec<String>,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self {
            access: call.access.clone(),
            rights: call.rights.clone(),
            audit: call.audit.clone(),
            journal: None,
        }
    }

    async fn readable(&mut self) -> std::result::Result<Workspace, Denial> {
        self.access.workspace(RightKind::Read).await
    }
}

impl wit::Host for View<'_, State> {
    async fn roots(&mut self) -> Result<Vec<wit::Root>> {
        Ok(self.state.readable().await?.roots().iter().map(Into::into).collect())
    }

    async fn stat(&mut self, path: String) -> Result<wit::Entry> {
        Ok(self.state.readable().await?.stat(&path)?.into())
    }

    async fn read(&mut self, path: String) -> Result<wit::RawFile> {
        Ok(self.state.readable().await?.read(&path)?.into())
    }

    async fn read_range(&mut self, path: String, offset: u64, length: u32) -> Result<Vec<u8>> {
        Ok(self.state.readable().await?.read_range(&path, offset, length)?)
    }

    async fn read_text(&mut self, path: String) -> Result<wit::TextFile> {
        Ok(self.state.readable().await?.read_text(&path)?.into())
    }

    async fn read_lines(
        &mut self,
        path: String,
        encoding: Option<String>,
    ) -> Result<wit::TextFile> {
        Ok(self.state.readable().await?.read_lines(&path, encoding.as_deref())?.into())
    }

    async fn read_page(
        &mut self,
        path: String,
        encoding: Option<String>,
        range: wit::PageRange,
    ) -> Result<wit::Page> {
        Ok(self.state.readable().await?.read_page(&path, encoding.as_deref(), range.into())?.into())
    }

    async fn link_count(&mut self, path: String) -> Result<u64> {
        Ok(self.state.readable().await?.link_count(&path)?)
    }

    async fn is_secrets_file(&mut self, path: String) -> wasmtime::Result<bool> {
        Ok(self.state.access.policy.protection().secrets.has_name(path.as_ref()))
    }

    async fn walk(
        &mut self,
        folder: String,
        globs: Vec<String>,
        include_ignored: bool,
    ) -> Result<wit::Listing> {
        let options =
            WalkOptions { globs: &globs, takes_ignored: include_ignored, ..WalkOptions::default() };
        Ok(self.state.readable().await?.walk(&folder, options)?.into())
    }

    async fn grep(&mut self, query: wit::Query) -> Result<wit::Hits> {
        Ok(self.state.readable().await?.grep(&grep_query(query, GrepOptions::default()))?.into())
    }

    async fn grep_with(
        &mut self,
        query: wit::Query,
        options: Resource<GrepOptions>,
    ) -> Result<wit::Hits> {
        let options = self.handles.table.get(&options)?.clone();
        Ok(self.state.readable().await?.grep(&grep_query(query, options))?.into())
    }

    async fn count_matches(
        &mut self,
        query: wit::Query,
        options: Resource<GrepOptions>,
    ) -> Result<wit::MatchCounts> {
        let options = self.handles.table.get(&options)?.clone();
        let counts = self.state.readable().await?.count_matches(&grep_query(query, options))?;
        Ok(wit::MatchCounts { files: counts.files, skipped: convert::skipped(counts.skipped) })
    }

    fn convert_error(
        &mut self,
        failure: Failure<workspace::Error>,
    ) -> wasmtime::Result<wit::Error> {
        let (kind, message) = match failure {
            Failure::Trap(trap) => return Err(trap),
            Failure::Denied(denial) => (ErrorKind::Denied, denial.to_string()),
            Failure::Failed(error) => {
                if error.is_beyond_rights() {
                    self.state.rights.note_grantable(&error);
                }
                (error.kind(), error.to_string())
            }
        };
        Ok(match kind {
            ErrorKind::Denied => {
                self.state.audit.note_denial(&message);
                wit::Error::Denied(message)
            }
            ErrorKind::NotFound => wit::Error::NotFound(message),
            ErrorKind::Conflict => wit::Error::Conflict(message),
            ErrorKind::TooLarge => wit::Error::TooLarge(message),
            ErrorKind::Binary => wit::Error::Binary(message),
            ErrorKind::Other => wit::Error::Failed(message),
        })
    }
}

impl wit::HostGrepOptions for View<'_, State> {
    async fn new(&mut self) -> wasmtime::Result<Resource<GrepOptions>> {
        Ok(self.handles.table.push(GrepOptions::default())?)
    }

    async fn set_whole_word(
        &mut self,
        options: Resource<GrepOptions>,
        on: bool,
    ) -> wasmtime::Result<()> {
        self.handles.table.get_mut(&options)?.whole_word = on;
        Ok(())
    }

    async fn set_include_ignored(
        &mut self,
        options: Resource<GrepOptions>,
        on: bool,
    ) -> wasmtime::Result<()> {
        self.handles.table.get_mut(&options)?.include_ignored = on;
        Ok(())
    }

    async fn set_exclude(
        &mut self,
        options: Resource<GrepOptions>,
        globs: Vec<String>,
    ) -> wasmtime::Result<()> {
        let size: usize = globs.iter().map(|glob| size_of::<String>() + glob.len()).sum();
        if size > MAX_EXCLUDE_BYTES {
            wasmtime::bail!("its globs to exclude take over {} KiB", MAX_EXCLUDE_BYTES >> 10);
        }
        self.handles.table.get_mut(&options)?.exclude = globs;
        Ok(())
    }

    async fn drop(&mut self, options: Resource<GrepOptions>) -> wasmtime::Result<()> {
        self.handles.delete(options)
    }
}

fn grep_query(query: wit::Query, options: GrepOptions) -> GrepQuery {
    let wit::Query { path, globs, pattern, is_regex, ignore_case, offset, most_chars } = query;
    let GrepOptions { whole_word, include_ignored, exclude } = options;
    GrepQuery {
        path,
        globs,
        exclude,
        include_ignored,
        pattern,
        is_regex,
        ignore_case,
        whole_word,
        offset,
        max_chars: most_chars,
    }
}

convert_enum!(Kind => wit::Kind { File, Folder, Other });
convert_enum!(Encoding => wit::Encoding { Utf8, Utf8Bom, Utf16Le, Utf16Be, Unknown });
convert_record!(Location => wit::Location { root, relative, path });
convert_record!(Entry => wit::Entry { location, kind, size });
convert_record!(RawFile => wit::RawFile { location, bytes, sha256 });
convert_record!(TextFile => wit::TextFile { location, text, encoding, sha256 });
convert_record!(Page => wit::Page { location, text, is_cut, lines, encoding, sha256 });
convert_record!(Hit => wit::Hit { path, line, text });

impl From<&Root> for wit::Root {
    fn from(root: &Root) -> Self {
        Self { name: root.name.clone(), path: root.path.to_string_lossy().into() }
    }
}

impl From<wit::PageRange> for PageRange {
    fn from(wit::PageRange { start_line, end_line, offset, most_chars }: wit::PageRange) -> Self {
        Self { start_line, end_line, offset, max_chars: most_chars }
    }
}

impl From<Listing> for wit::Listing {
    fn from(Listing { folder, files, ignored, skipped }: Listing) -> Self {
        Self {
            folder: folder.into(),
            files,
            ignored: ignored.len() as u32,
            skipped: convert::skipped(skipped),
        }
    }
}

impl From<Hits> for wit::Hits {
    fn from(Hits { hits, total, skipped }: Hits) -> Self {
        Self { hits: convert::each(hits), total, skipped: convert::skipped(skipped) }
    }
}
