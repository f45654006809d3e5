//! Third-party plugins: their life, rights, sandbox and interface.

mod interface;
mod lifecycle;
mod rights;
mod sandbox;
