//! Over generated histories, each of our diffs takes git from the old tree to its own new one.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::json;

use crate::support::{Scratch, seeds};

const HISTORIES: u64 = 200;
const NAMES: [&[u8]; 12] = [
    b"a",
    b"a.txt",
    b"a-b",
    b"b",
    b"with space",
    "naïve 語".as_bytes(),
    b"quo\"te",
    b"back\\slash",
    b"tab\there",
    b"new\nline",
    b"-dash",
    b"a b/c",
];

fn random_text(rng: &mut Rng) -> String {
    let lines = [
        "one\n",
        "two\n",
        "three\r\n",
        "\n",
        "-- a\n",
        "++ b\n",
        "@@ x @@\n",
        "é語\n",
        "\\ No\n",
        "lone\rcr\n",
    ];
    let line = |rng: &mut Rng| {
        if rng.bool() {
            rng.choice(lines).unwrap().into()
        } else {
            format!("line {}\n", rng.u16(..))
        }
    };
    (0..rng.usize(..25)).map(|_| line(rng)).collect::<String>()
        + rng.choice(["", "", "no end"]).unwrap()
}

/// Makes a few random changes. One that the tree does not allow is just left out.
fn mutate(rng: &mut Rng, scratch: &Scratch, known: &mut Vec<PathBuf>) {
    for _ in 0..rng.usize(1..7) {
        let fresh: PathBuf =
            (0..rng.usize(1..4)).map(|_| OsStr::from_bytes(rng.choice(NAMES).unwrap())).collect();
        let fresh = scratch.root.join(fresh);
        let old = rng.choice(&*known).cloned().unwrap_or(fresh.clone());
        let is_below_link =
            |path: &PathBuf| path.ancestors().skip(1).any(|folder| folder.is_symlink());
        if is_below_link(&fresh) || is_below_link(&old) {
            continue;
        }
        let is_plain = old.is_file() && !old.is_symlink();
        let _ = fs::create_dir_all(fresh.parent().unwrap());
        let remove =
            |path: &PathBuf| drop(fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)));
        match rng.u8(..10) {
            0 => remove(&old),
            1 | 2 if is_plain => {
                let mut lines: Vec<String> = fs::read_to_string(&old)
                    .unwrap()
                    .split_inclusive('\n')
                    .map(Into::into)
                    .collect();
                let at = rng.usize(..=lines.len());
                lines.splice(
                    at..lines.len().min(at + rng.usize(..3)),
                    [format!("edit {}\n", rng.u8(..))],
                );
                fs::write(&old, lines.concat()).unwrap();
                if rng.bool() {
                    let _ = fs::rename(&old, &fresh);
                }
            }
            3 => drop(fs::rename(&old, &fresh)),
            4 if is_plain => scratch.set_executable(&old, rng.bool()),
            5 => {
                remove(&old);
                let _ = std::os::unix::fs::symlink("nowhere", &old);
            }
            _ => {
                remove(&fresh);
                let _ = fs::write(&fresh, random_text(rng));
            }
        }
        known.push(fresh);
    }
}

/// The tree that git makes by applying the patch to `base`.
fn applied(scratch: &Scratch, base: &str, patch: &str) -> String {
    scratch.write("../patch", patch);
    let script = r#"git read-tree "$0" && git apply --cached --allow-empty --whitespace=nowarn ../patch && git write-tree"#;
    let output = scratch
        .command("sh", &["-c", script, base])
        .env("GIT_INDEX_FILE", scratch.top.join("index"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}\n{patch}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn check_history(seed: u64) -> usize {
    let (mut rng, scratch, mut known) = (Rng::with_seed(seed), Scratch::repository(), Vec::new());
    let mut client = scratch.client();
    let mut tree = scratch.git("write-tree");
    let (mut first_tree, mut renames) = (None, 0);
    for _ in 0..3 {
        mutate(&mut rng, &scratch, &mut known);
        let unstaged = client.unstaged_patch();
        scratch.git("add -A");
        let staged = client.staged_patch();
        let new_tree = scratch.git("write-tree");
        assert_eq!(
            applied(&scratch, &tree, &unstaged),
            new_tree,
            "seed {seed}, unstaged:\n{unstaged}"
        );
        assert_eq!(staged, unstaged, "seed {seed}");
        if new_tree == tree {
            continue;
        }
        let commit = client.commit("step").json()["commitSha"].clone();
        assert_eq!(scratch.git("rev-parse HEAD^{tree}"), new_tree, "seed {seed}");
        assert_eq!(
            client.call("get_commit_review_bundle", json!({ "commit_sha": commit })).json()["filteredDiff"],
            staged
        );
        renames += staged.matches("\nrename from ").count();
        first_tree.get_or_insert((commit, new_tree.clone()));
        tree = new_tree;
        if seed.is_multiple_of(10) {
            scratch.git("gc -q");
        }
    }
    if let Some((commit, first_tree)) = first_tree {
        let bundle = client
            .call("get_branch_review_bundle", json!({ "base_ref": commit, "target_ref": "main" }))
            .json();
        assert_eq!(
            applied(&scratch, &first_tree, bundle["filteredDiff"].as_str().unwrap()),
            tree,
            "seed {seed}"
        );
        scratch.git("fsck --strict");
    }
    renames
}

#[test]
fn git_applies_our_diffs_and_agrees_with_our_commits() {
    let renames: usize = seeds(HISTORIES).map(check_history).sum();
    assert!(renames > 20, "only {renames} renames were tried");
}
