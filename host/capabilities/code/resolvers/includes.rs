//! C and C++. The compiler's search path is not known, so the nearest file of that name stands in.
//! Every branch of an `#if` counts.

use super::{Importer, Resolver, join, nearest};
use crate::base::paths::name_of;
use crate::capabilities::code::facts::{Import, ImportKind};
use crate::capabilities::code::project::Layout;

pub struct Includes;

impl Resolver for Includes {
    fn resolve(&self, layout: &Layout, importer: &Importer, import: &Import) -> Vec<String> {
        let name = importer.specifier(import);
        let is_quoted = import.kind == ImportKind::File;
        let beside =
            if is_quoted { layout.first_existing([join(importer.folder(), name)]) } else { None };
        // `<time.h>` is the system's, even where the project has a file of that name among its sources.
        let is_on_path = |path: &&String| {
            let folder = path[..path.len() - name.len()].trim_end_matches('/');
            is_quoted
                || matches!(name_of(folder), "include" | "inc")
                || (name.contains('/') && matches!(name_of(folder), "" | "src"))
        };
        Vec::from_iter(
            beside.or_else(|| nearest(importer.path, layout.ending_in(name).filter(is_on_path))),
        )
    }

    fn imports_other_files(&self) -> bool {
        true
    }
}
