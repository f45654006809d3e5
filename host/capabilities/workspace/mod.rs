//! The workspace capability: files inside the roots, and nothing else.
//!
//! Three things decide whether a path may be used. It must lie in the [`Roots`], it must not be
//! under [`Protection`], and the plugin's [`RightGlobs`] must cover it. [`Workspace::resolve`]
//! checks all three while it opens the path, so what was checked is what is opened.

mod error;
mod folder_watch;
pub mod git_dir;
mod grep;
mod protection;
mod read;
mod resolve;
mod right_globs;
mod roots;
mod settings;
mod spelling;
mod system;
mod undo;
mod view;
mod walk;
mod write;

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

pub use self::error::{Denial, Error, ErrorKind, Problem};
pub use self::grep::{GrepQuery, Hit, Hits};
pub use self::protection::Protection;
pub use self::read::{Entry, Kind, Page, PageRange, RawFile, TextFile};
pub use self::resolve::{Access, FolderCursor, Location, MAX_PATH_BYTES, open_regular};
pub use self::right_globs::{AllowedPaths, GlobError, RightGlobs};
pub use self::roots::{ClientRoot, Root, Roots, RootsError, ServerRoots};
pub use self::settings::WorkspaceSettings;
pub use self::system::FileStamp;
pub use self::undo::{Journal, Record};
use self::view::Views;
pub use self::view::{PerFile, View};
pub use self::walk::{Folder, Listing, Visitor, WalkOptions, WalkedFile};
pub use self::write::{Expected, Written};
use crate::base::home::Home;
use crate::base::limits::Limits;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What holds for every call's workspace: the user's settings, and toolpen's own folders.
pub struct Policy {
    home: Home,
    limits: Limits,
    settings: WorkspaceSettings,
    /// The files and folders that decide what toolpen does.
    own_paths: Vec<PathBuf>,
    /// Made on first use, so that starting and listing tools costs nothing.
    protection: OnceLock<Protection>,
    views: Views,
}

/// One call's view of the files.
#[derive(Clone)]
pub struct Workspace {
    policy: Arc<Policy>,
    roots: Arc<Roots>,
    rights: Arc<RightGlobs>,
    cancelled: CancellationToken,
}

impl Policy {
    pub fn new(
        home: Home,
        limits: Limits,
        settings: WorkspaceSettings,
        own_paths: Vec<PathBuf>,
    ) -> Self {
        Self {
            home,
            limits,
            settings,
            own_paths,
            protection: OnceLock::new(),
            views: Views::default(),
        }
    }

    pub fn protection(&self) -> &Protection {
        self.protection.get_or_init(|| Protection::new(&self.settings, &self.own_paths))
    }
}

impl Workspace {
    /// Covers all of the roots, until [`Self::with_rights`] narrows it.
    pub fn new(policy: Arc<Policy>, roots: Arc<Roots>, cancelled: CancellationToken) -> Self {
        Self { policy, roots, rights: Arc::default(), cancelled }
    }

    pub fn with_rights(self, rights: Arc<RightGlobs>) -> Self {
        Self { rights, ..self }
    }

    /// The same files, for state that outlasts the call: cancelling the call does not reach it.
    pub fn detached(&self) -> Self {
        Self { cancelled: CancellationToken::new(), ..self.clone() }
    }

    /// A workspace whose one root is that folder of this one. It covers all of that folder.
    pub fn narrowed(&self, folder: &str) -> Result<Self> {
        let roots = self.roots.narrowed(self.real_folder(folder)?);
        Ok(Self::new(self.policy.clone(), Arc::new(roots), self.cancelled.clone()))
    }

    pub fn roots(&self) -> &Roots {
        &self.roots
    }

    pub fn home(&self) -> &Home {
        &self.policy.home
    }

    pub fn limits(&self) -> &Limits {
        &self.policy.limits
    }

    pub fn protection(&self) -> &Protection {
        self.policy.protection()
    }

    /// A caller that has been told of a time-out, or has cancelled, expects no more to happen.
    pub fn check_cancelled(&self) -> io::Result<()> {
        if self.cancelled.is_cancelled() { Err(io::Error::other(Error::Cancelled)) } else { Ok(()) }
    }
}
