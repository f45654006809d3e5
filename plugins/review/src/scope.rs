//! The arguments that say which change is meant.

use changes::change::Change;
use changes::settings::default_base;
use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::git::{Range, Scope};
use toolpen_sdk::{Result, bail};

#[derive(Deserialize, JsonSchema)]
pub struct ScopeArguments {
    /// Default: what the other arguments imply, else staged. Unstaged includes untracked files.
    scope: Option<Kind>,
    commit_sha: Option<String>,
    /// The branch that it left, such as main.
    base_ref: Option<String>,
    /// Default: HEAD.
    target_ref: Option<String>,
    repository_path: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Staged,
    Unstaged,
    Commit,
    Branch,
    Files,
}

#[derive(Deserialize, JsonSchema)]
pub struct Branch {
    /// The branch that it left, such as main.
    base_ref: String,
    /// Default: HEAD.
    target_ref: Option<String>,
}

impl From<Branch> for Range {
    fn from(Branch { base_ref, target_ref }: Branch) -> Self {
        Self { base: base_ref, target: target_ref.unwrap_or("HEAD".into()) }
    }
}

impl ScopeArguments {
    pub fn load(self, paths: &[String]) -> Result<Change> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let commit = given(self.commit_sha);
        let base = given(self.base_ref);
        let target = given(self.target_ref);
        let hints = [
            (commit.is_some(), Kind::Commit, "commit_sha"),
            (base.is_some() || target.is_some(), Kind::Branch, "base_ref or target_ref"),
            (!paths.is_empty(), Kind::Files, "paths"),
        ];
        let mut implied = hints.iter().filter(|(is_given, ..)| *is_given);
        let kind =
            self.scope.or(implied.clone().next().map(|(_, kind, _)| *kind)).unwrap_or(Kind::Staged);
        if let Some((_, _, name)) = implied.find(|(_, other, _)| *other != kind) {
            bail!("{name} does not go with this scope: ask for one kind of change at a time");
        }
        let folder = self.repository_path.as_deref();
        if kind == Kind::Files {
            return Change::of_files(folder, paths);
        }
        let scope = match kind {
            Kind::Unstaged => Scope::Unstaged,
            Kind::Commit => Scope::Commit(commit.unwrap_or("HEAD".into())),
            Kind::Branch => {
                let base_ref = base.map_or_else(default_base, Ok)?;
                Scope::Branch(Branch { base_ref, target_ref: target }.into())
            }
            Kind::Staged | Kind::Files => Scope::Staged,
        };
        Change::of_scope(folder, &scope)
    }
}
