pub mod bundles;
pub mod config;
pub mod context;
pub mod diffs;
pub mod model;
pub mod text;
