//! The `[workspace]` table.

use serde::Deserialize;

use super::protection::{SecretsFiles, can_be_lifted, liftable_labels};
use crate::base::invalid::InvalidSetting;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct WorkspaceSettings {
    /// Names of editor and agent files that the file tools may write after all.
    pub(super) writable: Vec<String>,
    /// Globs for the secrets files that tools may use after all.
    pub(super) allow_secrets: Vec<String>,
}

impl WorkspaceSettings {
    pub fn check(&self) -> Result<(), InvalidSetting> {
        if let Some(index) = self.writable.iter().position(|entry| !can_be_lifted(entry)) {
            let problem = format!(
                "must be a hidden name other than .git, such as .vscode, or one of: {}",
                liftable_labels().join(", ")
            );
            return Err(InvalidSetting::new(format!("writable[{index}]"), problem));
        }
        match SecretsFiles::new(&self.allow_secrets) {
            Ok(_) => Ok(()),
            Err(error) => Err(InvalidSetting::new("allow_secrets", format!("is wrong: {error}"))),
        }
    }
}
