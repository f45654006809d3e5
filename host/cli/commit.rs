//! `toolpen commit`.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::arguments::Commit;
use super::terminal::{self, Terminal};

pub async fn run(terminal: &Terminal, commit: Commit) -> Result<()> {
    if commit.prompt.is_wanted() {
        return terminal.hand_over_prompt("commit", json!({}), &commit.prompt).await;
    }
    ensure!(
        !(commit.yes && terminal.toolbox().is_read_only()),
        "nothing may be committed with --read-only"
    );
    let message = terminal
        .call_for_text("generate_commit_message", json!({ "model_name": commit.model }))
        .await?;
    terminal::print(&message)?;
    let is_confirmed = commit.yes
        || (terminal::is_interactive() && terminal::confirm("\nCommit with this message?"));
    if !is_confirmed {
        eprintln!("Nothing was committed. With --yes, toolpen commits without asking.");
        return Ok(());
    }
    let result =
        terminal.call_for_text("create_commit", json!({ "commit_message": message })).await?;
    let result: Value = serde_json::from_str(&result)?;
    eprintln!("Committed {}.", result["commitSha"].as_str().unwrap_or_default());
    Ok(())
}
