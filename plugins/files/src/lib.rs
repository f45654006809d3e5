//! The file tools.

mod change;
mod compat;
mod edit;
mod language;
mod list;
mod read;
mod splice;

use toolpen_sdk::Effect::{Destroys, Reads};
use toolpen_sdk::Plugin;

toolpen_sdk::plugin!(
    Plugin::default()
        .tool("get_file_content", Reads, read::get_file_content)
        .tool("list_files", Reads, list::list_files)
        .tool("write_file", Destroys, change::write_file)
        .tool("update_file", Destroys, compat::update_file)
        .tool("edit_file", Destroys, edit::edit_file)
        .tool("move_file", Destroys, change::move_file)
        .tool("delete_file", Destroys, change::delete_file)
);
