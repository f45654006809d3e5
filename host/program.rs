//! Finds a program that the user's config names.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::repo::real;

/// Where it is, unless that is in one of the `untrusted` folders, where an agent could have
/// written it or what it loads. `setting` is the one that names it.
pub fn find(name: &str, setting: &str, untrusted: &[PathBuf]) -> Result<PathBuf> {
    let found = which::which_in(name, std::env::var_os("PATH"), "/")
        .ok()
        .filter(|program| program.is_absolute());
    let program =
        found.with_context(|| format!("{name} was not found: install it, or change {setting}"))?;
    // A virtual environment's python is a link out of it, so its folder counts as well.
    let places = [real(&program), real(program.parent().unwrap_or(&program))];
    if untrusted.iter().any(|root| places.iter().any(|place| place.starts_with(root))) {
        bail!(
            "{} lies in the workspace, so it is not run: set {setting} to one outside",
            program.display()
        );
    }
    Ok(program)
}
