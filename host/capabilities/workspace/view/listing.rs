//! Answers a walk from a view.

use std::ops::Range;

use super::Part;
use crate::base::skip::Skip;
use crate::capabilities::workspace::walk::PathFilter;
use crate::capabilities::workspace::{Listing, Location, Workspace};

/// The files that a walk would list, by their paths in the folder.
pub struct Selection<'a> {
    /// Each with its index in the view.
    pub files: Vec<(usize, &'a str)>,
    pub links: Vec<&'a str>,
    pub ignored: Vec<String>,
    pub skipped: Vec<Skip>,
}

impl Part {
    pub fn select(&self, workspace: &Workspace, filter: &PathFilter) -> Selection<'_> {
        let names = &self.view.names;
        let wanted = |path, is_folder| self.wanted(path, is_folder, workspace, filter);
        let entry = |path| wanted(path, names.folders.contains(path));

        let files =
            self.range().filter_map(|index| Some((index, wanted(&names.paths[index], false)?)));
        let ignored = names.ignored.iter().filter_map(|path| entry(path)).map(Into::into);
        let skipped = names
            .skipped
            .iter()
            .filter_map(|skip| Some(skip.reason.clone().at(entry(&skip.path)?)));
        let mut selection = Selection {
            files: files.collect(),
            links: Vec::new(),
            ignored: ignored.collect(),
            skipped: skipped.collect(),
        };
        for link in &names.links {
            let Some(path) = wanted(link, false) else { continue };
            match workspace.why_link_unlistable(&self.view.real.join(link)) {
                Some(reason) => selection.skipped.push(reason.at(path)),
                None => selection.links.push(path),
            }
        }
        selection
    }

    /// The path within the folder, if it lies there and the caller wants it and may see it.
    fn wanted<'a>(
        &self,
        path: &'a str,
        is_folder: bool,
        workspace: &Workspace,
        filter: &PathFilter,
    ) -> Option<&'a str> {
        let inner = path.strip_prefix(&self.prefix)?;
        let is_wanted = (is_folder || filter.matches(inner))
            && workspace.may_read_in(&self.view.real, path.as_ref(), is_folder);
        is_wanted.then_some(inner)
    }

    fn range(&self) -> Range<usize> {
        let paths = &self.view.names.paths;
        let start = paths.partition_point(|path| *path < self.prefix);
        start..start + paths[start..].partition_point(|path| path.starts_with(&self.prefix))
    }
}

impl Selection<'_> {
    pub fn into_listing(self, folder: Location) -> Listing {
        let paths = self.files.iter().map(|(_, path)| *path).chain(self.links);
        let mut files: Vec<String> = paths.map(Into::into).collect();
        files.sort();
        Listing { folder, files, ignored: self.ignored, skipped: self.skipped }
    }
}
