//! Finding text, code and imports.

mod code;
mod imports;
mod registry;
mod text;
