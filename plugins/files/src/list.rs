//! `list_files`.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::workspace::{self, Listing, Skipped};
use toolpen_sdk::{Result, page, skipped, tree, user};

/// The size of the tree that stands for a listing of more than a page.
const OVERVIEW_CHARS: usize = 4000;

/// List the files at any depth, one path a line, or a tree if they are many. Files that git
/// ignores are left out.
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
    /// Give a tree, in which the folders at this depth show only their file counts.
    depth: Option<NonZeroUsize>,
    /// Lines to skip, to continue. 0 gives the plain list, however long.
    offset: Option<usize>,
}

pub fn list_files(arguments: ListFiles) -> Result<String> {
    let folders = match arguments.path.filter(|path| !path.is_empty()) {
        Some(path) => vec![path],
        None => workspace::roots()?.into_iter().map(|root| root.path).collect(),
    };
    let globs = Vec::from_iter(arguments.pattern.as_deref().and_then(workspace::glob));
    let walk = |folder: &String| workspace::walk(folder, &globs, arguments.include_ignored);
    let listings = folders.iter().map(walk).collect::<Result<Vec<_>, _>>()?;

    let folders = distinct_paths(&listings)?;
    let total: usize = folders.iter().map(|folder| folder.paths.len()).sum();
    let offset = arguments.offset.unwrap_or(0);
    let note =
        if offset == 0 { skipped_note(&listings).unwrap_or_default() } else { String::new() };
    if total == 0 && offset == 0 {
        return Ok(nothing_found(&listings, &globs) + &note);
    }
    if let Some(depth) = arguments.depth {
        let lines = each_tree(&folders, |top, paths| tree::to_depth(top, paths, depth.get()));
        let (text, footer) = page::of_list(lines.into_iter(), offset, usize::MAX, "lines")?;
        return Ok([text, note, footer].concat());
    }
    let paths: Vec<_> = folders.iter().flat_map(|folder| &folder.paths).collect();
    let lines = paths.iter().map(|path| one_line(path).into_owned());
    let (text, footer) = page::of_list(lines, offset, usize::MAX, "files")?;
    let has_subfolders =
        |folder: &Folder| folder.paths.iter().any(|path| path[folder.top.len()..].contains('/'));
    if footer.is_empty() || arguments.offset.is_some() || !folders.iter().any(has_subfolders) {
        return Ok([text, note, footer].concat());
    }
    let max_chars = OVERVIEW_CHARS.min(user::page_size() as usize) / folders.len();
    let overview =
        each_tree(&folders, |top, paths| tree::overview(top, paths, max_chars)).join("\n");
    Ok(format!(
        "{overview}{note}\n\nThese {total} files do not fit a page, so this is their tree. Narrow it with \
         path or pattern. For the plain list, continue with offset=0."
    ))
}

/// The files of one listing, as results show them.
struct Folder {
    /// What they all start with.
    top: String,
    paths: Vec<String>,
}

fn each_tree(folders: &[Folder], draw: impl Fn(&str, &[&str]) -> Vec<String>) -> Vec<String> {
    let lines = |folder: &Folder| {
        draw(&folder.top, &folder.paths.iter().map(String::as_str).collect::<Vec<_>>())
    };
    folders.iter().flat_map(lines).collect()
}

/// Each file once, even where one root lies inside another.
fn distinct_paths(listings: &[Listing]) -> Result<Vec<Folder>> {
    let roots = workspace::roots()?;
    let mut seen = HashSet::new();
    let mut folders = Vec::new();
    for Listing { folder, files, .. } in listings {
        let absolute = workspace::join(&roots[folder.root as usize].path, &folder.relative);
        let is_new =
            |file: &&String| listings.len() == 1 || seen.insert(workspace::join(&absolute, file));
        let top = workspace::join(&folder.path, "");
        let paths = files.iter().filter(is_new).map(|file| [&*top, file].concat()).collect();
        folders.push(Folder { top, paths });
    }
    Ok(folders)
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
    skipped::note(skipped).map(|note| format!("\n\n{note}"))
}
