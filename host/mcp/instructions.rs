//! What the server tells a client's model about itself. Some clients show their model nothing else
//! until it asks for a tool.

use crate::toolbox::Toolbox;

const PURPOSE: &str = "toolpen works on the user's project inside a sandbox: it finds, reads and edits \
    files, uses git, and hands bulk reading and reviews to a local model. Prefer it to a shell for \
    those. Its answers are short, and say what they left out and how to get it.";

const PATHS: &str = "A relative path starts at the first root. For another root or a git worktree, \
    give absolute paths, and name that folder to the git tools.";

pub fn instructions(toolbox: &Toolbox) -> String {
    let table = toolbox.table();
    let hints = table.start_hints(&toolbox.config().tools);
    let hints: String = hints.map(|(tool, purpose)| format!("\n- {tool} to {purpose}")).collect();
    if hints.is_empty() {
        format!("{PURPOSE}\n{PATHS}")
    } else {
        format!("{PURPOSE}\nStart with:{hints}\n{PATHS}")
    }
}
