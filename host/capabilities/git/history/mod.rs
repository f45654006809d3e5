//! Commits: finding one by name, listing them, reading their files, and who wrote each line.

mod blame;
mod files;
mod log;
mod revision;

use gix::ObjectId;
use gix::objs::{Commit, CommitRef, Kind};

pub use self::blame::{Blame, BlameRun};
pub use self::log::{LogQuery, MAX_LOG_COMMITS};
use super::{Repository, Result};

/// The most that a walk through history keeps of the objects that others are deltas of.
const DELTA_CACHE_BYTES: usize = 48 << 20;

pub struct CommitInfo {
    pub id: String,
    pub message: String,
    pub author: String,
    pub unix_seconds: i64,
    /// The author's time zone.
    pub utc_offset_seconds: i32,
}

impl Repository {
    pub(super) fn commit(&self, id: ObjectId) -> Result<Commit> {
        Ok(CommitRef::from_bytes(&self.object(id, Kind::Commit)?, id.kind())?.into_owned()?)
    }

    /// As for git, a commit at the edge of a shallow clone has no parent.
    pub(super) fn parent_of(&self, id: ObjectId) -> Result<Option<ObjectId>> {
        let commit = self.commit(id)?;
        Ok(if self.shallow_edge()?.contains(&id) { None } else { commit.parents.first().copied() })
    }

    /// Whether the oldest commits that are here have parents that are not.
    pub fn is_shallow(&self) -> Result<bool> {
        Ok(!self.shallow_edge()?.is_empty())
    }

    fn shallow_edge(&self) -> Result<Vec<ObjectId>> {
        let edge = self.git.shallow_commits()?;
        Ok(edge.map(|edge| edge.iter().copied().collect()).unwrap_or_default())
    }

    fn commit_info(&self, id: ObjectId) -> Result<CommitInfo> {
        let Commit { message, author, encoding, .. } = self.commit(id)?;
        let encoding = encoding.and_then(|label| encoding_rs::Encoding::for_label(&label));
        let decode =
            |bytes: &[u8]| encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes).0.into_owned();
        Ok(CommitInfo {
            id: id.to_string(),
            message: decode(&message),
            author: decode(&author.name),
            unix_seconds: author.time.seconds,
            utc_offset_seconds: author.time.offset,
        })
    }

    /// The same repository, set up to read many versions of the same trees and files.
    fn for_long_walk(&self) -> Self {
        let mut walker = self.clone();
        let cache = gix::odb::pack::cache::lru::MemoryCappedHashmap::new;
        walker.git.objects.set_pack_cache(move || Box::new(cache(DELTA_CACHE_BYTES)));
        walker
    }
}
