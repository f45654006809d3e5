//! `toolpen trust`.

use anyhow::{Context, Result, ensure};

use super::arguments::Trust;
use super::terminal;
use crate::base::home::Home;
use crate::base::home::marks::Mark::Trusted;
use crate::base::home::marks::TRUST_WARNING;
use crate::base::paths;
use crate::base::text::printable;
use crate::capabilities::workspace::git_dir::enclosing_work_tree;

pub fn run(home: &Home, Trust { path, revoke }: Trust) -> Result<()> {
    let folder = paths::real(&std::path::absolute(path)?);
    let shown = |folder: &std::path::Path| printable(&folder.display().to_string());
    if revoke {
        // The repository may be gone by now.
        let work_tree = if Trusted.is_on(home, &folder) {
            &folder
        } else {
            enclosing_work_tree(&folder).unwrap_or(&folder)
        };
        Trusted.clear(home, work_tree)?;
        eprintln!("The commit hooks of {} will not run.", shown(work_tree));
        return Ok(());
    }
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let work_tree = enclosing_work_tree(&folder)
        .with_context(|| format!("{} is not in a git work tree", folder.display()))?;
    let question = format!(
        "{}\nLet toolpen's commits run the hooks of {} from now on?",
        TRUST_WARNING,
        work_tree.display()
    );
    ensure!(
        terminal::confirm(&question),
        "the repository is not trusted, because the answer was not `y`"
    );
    Trusted.set(home, work_tree)?;
    eprintln!("Trusted. `toolpen trust --revoke` takes that back.");
    Ok(())
}
