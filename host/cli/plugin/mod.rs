//! `toolpen plugin`.

mod install;
mod list;
mod scaffold;

use std::sync::Arc;

use anyhow::Result;

use super::arguments::PluginCommand;
use crate::toolbox::Toolbox;

pub async fn run(toolbox: &Arc<Toolbox>, command: PluginCommand) -> Result<()> {
    match command {
        PluginCommand::New { name, lang } => scaffold::write(&name, lang)?,
        PluginCommand::Install(install) => install::run(toolbox, install).await?,
        PluginCommand::List => list::run(toolbox).await?,
        PluginCommand::Allow { name, rights, revoke } => {
            let stored = if revoke {
                toolbox.revoke(&name, rights).await?
            } else {
                toolbox.allow(&name, rights).await?
            };
            eprintln!("{name} (SHA-256 {}) may {}.", stored.digest, list::in_words(&stored.rights));
        }
        PluginCommand::Remove { name } => {
            toolbox.remove(&name)?;
            eprintln!("Removed {name}, with its rights and its data.");
        }
    }
    Ok(())
}
