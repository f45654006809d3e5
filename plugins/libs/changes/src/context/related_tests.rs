//! Ranks the tests of a file.

use std::cmp::Reverse;

use toolpen_sdk::Result;
use toolpen_sdk::syntax::{Project, Test, TestSearch};

/// The best first: those that are named after the file and use it, then those that are named after
/// it, then the others. Among equals, the one that uses more of it wins, and then the nearer one.
pub fn find(project: &Project, path: &str) -> Result<TestSearch> {
    let mut found = project.find_tests(path)?;
    let shared_folders = |test: &Test| {
        path.split('/').filter(|folder| test.path.split('/').any(|other| other == *folder)).count()
    };
    found.tests.sort_by_cached_key(|test| {
        let uses_it = test.imports_it || !test.names_used.is_empty();
        Reverse((
            test.is_named && uses_it,
            test.is_named,
            test.names_used.len(),
            shared_folders(test),
        ))
    });
    Ok(found)
}
