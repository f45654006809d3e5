//! The tools that show a diff.

use changes::change::{Change, commit_of, listed, shortened};
use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::Result;
use toolpen_sdk::git::{Range, Scope};
use toolpen_sdk::markdown::fence;
use toolpen_sdk::page::Room;

use crate::scope::Branch;

#[derive(Deserialize, JsonSchema)]
struct Page {
    /// A folder of the repository. Default: the first root.
    repository_path: Option<String>,
    /// To continue a long diff.
    #[serde(default)]
    offset: usize,
}

/// Show the staged diff, without lock files and build output. Credentials are masked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StagedDiff {
    #[serde(flatten)]
    page: Page,
}

/// Show one commit's message and its filtered diff against its first parent.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommitDiff {
    /// A hash, branch or tag.
    commit_sha: String,
    #[serde(flatten)]
    page: Page,
}

/// Show what target_ref changed since it left base_ref, filtered.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BranchDiff {
    #[serde(flatten)]
    branch: Branch,
    #[serde(flatten)]
    page: Page,
}

pub fn get_staged_diff(StagedDiff { page }: StagedDiff) -> Result<String> {
    let change = page.load(&Scope::Staged)?;
    page.show(&change, "No changes are staged.", "## Staged Changes (Filtered)", "")
}

pub fn get_commit_diff(CommitDiff { commit_sha, page }: CommitDiff) -> Result<String> {
    let change = page.load(&Scope::Commit(commit_sha))?;
    let (id, message) = commit_of(&change)?;
    let heading = format!(
        "## Commit {}\n\n**Message:** {}",
        &id[..8],
        shortened(&message).replace('\n', "\n> ")
    );
    page.show(&change, &format!("The commit {} has no changes.", &id[..8]), &heading, "")
}

pub fn get_branch_diff(BranchDiff { branch, page }: BranchDiff) -> Result<String> {
    let range = Range::from(branch);
    let empty = format!("{} has no changes since it left {}.", range.target, range.base);
    let heading = format!("## Branch Diff: {} → {}", range.base, range.target);
    let change = page.load(&Scope::Branch(range))?;
    let heading = format!("{heading}\n\n**Files changed:** {}", change.files.len());
    let paths = listed(change.files.iter().map(|file| &file.path), "\n- ");
    page.show(&change, &empty, &heading, &format!("\n\n**Changed files:**\n- {paths}"))
}

impl Page {
    fn load(&self, scope: &Scope) -> Result<Change> {
        Change::of_scope(self.repository_path.as_deref(), scope)
    }

    fn show(
        &self,
        change: &Change,
        if_empty: &str,
        heading: &str,
        after_stats: &str,
    ) -> Result<String> {
        let warnings = change.warnings();
        let warnings = if warnings.is_empty() {
            String::new()
        } else {
            format!("\n**Warning:** {}", listed(warnings.iter(), "\n**Warning:** "))
        };
        if change.files.is_empty() {
            return Ok(format!("{if_empty}{warnings}"));
        }
        let stats = change.stats();
        let mut result = format!(
            "{heading}\n\n**Stats:** {} of {} files included",
            stats.included_files, stats.total_files
        );
        let lists =
            [("left out", &stats.filtered_files), ("large, but included", &stats.large_files)];
        let lists = lists.iter().filter(|(_, paths)| !paths.is_empty());
        let lists: Vec<_> =
            lists.map(|(what, paths)| format!("{what}: {}", listed(paths.iter(), ", "))).collect();
        if !lists.is_empty() {
            result += &format!("\n**Filtered:** {}", lists.join("; "));
        }

        let patch = change.patch();
        result.extend([&warnings, after_stats, "\n\n"]);
        let part = Room::below(&result).part(&patch, self.offset)?;
        result.extend([fence("diff", part.text), part.footer]);
        Ok(result)
    }
}
