//! Repositories made by git itself.

use std::path::Path;

use serde_json::{Value, json};

use super::{Client, Scratch};

impl Scratch {
    /// The root is a repository with no commit yet, and the user has a name.
    pub fn repository() -> Self {
        let user = "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n\
                    [protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n";
        let scratch =
            Self::new().file("../user/.gitconfig", user).variable("GIT_CONFIG_NOSYSTEM", "1");
        scratch.git("init -q");
        scratch
    }

    /// As [`Self::repository`], with its refs in a reftable. None if this git is too old for that.
    pub fn with_reftable() -> Option<Self> {
        let scratch = Self::repository();
        std::fs::remove_dir_all(scratch.root.join(".git")).unwrap();
        if !scratch.try_git("init -q --ref-format=reftable").status.success() {
            super::skip("reftable needs git 2.45");
            return None;
        }
        Some(scratch)
    }

    /// The arguments are split at spaces.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let output = self.try_git(arguments);
        assert!(
            output.status.success(),
            "git {arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    pub fn try_git(&self, arguments: &str) -> std::process::Output {
        self.command("git", &arguments.split(' ').collect::<Vec<_>>())
            .output()
            .expect("these tests need git")
    }

    pub fn staged(self) -> Self {
        self.git("add -A");
        self
    }

    pub fn committed(self) -> Self {
        self.git("add -A");
        self.git("commit -q --allow-empty -m saved");
        self
    }

    pub fn append(&self, path: &str, text: &str) {
        let old = std::fs::read_to_string(self.root.join(path)).unwrap_or_default();
        self.write(path, old + text);
    }

    /// Writes a shell script, and returns its absolute path.
    pub fn script(&self, path: &str, body: &str) -> String {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        self.set_executable(path, true);
        dunce::canonicalize(self.root.join(path)).unwrap().to_str().unwrap().into()
    }

    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn set_executable(&self, path: impl AsRef<Path>, is_executable: bool) {
        #[cfg(unix)]
        {
            let mode = std::os::unix::fs::PermissionsExt::from_mode(if is_executable {
                0o755
            } else {
                0o644
            });
            std::fs::set_permissions(self.root.join(path), mode).unwrap();
        }
    }
}

impl Client {
    pub fn staged_patch(&mut self) -> String {
        self.call("get_staged_review_bundle", json!({})).json()["filteredDiff"]
            .as_str()
            .unwrap()
            .into()
    }

    /// The text of the `review` prompt, or of its error.
    pub fn review_prompt(&mut self, arguments: Value) -> String {
        let response =
            self.request("prompts/get", json!({ "name": "review", "arguments": arguments }));
        let text = response["result"]["messages"][0]["content"]["text"].as_str();
        text.or(response["error"]["message"].as_str()).unwrap().into()
    }

    pub fn unstaged_patch(&mut self) -> String {
        let prompt = self.review_prompt(json!({ "scope": "unstaged" }));
        let Some((_, rest)) = prompt.split_once("```diff\n") else {
            assert_eq!(prompt, "There are no changes to review.");
            return String::new();
        };
        rest[..rest.rfind("```").unwrap()].into()
    }

    pub fn status(&mut self) -> String {
        self.call("git_status", json!({})).ok()
    }

    pub fn stage(&mut self, paths: &[&str]) -> super::Outcome {
        self.call("git_stage", json!({ "paths": paths }))
    }

    pub fn commit(&mut self, message: &str) -> super::Outcome {
        self.call("create_commit", json!({ "commit_message": message }))
    }
}
