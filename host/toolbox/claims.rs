//! Which plugin owns which name. No plugin can take a name from another, or pass for another.

use std::collections::HashMap;
use std::fmt;

use heck::ToSnakeCase;

use super::BUILTINS;

const MAX_NAME_BYTES: usize = 40;

/// A name that only one plugin may hold.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    Tool(String),
    Resource(String),
    /// Holds the start of a template. Two that start alike could serve the same address.
    Template(String),
    Prompt(String),
    /// One spelling of the plugin's own name.
    PluginName(String),
}

/// The plugin that holds each claim. A claim stands as it is displayed, which is how it is stored.
pub type Owners = HashMap<String, String>;

#[derive(Debug, thiserror::Error)]
pub enum NameError {
    #[error("a plugin's name is 1 to {MAX_NAME_BYTES} letters, digits, - and _")]
    Malformed,
    #[error("a built-in plugin has that name")]
    Builtin,
    #[error("its name is too like that of {0}")]
    TooLike(String),
    #[error("the {claim} belongs to the plugin {owner}")]
    Taken { claim: Claim, owner: String },
}

impl Claim {
    /// A name also picks a table of settings and a folder of data, in whatever case it is written.
    pub fn of_plugin_name(name: &str) -> [Self; 2] {
        [name.to_snake_case(), name.to_lowercase()].map(Self::PluginName)
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tool(name) => write!(formatter, "tool {name}"),
            Self::Resource(uri) => write!(formatter, "resource {uri}"),
            Self::Template(start) => write!(formatter, "resource {start}…"),
            Self::Prompt(name) => write!(formatter, "prompt {name}"),
            Self::PluginName(name) => write!(formatter, "name {name}"),
        }
    }
}

/// Checks a name for a plugin that is not built in.
pub fn check_plugin_name(name: &str) -> Result<(), NameError> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if !starts_well || !name.chars().all(is_plain) || name.len() > MAX_NAME_BYTES {
        return Err(NameError::Malformed);
    }
    let own = Claim::of_plugin_name(name);
    let mut builtin = BUILTINS.iter().flat_map(|builtin| Claim::of_plugin_name(builtin.name));
    if builtin.any(|claim| own.contains(&claim)) {
        return Err(NameError::Builtin);
    }
    Ok(())
}

/// Checks that no plugin but the one named `plugin` holds any of these.
pub fn check_free(
    claims: impl Iterator<Item = Claim>,
    plugin: &str,
    owners: &Owners,
) -> Result<(), NameError> {
    for claim in claims {
        match (owners.get(&claim.to_string()), claim) {
            (Some(owner), _) if owner == plugin => {}
            (Some(owner), Claim::PluginName(_)) => return Err(NameError::TooLike(owner.clone())),
            (Some(owner), claim) => return Err(NameError::Taken { claim, owner: owner.clone() }),
            (None, _) => {}
        }
    }
    Ok(())
}
