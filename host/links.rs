//! Where a path leads, link by link.

use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
pub const MOST_LINKS: usize = 40;

/// Each link that the system would pass on its way from `folder` to `path`, and then the place
/// where it ends, whether or not anything is there. Whoever can change one of them decides what
/// `path` means. `folder` is free of links.
pub fn follow(folder: &Path, path: &Path) -> Vec<PathBuf> {
    let mut stops = Vec::new();
    let mut here = folder.to_owned();
    let mut rest = path.to_owned();
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else { break };
        let mut after = components.as_path().to_owned();
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(here.pop()),
            Component::Prefix(_) | Component::RootDir => here.push(component),
            Component::Normal(name) => {
                here.push(name);
                if stops.len() < MOST_LINKS
                    && let Ok(target) = here.read_link()
                {
                    stops.push(here.clone());
                    here.pop();
                    after = target.join(after);
                }
            }
        }
        rest = after;
    }
    stops.push(here);
    stops
}
