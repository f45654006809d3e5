//! Why a repository could not be read or changed, and the words for each cause.

use std::io;
use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::BString;
use gix::objs::Kind;

use super::diff::{MAX_CHANGES, MAX_DEPTH, MAX_PATH_BYTES};
use super::history::MAX_LOG_COMMITS;
use super::pathspec::MAX_PATHS;
use crate::base::skip::Reason;
use crate::capabilities::workspace;
use crate::capabilities::workspace::git_dir::reftable;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    NotARepository(#[from] NotARepository),
    /// The folder that was named may not be used, or is not there.
    #[error(transparent)]
    Folder(workspace::Error),
    #[error("the repository at {} is not opened: {hazard}", .work_tree.display())]
    Unsafe { work_tree: PathBuf, hazard: Hazard },
    #[error(
        "nothing was committed, because {} has commit hooks: {hooks}. toolpen neither runs nor skips them \
         until the user runs `toolpen trust` in that folder",
        .work_tree.display()
    )]
    HooksNotTrusted { work_tree: PathBuf, hooks: String },

    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error(transparent)]
    NotCommitted(#[from] NotCommitted),
    #[error("the index was not changed: {0}")]
    NotStaged(#[from] NotStaged),
    #[error(transparent)]
    Reftable(#[from] reftable::Error),
    #[error(transparent)]
    Hazard(#[from] Hazard),
    #[error(transparent)]
    Workspace(#[from] workspace::Error),

    #[error("{0:?} names no single commit in this repository: give a branch, a tag or a hash")]
    UnknownRevision(String),
    #[error(
        "{base} and {target} share no commit. In a shallow clone, `git fetch --deepen` may find one"
    )]
    NoMergeBase { base: String, target: String },
    #[error("{0} does not exist at that revision")]
    NotAtRevision(String),
    #[error(
        "in a repository with a reftable, `@{{…}}` takes a number or `upstream`: give a branch or a hash"
    )]
    ReftableSelector,
    #[error("{0} is not tracked by git. If it once was, give a revision that has it")]
    Untracked(String),
    #[error("{0} has been deleted: give a revision that has it, such as HEAD")]
    NotOnDisk(String),
    #[error("give at most {MAX_PATHS} paths, or their folders")]
    TooManyPaths,
    #[error("{0} is outside the roots")]
    OutsideRoots(String),
    #[error("{0} is a link or a folder, not a file")]
    NotAFile(String),
    #[error("{0} is not a folder")]
    NotAFolder(String),
    #[error("{0} is not text")]
    NotText(String),
    #[error("{path} is {reason}")]
    Skipped { path: String, reason: Reason },
    #[error("a log holds at most {MAX_LOG_COMMITS} commits")]
    LogTooLong,
    #[error("more than {MAX_CHANGES} files changed: compare a smaller range")]
    TooManyChanges,
    #[error("the changed paths take over {} MiB: compare a smaller range", MAX_PATH_BYTES >> 20)]
    PathsTooLong,

    /// A failure of gix, the system or a program, with what was being done.
    #[error("{0:#}")]
    Other(anyhow::Error),
}

#[derive(Debug, thiserror::Error)]
pub enum NotARepository {
    #[error("{} is not in a git work tree: name one, or run `git init`", .0.display())]
    NoWorkTree(PathBuf),
    #[error("{} is a submodule that is not checked out: run `git submodule update --init`", .0.display())]
    EmptySubmodule(PathBuf),
    #[error("{} is a bare repository, which has no work tree: add one with `git worktree add`", .0.display())]
    Bare(PathBuf),
    #[error("{} is a bare repository, which has no work tree: name one of its worktrees: {worktrees}", .folder.display())]
    BareWithWorktrees { folder: PathBuf, worktrees: String },
}

/// A way in which a repository's own files could lead a read or a write out of the roots.
#[derive(Debug, thiserror::Error)]
pub enum Hazard {
    #[error("its core.worktree names another folder")]
    OtherWorkTree,
    #[error("its .git points outside the roots, to a git directory that does not point back")]
    ForeignGitDirectory,
    #[error("its commondir points outside the roots")]
    ForeignCommonDirectory,
    #[error(
        "it borrows objects from outside the roots, or through a chain (alternates). Add that repository \
         as a root, or copy the objects in with `git repack -a -d` and delete objects/info/alternates"
    )]
    ForeignAlternates,
    #[error("{} is too large", .0.display())]
    HugeFile(PathBuf),
    #[error("{} is a link or a special file, and is not followed", .0.display())]
    Link(PathBuf),
    #[error("the git object {0} is a link or a special file, and is not followed")]
    LinkedObject(ObjectId),
    #[error("the repository's HEAD names something outside refs/")]
    HeadOutsideRefs,
}

/// The repository is damaged, incomplete, or in a format that toolpen does not know.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("{} is not a usable git directory: {cause}", .folder.display())]
    GitDirectory { folder: PathBuf, cause: gix::Error },
    #[error("the repository uses extensions.{name} = {value}, a format that toolpen cannot read")]
    Extension { name: String, value: BString },
    #[error("the repository's HEAD or another ref is damaged: `git status` shows how")]
    Head,
    #[error("{0} is damaged")]
    StateFile(&'static str),
    #[error(
        "git's index is missing, though HEAD has files, so nothing is known to be staged. `git reset` makes \
         the index again, and `git checkout` the files too"
    )]
    MissingIndex,
    #[error("git's index is not sorted: run `git fsck`")]
    UnsortedIndex,
    #[error("the git object {0} is {NOT_FETCHED}")]
    MissingObject(ObjectId),
    #[error("the git object {id} is a {found}, not a {wanted}: run `git fsck`")]
    WrongKind { id: ObjectId, found: Kind, wanted: Kind },
    #[error("the git tree {0} holds an invalid name: run `git fsck`")]
    SlashInName(ObjectId),
    #[error("the repository holds a path with `..` or an empty name: run `git fsck`")]
    UnsafeName,
    #[error("the repository has folders more than {MAX_DEPTH} deep")]
    TooDeep,
}

/// Why no commit or draft was made.
#[derive(Debug, thiserror::Error)]
pub enum NotCommitted {
    #[error("the commit message is empty")]
    EmptyMessage,
    #[error("the commit message holds a NUL character")]
    NulInMessage,
    #[error("nothing is staged: stage the changes first")]
    NothingStaged,
    #[error("another program moved the branch meanwhile, so nothing was committed: try again")]
    BranchMoved,
    #[error(
        "git's commit.cleanup is {0:?}, but must be strip, whitespace, verbatim, scissors or default"
    )]
    UnknownCleanup(String),
    #[error(
        "{0} staged paths lie outside the roots. Ask the user to unstage them, or to commit with git"
    )]
    StagedOutsideRoots(usize),
    #[error("{0:?} has an unresolved merge conflict: resolve it and stage it")]
    Conflict(BString),
    #[error("what is staged for {0:?} is {NOT_FETCHED}: stage it again")]
    StagedObjectMissing(BString),
    #[error(
        "this merge has stashed your uncommitted work, which only `git commit` puts back: use that"
    )]
    Autostash,
    #[error("git's index is locked: wait for the other git to end, or delete a stale index.lock")]
    IndexLocked,
    #[error("git does not know the {role}: run `git config --global user.{field} ...`")]
    NoIdentity { role: &'static str, field: &'static str },
    #[error(
        "the commit must be signed, and that failed, so nothing was committed. Only your own git config \
         chooses the signing program: {0:#}"
    )]
    Signing(anyhow::Error),
    #[error("git or a hook refused the commit. It ended with:\n{0}")]
    RefusedByGit(String),
    #[error(
        "a squash is in progress, and its message was kept. Commit it, or delete SQUASH_MSG in the git directory"
    )]
    SquashInProgress,
    #[error(
        "a merge, cherry-pick or revert is in progress, and its message was kept. Finish or abort it first"
    )]
    MergeInProgress,
}

#[derive(Debug, thiserror::Error)]
pub enum NotStaged {
    #[error("no path was given. `.` stands for everything")]
    NoPaths,
    #[error("{0:?} matches no file")]
    NoMatch(String),
    #[error("{0:?} matches no file that git tracks or that is staged")]
    NotInIndex(String),
    #[error("{path:?} is {reason}. Leave it out, or ask the user to stage it with git")]
    Refused { path: String, reason: Reason },
}

const NOT_FETCHED: Reason = Reason::NotFetched;

impl Error {
    /// Whether a wider right would have let the plugin go on.
    pub fn is_beyond_rights(&self) -> bool {
        matches!(self, Self::Folder(error) | Self::Workspace(error) if error.is_beyond_rights())
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::Other(error)
    }
}

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        Self::Other(error.into())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Other(error.into())
    }
}
