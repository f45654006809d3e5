//! `toolpen plugin`.

mod install;
mod list;
mod scaffold;

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::arguments::PluginCommand;
use crate::home;
use crate::runtime::{Grant, Granted};
use crate::store::Store;
use crate::toolbox::{self, BUILTINS, Note, Toolbox};

pub async fn run(toolbox: &Arc<Toolbox>, command: PluginCommand) -> Result<()> {
    match command {
        PluginCommand::New { name, lang } => scaffold::write(&name, lang),
        PluginCommand::Install(install) => install::run(toolbox, install).await,
        PluginCommand::List => list::run(toolbox).await,
        PluginCommand::Allow { name, rights, revoke } => {
            allow(toolbox, &name, rights, revoke).await
        }
        PluginCommand::Remove { name } => remove(toolbox, &name),
    }
}

async fn allow(toolbox: &Toolbox, name: &str, grants: Vec<Grant>, revoke: bool) -> Result<()> {
    check_installed(toolbox, name)?;
    toolbox.settle_one(name).await;
    let folder = toolbox.folder();
    let plugin = &folder.plugins[name];
    let manifest = plugin.manifest().with_context(|| {
        format!("{name} is not loaded: {}", plugin.problem.as_deref().unwrap_or_default())
    })?;
    let change = if revoke { Granted::revoke } else { Granted::allow };
    let granted = change(&toolbox.config.home, name, &manifest.digest, grants)?;
    eprintln!("{name} (SHA-256 {}) may {}.", granted.digest, list::in_words(&granted.rights));
    Ok(())
}

fn remove(toolbox: &Toolbox, name: &str) -> Result<()> {
    check_installed(toolbox, name)?;
    let home = &toolbox.config.home;
    // A file whose name was refused has nothing else, and that name may be another's.
    if toolbox::check_name(name, std::iter::empty()).is_ok() {
        Granted::remove(home, name)?;
        Store::remove_all(home, name)?;
        if let Some(Note { manifest, .. }) = Note::read(home, name) {
            manifest.forget(home)?;
        }
        home::remove(&Note::path(home, name))?;
    }
    home::remove(&toolbox::path_of(home, name))?;
    eprintln!("Removed {name}, with its rights and its data.");
    Ok(())
}

fn check_installed(toolbox: &Toolbox, name: &str) -> Result<()> {
    if toolbox.folder().plugins.contains_key(name) {
        Ok(())
    } else if BUILTINS.iter().any(|builtin| builtin.name == name) {
        bail!(
            "{name} is built in, and its rights are fixed. --plugins and --read-only narrow what a server offers"
        )
    } else {
        bail!("there is no plugin named {name}: `toolpen plugin list` shows them")
    }
}
