//! What the built-in plugins share: a change as a model may see it, the code
//! around it, and the model to ask.

pub mod change;
pub mod condense;
pub mod context;
mod filter;
pub mod guidance;
pub mod lines;
pub mod model;
pub mod place;
pub mod secrets;
pub mod settings;
mod yaml;
