//! Over generated histories with branches and merges, the git tools say what git says.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::history::{applied, mutate};
use crate::support::{Client, Scratch, seeds};

/// `just fuzz` tries more.
const HISTORIES: u64 = 40;
const STORY: &str = "story.py";

struct History {
    seed: u64,
    rng: Rng,
    scratch: Scratch,
    client: Client,
    known: Vec<std::path::PathBuf>,
}

/// A path in a result, which is a JSON string if it holds a control character.
fn unquoted(path: &str) -> String {
    if path.contains(['\\']) {
        serde_json::from_str(path).unwrap_or(path.into())
    } else {
        path.into()
    }
}

impl History {
    fn git(&self, arguments: &[&str]) -> String {
        let output = self
            .scratch
            .command("git", arguments)
            .env("GIT_LITERAL_PATHSPECS", "1")
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.client.call(tool, arguments).ok()
    }

    /// Lines are unique, so that a blame has only one right answer.
    fn edit_story(&mut self) {
        let text = std::fs::read_to_string(self.scratch.root.join(STORY)).unwrap_or_default();
        let mut lines: Vec<_> = text.lines().map(String::from).collect();
        let at = self.rng.usize(..=lines.len());
        let new: Vec<_> =
            (0..self.rng.usize(1..6)).map(|_| format!("x = {}", self.rng.u32(..))).collect();
        lines.splice(at..lines.len().min(at + self.rng.usize(..2)), new);
        self.scratch.write(STORY, lines.join("\n") + "\n");
    }

    fn check_status(&mut self) {
        let mut ours = BTreeSet::new();
        let mut section = String::new();
        for line in self.client.status().lines().skip(1).filter(|line| *line != "No changes.") {
            match line.strip_suffix(':') {
                Some(title) => section = title.into(),
                None if section == "Untracked" => _ = ours.insert(format!("?? {}", unquoted(line))),
                None => match line[2..].split_once(" -> ") {
                    Some((old, new)) => ours.extend([
                        format!("Staged D {}", unquoted(old)),
                        format!("Staged A {}", unquoted(new)),
                    ]),
                    None => {
                        _ = ours.insert(format!(
                            "{section} {} {}",
                            &line[..1],
                            unquoted(&line[2..])
                        ))
                    }
                },
            }
        }
        let mut theirs = BTreeSet::new();
        for entry in self
            .git(&["--no-optional-locks", "status", "-z", "-uall", "--no-renames"])
            .split_terminator('\0')
        {
            let letters = entry[..2].replace('T', "M");
            if letters == "??" {
                theirs.insert(entry.into());
                continue;
            }
            let changed =
                letters.chars().zip(["Staged", "Unstaged"]).filter(|(letter, _)| *letter != ' ');
            theirs.extend(
                changed.map(|(letter, section)| format!("{section} {letter} {}", &entry[3..])),
            );
        }
        assert_eq!(ours, theirs, "seed {}", self.seed);
    }

    /// Runs git on a copy of the index, and the tool on the index itself.
    fn check_staging(&mut self, path: &str, unstage: bool) {
        let copy = self.scratch.top.join("copy");
        std::fs::copy(self.scratch.root.join(".git/index"), &copy).unwrap();
        let written =
            std::fs::metadata(self.scratch.root.join(".git/index")).unwrap().modified().unwrap();
        std::fs::File::open(&copy).unwrap().set_modified(written).unwrap();
        let script = format!(
            "git {} -- \"$0\"; git ls-files -s -z",
            if unstage { "reset -q" } else { "add" }
        );
        let mut git = self.scratch.command("sh", &["-c", &script, path]);
        let theirs =
            git.env("GIT_INDEX_FILE", copy).env("GIT_LITERAL_PATHSPECS", "1").output().unwrap();
        let outcome = self.client.call("git_stage", json!({ "paths": [path], "unstage": unstage }));
        assert_eq!(
            self.git(&["ls-files", "-s", "-z"]),
            String::from_utf8(theirs.stdout).unwrap(),
            "seed {}, {path:?}, unstage {unstage}: {}",
            self.seed,
            outcome.text
        );
    }

    fn some_path(&mut self) -> String {
        let paths = self.git(&["ls-files", "-z", "-co"]);
        let path = self.rng.choice(paths.split_terminator('\0').collect::<Vec<_>>()).unwrap();
        if self.rng.bool() { path.into() } else { path.split('/').next().unwrap().into() }
    }

    fn step(&mut self) {
        mutate(&mut self.rng, &self.scratch, &mut self.known);
        self.edit_story();
        let path = self.some_path();
        self.check_staging(&path, false);
        self.edit_story();
        self.check_status();
        let patch = self.call("git_diff", json!({}));
        self.check_staging(".", false);
        assert_eq!(
            applied(&self.scratch, "HEAD", &patch),
            self.git(&["write-tree"]).trim(),
            "seed {}",
            self.seed
        );
        if self.rng.u8(..3) == 0 {
            let path = self.some_path();
            self.check_staging(&path, true);
        }
        self.client.stage(&[STORY]).ok();
        self.client.commit("step").ok();
    }

    fn check_log(&mut self, revision: &str, path: Option<&str>) {
        let ours = self
            .call("git_log", json!({ "revision": revision, "path": path, "repository_path": "." }));
        let ours: Vec<_> = ours.lines().filter(|line| !line.starts_with("No commit")).collect();
        let format = ["log", "--abbrev=8", "--format=%h %as %an: %s", revision, "--"];
        let theirs = self.git(&[&format[..], path.as_slice()].concat());
        assert_eq!(
            ours,
            theirs.lines().collect::<Vec<_>>(),
            "seed {}, {revision} {path:?}",
            self.seed
        );
    }

    fn check_blame(&mut self, revision: Option<&str>) {
        let mut ours = Vec::new();
        let mut commit = String::new();
        for line in
            self.call("git_blame", json!({ "file_path": STORY, "revision": revision })).lines()
        {
            if line.starts_with("  ") {
                ours.push(commit.clone());
            } else {
                commit = line[..8].replace("Not comm", "00000000");
            }
        }
        let theirs =
            self.git(&[&["blame", "-ls", "--root"], revision.as_slice(), &["--", STORY]].concat());
        assert_eq!(
            ours,
            theirs.lines().map(|line| &line[..8]).collect::<Vec<_>>(),
            "seed {}",
            self.seed
        );
    }

    fn check(&mut self) {
        self.step();
        self.scratch.git("checkout -q -b side");
        self.step();
        self.scratch.git("checkout -q -f main");
        self.step();
        // Whatever is left in conflict is resolved by staging it as it is.
        self.scratch.git("reset -q --hard");
        self.scratch.git("clean -qfd");
        self.scratch.try_git("merge -q --no-commit -X ours side");
        self.check_staging(".", false);
        self.client.commit("merge").ok();
        if self.seed % 10 < 2 {
            self.scratch.git("gc -q");
        }
        let path = self.some_path();
        for revision in ["HEAD", "side..main", "main~1...side"] {
            self.check_log(revision, None);
            self.check_log(revision, Some(&path));
        }
        self.check_log("HEAD", Some(STORY));
        self.edit_story();
        self.check_blame(None);
        self.check_blame(Some("side"));
        self.scratch.git("fsck --strict");
    }
}

fn check_histories(repository: impl Fn() -> Option<Scratch>, parity: u64) {
    for seed in seeds(HISTORIES).filter(|seed| seed % 2 == parity) {
        let Some(scratch) = repository() else { return };
        let scratch = scratch.file(STORY, "x = 0\n").committed();
        let client = scratch.client();
        History { seed, rng: Rng::with_seed(seed), scratch, client, known: Vec::new() }.check();
    }
}

#[test]
fn the_git_tools_agree_with_git_on_refs_in_files() {
    check_histories(|| Some(Scratch::repository()), 0);
}

#[test]
fn the_git_tools_agree_with_git_on_a_reftable() {
    check_histories(Scratch::with_reftable, 1);
}
