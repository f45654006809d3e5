//! From a file mask to the files that it names.

use std::collections::HashSet;

use toolpen_sdk::workspace::{self, Error, Kind, Root, Skipped, join};
use toolpen_sdk::{Result, bail, skipped};

pub struct File {
    pub root: usize,
    pub relative: String,
}

#[derive(Default)]
pub struct Matches {
    /// Sorted, root by root.
    pub files: Vec<File>,
    /// What the walk could not list, and why.
    pub skipped: Vec<(File, String)>,
}

impl File {
    pub fn absolute(&self, roots: &[Root]) -> String {
        join(&roots[self.root].path, &self.relative)
    }
}

pub fn skipped_note(files: &[(File, String)]) -> String {
    let entry = |(file, reason): &(File, String)| Skipped {
        path: file.relative.clone(),
        reason: reason.clone(),
    };
    skipped::note(files.iter().map(entry)).unwrap_or_default()
}

pub fn has_wildcards(mask: &str) -> bool {
    mask.contains(['*', '?'])
}

pub fn find(mask: &str, roots: &[Root]) -> Result<Matches> {
    if has_wildcards(mask) {
        return find_by_wildcards(mask, roots);
    }
    let files = vec![find_one(mask, roots)?];
    Ok(Matches { files, ..Matches::default() })
}

fn find_one(path: &str, roots: &[Root]) -> Result<File> {
    let entries = in_each_root(path, roots, workspace::stat)?;
    let places: HashSet<_> = entries.iter().map(|entry| &entry.location.path).collect();
    if places.len() > 1 {
        bail!("{path} exists in {} roots: give its absolute path", places.len());
    }
    let entry = &entries[0];
    if entry.kind == Kind::Folder {
        bail!("{path} is a folder: to take the files in it, use {}", join(path, "*"));
    }
    let relative = entry.location.relative.clone();
    Ok(File { root: entry.location.root as usize, relative })
}

fn find_by_wildcards(mask: &str, roots: &[Root]) -> Result<Matches> {
    let mask = mask.replace('\\', "/");
    let before_wildcards = mask.split(['*', '?']).next().unwrap_or_default();
    let (folder, pattern) = mask.split_at(before_wildcards.rfind('/').map_or(0, |slash| slash + 1));
    let globs = globs(pattern);

    let mut matches = Matches::default();
    let mut seen = HashSet::new();
    let mut ignored = 0;
    for listing in in_each_root(folder, roots, |folder| workspace::walk(folder, &globs, false))? {
        let file = |path: &str| File {
            root: listing.folder.root as usize,
            relative: join(&listing.folder.relative, path),
        };
        let files = listing.files.iter().map(|path| file(path));
        matches.files.extend(files.filter(|file| seen.insert(file.absolute(roots))));
        let skipped = listing.skipped.iter();
        matches
            .skipped
            .extend(skipped.map(|skipped| (file(&skipped.path), skipped.reason.clone())));
        ignored += listing.ignored;
    }
    if matches.files.is_empty() && matches.skipped.is_empty() {
        let roots: Vec<_> = roots.iter().map(|root| root.path.as_str()).collect();
        let hint = if ignored > 0 {
            ". Files that git ignores are taken only by their exact path"
        } else {
            ""
        };
        bail!("no file matches {mask} in {}{hint}", roots.join(", "));
    }
    Ok(matches)
}

/// The globs for a mask whose last part matches file names at any depth.
fn globs(pattern: &str) -> Vec<String> {
    // Only `*` and `?` are special in a mask, so `[id].tsx` means itself.
    let escape = |c: char| if "[]{}".contains(c) { format!("\\{c}") } else { c.to_string() };
    let pattern: String = pattern.chars().map(escape).collect();
    let name = workspace::file_name(&pattern);
    let folders = &pattern[..pattern.len() - name.len()];
    // As in DOS, `.*` also matches no extension at all.
    let names =
        [Some(name), name.strip_suffix(".*").filter(|stem| !stem.is_empty())].into_iter().flatten();
    names.map(|name| format!("{folders}**/{name}")).collect()
}

/// Tries a relative path in every root. Fails only if no root has it.
fn in_each_root<T>(
    path: &str,
    roots: &[Root],
    look: impl Fn(&str) -> Result<T, Error>,
) -> Result<Vec<T>> {
    if workspace::is_absolute(path) {
        return Ok(vec![look(path)?]);
    }
    let mut found = Vec::new();
    let mut missing = None;
    for root in roots {
        match look(&join(&root.path, path)) {
            Err(error @ Error::NotFound(_)) => missing = missing.or(Some(error)),
            outcome => found.push(outcome?),
        }
    }
    match missing {
        Some(error) if found.is_empty() => Err(error.into()),
        _ => Ok(found),
    }
}
