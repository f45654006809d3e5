//! What every layer needs, and what knows nothing of plugins, workspaces or the protocol.

pub mod activity;
pub mod diff;
pub mod file_kind;
pub mod glob;
pub mod hash;
pub mod home;
pub mod http;
pub mod invalid;
pub mod limits;
pub mod paths;
pub mod program;
pub mod recent;
pub mod scheduler;
pub mod skip;
pub mod system_limits;
pub mod text;
pub mod threads;
pub mod wasm;
