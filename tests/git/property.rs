//! Over generated histories, each of our diffs takes git from the old tree to its own new one.

use fastrand::Rng;
use serde_json::json;

use crate::support::history::{applied, mutate};
use crate::support::{Scratch, seeds};

const HISTORIES: u64 = 200;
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
