//! What the host can do for a plugin. Nothing here knows of plugins or of WebAssembly: the runtime
//! checks a plugin's rights, and then calls these.
//!
//! `search` and `code` stand on `git`, which stands on `workspace`. `external` stands on `models`.

pub mod code;
pub mod external;
pub mod git;
pub mod models;
pub mod search;
pub mod store;
pub mod workspace;
