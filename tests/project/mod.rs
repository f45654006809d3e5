//! The source tree and the docs themselves.

mod architecture;
mod docs;
