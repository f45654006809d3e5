//! The workspace capability: files inside the roots, and nothing else.
//!
//! Every path goes through [`Workspace::resolve`], which opens one component at a time and never
//! lets the system follow a link. What was judged is therefore what is opened.

mod attributes;
mod folder_watch;
mod grep;
mod guard;
mod ignore_rules;
mod link_table;
mod name_filter;
mod page;
mod protected;
mod reach;
mod read;
mod resolve;
mod roots;
mod secrets;
mod spelling;
mod system;
mod transfer;
mod undo;
mod walk;
mod write;

use std::io;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

pub use self::guard::Guard;
pub use self::protected::check_writable;
pub use self::reach::{Globs, Reach};
pub use self::resolve::{LONGEST_PATH, open_below, open_regular};
pub use self::roots::{Boundary, ClientRoot, Root, Roots};
pub use self::secrets::SecretsFiles;
pub use self::system::Stamp;
pub use self::undo::{Journal, Record};
pub use self::walk::{Folder, Met, Visitor, WalkOptions};
use crate::config::Config;
use crate::skip::Reason;
use crate::wit::workspace::Error;

type Result<T, E = Error> = std::result::Result<T, E>;

/// One call's view of the files.
#[derive(Clone)]
pub struct Workspace {
    pub roots: Arc<Roots>,
    pub reach: Arc<Reach>,
    pub guard: Arc<Guard>,
    pub config: Arc<Config>,
    pub cancelled: CancellationToken,
}

impl Workspace {
    /// The same view, with that folder as its one root. Globs no longer apply.
    pub fn narrowed(&self, folder: &str) -> Result<Self> {
        let roots = self.roots.narrowed(self.real_folder(folder)?);
        Ok(Self { roots: Arc::new(roots), reach: Arc::default(), ..self.clone() })
    }

    /// A caller that has been told of a time-out, or has cancelled, expects no more to happen.
    pub fn check_still_wanted(&self) -> io::Result<()> {
        if self.cancelled.is_cancelled() {
            Err(io::Error::other("the call was cancelled"))
        } else {
            Ok(())
        }
    }
}

impl Error {
    pub fn into_message(self) -> String {
        use Error::*;
        let (NotFound(message) | Denied(message) | Conflict(message) | TooLarge(message)
        | Binary(message) | Failed(message)) = self;
        message
    }

    /// For `anyhow`, which would show the generated debug form.
    pub fn plain(self) -> anyhow::Error {
        anyhow::Error::msg(self.into_message())
    }

    fn io(path: &str, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::missing(path),
            io::ErrorKind::NotADirectory => {
                Self::NotFound(format!("{path} does not exist: one of its folders is a file"))
            }
            _ => Self::Failed(format!("cannot access {path}: {error}")),
        }
    }

    fn missing(path: &str) -> Self {
        Self::NotFound(format!("{path} does not exist"))
    }
}

impl From<Error> for Reason {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Binary(_) => return Self::Binary,
            Error::NotFound(_) => io::ErrorKind::NotFound,
            Error::Denied(_) => io::ErrorKind::PermissionDenied,
            _ => io::ErrorKind::Other,
        };
        Self::Unreadable { kind, cause: error.into_message() }
    }
}
