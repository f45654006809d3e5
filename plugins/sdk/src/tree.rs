//! Shows many paths in few lines, by giving some folders only as a count of their files.
//!
//! Every line starts with a whole path, so that it can be passed to another tool.

use std::cmp::Reverse;

use crate::markdown::one_line;

/// A file, or a folder with all the files below it.
#[derive(Clone, Copy)]
struct Entry<'a> {
    /// A folder's ends in `/`.
    path: &'a str,
    files: &'a [&'a str],
}

/// The files down to `depth` names, and the folders at that depth. `paths` is sorted, and each
/// starts with `top`, which is empty or ends in `/`.
pub fn to_depth(top: &str, paths: &[&str], depth: usize) -> Vec<String> {
    let mut entries = Entry { path: top, files: paths }.children();
    for _ in 1..depth {
        if !entries.iter().any(Entry::is_folder) {
            break;
        }
        let open = |entry| if Entry::is_folder(&entry) { entry.children() } else { vec![entry] };
        entries = entries.into_iter().flat_map(open).collect();
    }
    entries.iter().map(Entry::line).collect()
}

/// Opens as many folders as fit in about `max_chars`: the outer ones first, and of those the largest.
pub fn overview(top: &str, paths: &[&str], max_chars: usize) -> Vec<String> {
    let size =
        |entries: &[Entry]| entries.iter().map(|entry| entry.line().len() + 1).sum::<usize>();
    let mut level = Entry { path: top, files: paths }.children();
    let mut used = size(&level);
    let mut shown = Vec::new();
    while !level.is_empty() {
        level.sort_by_key(|entry| Reverse(entry.files.len()));
        for entry in std::mem::take(&mut level) {
            let children =
                if entry.is_folder() && used <= max_chars { entry.children() } else { Vec::new() };
            let opened = used + size(&children) - size(&[entry]);
            if children.is_empty() || opened > max_chars {
                shown.push(entry);
            } else {
                used = opened;
                level.extend(children);
            }
        }
    }

    // Even the top folder's own entries may be too many. Then the largest stay.
    let mut room = max_chars;
    let fits =
        |entry: &&Entry| room.checked_sub(size(&[**entry])).map(|left| room = left).is_some();
    let rest = shown.split_off(shown.iter().take_while(fits).count());
    shown.sort_by_key(|entry| entry.path);
    let mut lines: Vec<_> = shown.iter().map(Entry::line).collect();
    if !rest.is_empty() {
        lines.push(format!(
            "… and {} more files",
            rest.iter().map(|entry| entry.files.len()).sum::<usize>()
        ));
    }
    lines
}

impl<'a> Entry<'a> {
    fn is_folder(&self) -> bool {
        self.files != [self.path]
    }

    fn children(self) -> Vec<Self> {
        let start = self.path.len();
        let child_of =
            |path: &'a str| path[start..].find('/').map_or(path, |slash| &path[..=start + slash]);
        let groups = self.files.chunk_by(|a, b| child_of(a) == child_of(b));
        groups.map(|files| Self { path: child_of(files[0]), files }).collect()
    }

    fn line(&self) -> String {
        match self.files.len() {
            _ if !self.is_folder() => one_line(self.path).into(),
            1 => format!("{} (1 file)", one_line(self.path)),
            count => format!("{} ({count} files)", one_line(self.path)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATHS: [&str; 5] =
        ["a.txt", "src/lib/one.rs", "src/lib/two.rs", "src/main.rs", "tests/all_of_it.rs"];

    #[test]
    fn deeper_folders_are_counted() {
        assert_eq!(to_depth("", &PATHS, 1), ["a.txt", "src/ (3 files)", "tests/ (1 file)"]);
        assert_eq!(to_depth("src/", &PATHS[1..4], 1), ["src/lib/ (2 files)", "src/main.rs"]);
        assert_eq!(to_depth("", &PATHS, usize::MAX), PATHS);
    }

    #[test]
    fn an_overview_opens_what_fits_and_counts_every_file() {
        assert_eq!(overview("", &PATHS, 1000), PATHS);
        assert_eq!(
            overview("", &PATHS, 55),
            ["a.txt", "src/lib/ (2 files)", "src/main.rs", "tests/ (1 file)"]
        );
        assert_eq!(overview("", &PATHS, 20), ["src/ (3 files)", "… and 2 more files"]);
    }
}
