//! What the two WebAssembly engines share: the one for plugins, and the one for parsers.

pub mod code_cache;
mod epoch;

pub use self::epoch::{Ticker, Ticking};
