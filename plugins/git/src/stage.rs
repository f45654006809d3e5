//! `git_stage`.

use changes::place::Place;
use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::{Result, git};

use crate::given;
use crate::status::{rows, section, skipped_lines};

/// Stage files as `git add` does, deletions too, and show all that is staged.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitStage {
    /// Files, folders or globs. `.` is everything.
    paths: Vec<String>,
    /// Take them out of the next commit instead. The files stay as they are.
    #[serde(default)]
    unstage: bool,
    repository_path: Option<String>,
}

pub fn git_stage(arguments: GitStage) -> Result<String> {
    let first = arguments.paths.first().map(String::as_str);
    let place = Place::open(given(&arguments.repository_path), first)?;
    let paths = arguments.paths.iter().map(|path| place.in_repository(path));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    let mut skipped = Vec::new();
    if arguments.unstage {
        git::unstage(&place.repository, &paths)?;
    } else {
        skipped = git::stage(&place.repository, &paths)?;
    }
    // The index has changed by now, so an error would say something untrue.
    let staged = match place.repository.staged_paths() {
        Ok(staged) if staged.is_empty() => "Nothing in the roots is staged.".into(),
        Ok(staged) => section("Staged", &rows(&place, staged), 1),
        Err(error) => format!(
            "Done, but what is staged cannot be listed: {}",
            toolpen_sdk::Error::from(error)
        ),
    };
    Ok([vec![staged], skipped_lines(&place, skipped)].concat().join("\n"))
}
