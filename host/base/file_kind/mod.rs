//! What a file is: its language, whether it is a test, and whether a tool wrote it.
//!
//! Search, the import graph and the plugins all ask here, so that they agree.

mod generated;
mod language;
mod role;

pub use self::generated::{has_generated_header, has_generated_name, is_minified};
pub use self::language::{Family, Language, is_source};
pub use self::role::{Role, tested_name};
