//! The tools: their arguments, and the form of their results.

pub mod context;
pub mod diffs;
pub mod model;
pub mod prompts;
