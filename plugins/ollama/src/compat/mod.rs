//! `query_ollama_with_files`, with the DOS-style masks and the report of the bridge that toolpen
//! replaces.

mod mask;
mod with_files;

pub use self::with_files::query_ollama_with_files;
