//! The file tools.

mod change;
mod compat;
mod edit;
mod image;
mod language;
mod list;
mod nearest;
mod read;
mod revision;
mod splice;
mod syntax_check;

use toolpen_sdk::Effect::{Destroys, Reads};
use toolpen_sdk::Plugin;

toolpen_sdk::plugin!(
    Plugin::default()
        .closed_world()
        .tool("get_file_content", Reads, read::get_file_content)
        .title("Read file")
        .start_with("read a file or only some of its lines")
        .tool("list_files", Reads, list::list_files)
        .title("List files")
        .start_with("see how the project is laid out")
        .tool("write_file", Destroys, change::write_file)
        .title("Write file")
        .idempotent(true)
        .for_agents()
        .tool("update_file", Destroys, compat::update_file)
        .title("Replace file")
        .idempotent(true)
        .tool("edit_file", Destroys, edit::edit_file)
        .title("Edit file")
        .idempotent(false)
        .start_with("change a file")
        .tool("move_file", Destroys, change::move_file)
        .title("Move file")
        .idempotent(true)
        .for_agents()
        .tool("delete_file", Destroys, change::delete_file)
        .title("Delete file")
        .idempotent(true)
        .for_agents()
);
