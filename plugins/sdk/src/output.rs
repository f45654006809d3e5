use serde::Serialize;

use crate::{Content, Output, Result};

/// What a tool may return.
pub trait IntoOutput {
    /// The result as the client gets it.
    fn into_output(self) -> Result<Output>;
}

/// A value sent as indented JSON in one text block.
pub struct Json<T>(pub T);

impl IntoOutput for Output {
    fn into_output(self) -> Result<Output> {
        Ok(self)
    }
}

impl IntoOutput for String {
    fn into_output(self) -> Result<Output> {
        Ok(Output { content: vec![Content::Text(self)], structured: None })
    }
}

impl<T: Serialize> IntoOutput for Json<T> {
    fn into_output(self) -> Result<Output> {
        serde_json::to_string_pretty(&self.0)?.into_output()
    }
}
