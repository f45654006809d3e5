//! `list_files`.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::workspace::{self, Listing, Skipped};
use toolpen_sdk::{Result, bail, skipped, user};

/// List the files at any depth, sorted, one path a line. Files that git ignores are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListFiles {
    /// The folder to list. Default: every root.
    path: Option<String>,
    /// A glob, in any case. Without a slash it matches file names (*.{rs,toml}); with one, paths
    /// below the folder (src/**/*.rs).
    pattern: Option<String>,
    #[serde(default)]
    include_ignored: bool,
    /// Paths to skip, to continue a long listing.
    #[serde(default)]
    offset: usize,
}

pub fn list_files(arguments: ListFiles) -> Result<String> {
    let folders = match arguments.path.filter(|path| !path.is_empty()) {
        Some(path) => vec![path],
        None => workspace::roots()?.into_iter().map(|root| root.path).collect(),
    };
    let globs = Vec::from_iter(arguments.pattern.as_deref().and_then(workspace::glob));
    let walk = |folder: &String| workspace::walk(folder, &globs, arguments.include_ignored);
    let listings = folders.iter().map(walk).collect::<Result<Vec<_>, _>>()?;

    let paths = distinct_paths(&listings)?;
    let total = paths.len();
    let offset = arguments.offset;
    if offset > 0 && offset >= total {
        bail!("offset is {offset}, but there are {total} files");
    }
    let mut lines = Vec::new();
    let mut room = user::page_size() as usize;
    for (folder, file) in &paths[offset..] {
        let line = one_line(&workspace::join(folder, file)).into_owned();
        let length = line.chars().count() + 1;
        if length > room && !lines.is_empty() {
            break;
        }
        room = room.saturating_sub(length);
        lines.push(line);
    }

    let next = offset + lines.len();
    if total == 0 {
        lines.push(nothing_found(&listings, &globs));
    }
    if offset == 0 {
        lines.extend(skipped_note(&listings));
    }
    if next < total {
        let left = total - next;
        lines
            .push(format!("\n{left} of {total} files were left out. Continue with offset={next}."));
    }
    Ok(lines.join("\n"))
}

/// Each file once, as its folder and its path below it, even where one root lies inside another.
fn distinct_paths(listings: &[Listing]) -> Result<Vec<(&str, &str)>> {
    let roots = workspace::roots()?;
    let mut seen = HashSet::new();
    let mut paths = Vec::new();
    for Listing { folder, files, .. } in listings {
        let absolute = workspace::join(&roots[folder.root as usize].path, &folder.relative);
        let is_new =
            |file: &&String| listings.len() == 1 || seen.insert(workspace::join(&absolute, file));
        paths.extend(files.iter().filter(is_new).map(|file| (&*folder.path, &**file)));
    }
    Ok(paths)
}

fn nothing_found(listings: &[Listing], globs: &[String]) -> String {
    if globs.iter().any(|glob| workspace::is_absolute(glob)) {
        return "No files found. pattern is relative to the folder: give the folder as path."
            .into();
    }
    match listings.iter().map(|listing| listing.ignored).sum::<u32>() {
        0 => "No files found.".into(),
        ignored => format!(
            "No files found. Git's ignore rules left out {ignored} files or folders: \
             set include_ignored to list them."
        ),
    }
}

fn skipped_note(listings: &[Listing]) -> Option<String> {
    let skipped = listings.iter().flat_map(|listing| {
        let in_folder = |skipped: &Skipped| Skipped {
            path: workspace::join(&listing.folder.path, &skipped.path),
            reason: skipped.reason.clone(),
        };
        listing.skipped.iter().map(in_folder)
    });
    skipped::note(skipped).map(|note| format!("\n{note}"))
}
