//! `update_file`, which exists for callers of the VS Code extension that toolpen replaces.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::Result;
use toolpen_sdk::workspace::Expected;

use crate::change::{NewContent, write};

/// Replace the whole content of a file that exists.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateFile(NewContent);

pub fn update_file(UpdateFile(new): UpdateFile) -> Result<String> {
    write(new, Expected::Exists)
}
