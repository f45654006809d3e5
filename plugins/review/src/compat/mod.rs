//! The tools that exist for callers of the VS Code extension that toolpen replaces. Their results
//! keep its fields.

pub mod bundles;
pub mod config;
mod prose_findings;
pub mod prose_tools;
