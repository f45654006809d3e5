//! Finds and starts programs. Whatever toolpen or a library starts is found here, and never in a
//! folder that nobody trusts.
#![expect(clippy::disallowed_methods, reason = "this module owns the starting of programs")]

mod child;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

pub use self::child::Child;
use super::invalid::InvalidSetting;
use super::{file_kind, paths};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} was not found", .0.display())]
    NotFound(OsString),
    #[error("{} lies in the workspace, so it is not run", .0.display())]
    InWorkspace(PathBuf),
    #[error(transparent)]
    SearchPath(#[from] std::env::JoinPathsError),
}

type Result<T> = std::result::Result<T, Error>;

/// A program that lies outside the untrusted folders.
pub struct Program {
    pub path: PathBuf,
    /// `PATH` without those folders, for whatever the program starts in turn.
    pub search_path: OsString,
    untrusted: Vec<PathBuf>,
}

impl Program {
    /// `name` is an absolute path, or a name on `PATH`.
    pub fn find(name: impl AsRef<OsStr>, untrusted: &[PathBuf]) -> Result<Self> {
        let name = name.as_ref();
        let whole_path = std::env::var_os("PATH").unwrap_or_default();
        // A relative entry follows the working directory into a workspace.
        let trusted_folders = std::env::split_paths(&whole_path)
            .filter(|folder| folder.is_absolute() && !leads_into(folder, untrusted));
        let search_path = std::env::join_paths(trusted_folders)?;
        let look_up = |folders| which::which_in(name, Some(folders), "/").ok();
        // The second look-up only finds what to name in the refusal.
        let found = look_up(&search_path).or_else(|| look_up(&whole_path));
        let Some(path) = found.filter(|path| path.is_absolute()) else {
            return Err(Error::NotFound(name.into()));
        };
        check_outside(&path, untrusted)?;
        Ok(Self { path, search_path, untrusted: untrusted.to_vec() })
    }

    /// It starts in its own folder, because many programs load code from where they start.
    /// A script among the arguments is a program too.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Command> {
        for path in arguments.iter().map(Path::new).filter(|path| is_script(path)) {
            check_outside(path, &self.untrusted)?;
        }
        let mut command = Command::new(&self.path);
        command.args(arguments).env("PATH", &self.search_path);
        command.current_dir(self.path.parent().unwrap_or(&self.path));
        Ok(command)
    }
}

/// Checks a setting that names a program. A relative path would follow the working directory into a
/// workspace.
pub fn check_setting(key: &str, program: &str) -> std::result::Result<(), InvalidSetting> {
    let path = Path::new(program);
    if path.is_absolute() || path.iter().count() == 1 {
        return Ok(());
    }
    Err(InvalidSetting::new(key, "must be an absolute path, or a name on PATH"))
}

fn check_outside(path: &Path, untrusted: &[PathBuf]) -> Result<()> {
    if leads_into(path, untrusted) {
        return Err(Error::InWorkspace(path.into()));
    }
    Ok(())
}

/// A link on the way counts too: a virtual environment's `python` is a link out of it.
fn leads_into(path: &Path, untrusted: &[PathBuf]) -> bool {
    let stops = paths::follow_links(Path::new(""), path);
    stops.iter().any(|stop| untrusted.iter().any(|folder| stop.starts_with(folder)))
}

fn is_script(path: &Path) -> bool {
    let is_code = |metadata: std::fs::Metadata| {
        let has_source_name = path.file_name().is_some_and(file_kind::is_source);
        metadata.is_file() && (has_source_name || gix::fs::is_executable(&metadata))
    };
    path.is_absolute() && path.metadata().is_ok_and(is_code)
}
