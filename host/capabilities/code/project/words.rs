//! Finds the files that hold a name, without parsing any.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::{HashMap, HashSet};

use super::contents::Entry;
use super::layout::Candidate;
use super::{FileId, Project};
use crate::base::file_kind::Family;
use crate::base::paths::name_of;
use crate::base::recent::Recent;
use crate::base::skip::Reason;
use crate::base::text;
use crate::base::threads::Unpoisoned;
use crate::capabilities::code::languages::Dialect;
use crate::capabilities::git::Snapshot;

const MAX_REPOSITORIES: usize = 8;
const MAX_BLOBS: usize = 200_000;

/// What one reading of a file shows.
#[derive(Default)]
pub(super) struct Words {
    /// That of a script which only its first line shows to be one.
    dialect: Option<&'static Dialect>,
    hashes: HashSet<u32>,
    is_unread: bool,
}

/// The words of the files in each repository's commits and index, so that the next call need not read
/// them all again. Nothing is shared between repositories, since one can give an object any id.
#[derive(Default)]
pub struct Blobs(Recent<PathBuf, Mutex<WordsByBlob>, MAX_REPOSITORIES>);

/// By a hash of the object's id and the file's name.
type WordsByBlob = HashMap<u128, Arc<OnceLock<Words>>>;

impl Blobs {
    /// One for each file of the snapshot.
    pub(super) fn entries_of(&self, snapshot: &Snapshot) -> Arc<[Arc<Entry>]> {
        let known = self.0.get(snapshot.git_dir().into());
        let mut known = known.locked();
        if known.len() > MAX_BLOBS {
            known.clear();
        }
        let entry = |(path, id): (&String, &[u8])| {
            let key = xxhash_rust::xxh3::xxh3_128(&[id, name_of(path).as_bytes()].concat());
            Arc::new(Entry::with_words(known.entry(key).or_default().clone()))
        };
        snapshot.paths().zip(snapshot.content_ids()).map(entry).collect()
    }
}

impl Project {
    /// The sorted files that may hold a name, which includes those that could not be read. With no
    /// family, files in all languages count.
    pub(in crate::capabilities::code) fn holding(
        &self,
        name: &str,
        family: Option<Family>,
    ) -> Arc<Vec<FileId>> {
        self.remember(format!("holding {family:?} {name}"), || {
            let wanted: Vec<_> = hashes_in(name).collect();
            let members = self.read_words(family);
            members.iter().copied().filter(|&id| self.holds_all(id, &wanted)).collect()
        })
    }

    /// For a file of a family that has been searched, whether it may hold the name.
    pub(in crate::capabilities::code) fn holds(&self, id: FileId, name: &str) -> bool {
        self.holds_all(id, &hashes_in(name).collect::<Vec<_>>())
    }

    fn holds_all(&self, id: FileId, hashes: &[u32]) -> bool {
        let holds =
            |words: &Words| words.is_unread || hashes.iter().all(|it| words.hashes.contains(it));
        self.state.entries[id].words.get().is_none_or(holds)
    }

    /// Reads those files of a family that have not been read. Returns all its files.
    fn read_words(&self, family: Option<Family>) -> Arc<Vec<FileId>> {
        self.remember(format!("files of {family:?}"), || {
            let words_of = |file: &Candidate| &self.state.entries[file.id].words;
            let is_wanted = |own: Option<Family>| family.is_none() || own == family;
            let mut files: Vec<_> = self.layout().candidates.iter().collect();
            files.retain(|file| file.language.is_none_or(|language| is_wanted(language.family)));

            let unread: Vec<_> =
                files.iter().filter(|file| words_of(file).get().is_none()).collect();
            let store = |file: &&&Candidate, bytes| {
                words_of(file).get_or_init(|| self.words_in(file, bytes));
            };
            // A file that stays unread counts as holding every name, so the fault is reported with it.
            if !unread.is_empty() {
                let _ = self.source.read_each(&unread, |file| self.path_of(file.id), store);
            }

            let script = |file: &Candidate| words_of(file).get().and_then(|words| words.dialect);
            files.retain(|file| {
                file.language.is_some() || script(file).is_some_and(|it| is_wanted(it.family))
            });
            files.into_iter().map(|file| file.id).collect()
        })
    }

    fn words_in(&self, file: &Candidate, bytes: Result<Vec<u8>, Reason>) -> Words {
        let bytes = match bytes {
            Ok(bytes) if file.language.is_none() && !bytes.starts_with(b"#!") => {
                return Words::default();
            }
            Ok(bytes) if !text::is_binary(&bytes) => bytes,
            _ => return Words { is_unread: true, ..Words::default() },
        };
        let (text, _) = text::decode(&bytes);
        let dialect = file.dialect.or_else(|| Dialect::of(self.path_of(file.id), &text));
        // JSON's escapes would run into the words of a notebook.
        let cells = dialect.filter(|it| it.name == "ipynb").map(|it| (it.code)(&text));
        let code = cells
            .as_ref()
            .filter(|cells| cells.failure.is_none())
            .map_or(&*text, |cells| &cells.text);
        let mut hashes = HashSet::default();
        for hash in hashes_in(code) {
            hashes.insert(hash);
        }
        Words { dialect, hashes, is_unread: false }
    }
}

/// A word is a run of ASCII letters, digits and underscores. A name in another script has none, or
/// only some, and is then looked for in more files.
fn hashes_in(text: &str) -> impl Iterator<Item = u32> {
    let words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    words.filter(|word| !word.is_empty()).map(|word| xxhash_rust::xxh3::xxh3_64(word) as u32)
}
