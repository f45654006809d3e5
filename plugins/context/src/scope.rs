//! A file or folder, in the project that its root holds.

use std::collections::BTreeMap;

use toolpen_sdk::syntax::Project;
use toolpen_sdk::workspace::{self, Kind, Skipped};
use toolpen_sdk::{Result, bail, skipped};

pub struct Scope {
    pub project: Project,
    /// As the project names it. Empty for all of the root.
    pub path: String,
    pub root: u32,
    /// What results put before a path of the project.
    prefix: String,
}

impl Scope {
    pub fn of_file(path: &str) -> Result<Self> {
        let entry = workspace::stat(path)?;
        if entry.kind != Kind::File {
            bail!("{path} is not a file");
        }
        Self::new(entry.location.root, entry.location.relative)
    }

    pub fn of(path: &str) -> Result<Self> {
        let location = workspace::stat(path)?.location;
        Self::new(location.root, location.relative)
    }

    /// That path, or else each root.
    pub fn each(path: Option<&str>) -> Result<Vec<Self>> {
        match path {
            Some(path) => Ok(vec![Self::of(path)?]),
            None => (0..workspace::roots()?.len() as u32)
                .map(|root| Self::new(root, String::new()))
                .collect(),
        }
    }

    fn new(root: u32, path: String) -> Result<Self> {
        let folder = workspace::roots()?.swap_remove(root as usize).path;
        let project = Project::open(&folder)?;
        Ok(Self { project, path, root, prefix: if root == 0 { String::new() } else { folder } })
    }

    /// What the project calls another path in the same root.
    pub fn inner(&self, path: &str) -> Result<String> {
        let location = workspace::stat(path)?.location;
        if location.root != self.root {
            bail!("{path} lies in another root, and each root is a project of its own");
        }
        Ok(location.relative)
    }

    /// A path of the project, as any tool takes it.
    pub fn shown(&self, path: &str) -> String {
        workspace::join(&self.prefix, path)
    }

    /// Names each file once, however many steps of a search skipped it.
    pub fn skipped_note(&self, skipped: Vec<Skipped>) -> Option<String> {
        let reasons: BTreeMap<_, _> =
            skipped.into_iter().map(|file| (self.shown(&file.path), file.reason)).collect();
        skipped::note(reasons.into_iter().map(|(path, reason)| Skipped { path, reason }))
    }
}

/// A result: its body, and after a blank line its notes.
pub fn with_notes(body: String, notes: impl IntoIterator<Item = String>) -> String {
    let notes: Vec<_> = notes.into_iter().filter(|note| !note.is_empty()).collect();
    if notes.is_empty() { body } else { format!("{body}\n\n{}", notes.join("\n")) }
}

/// `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
