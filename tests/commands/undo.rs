//! `toolpen undo`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, seeds, soup, utf16_le};

/// Each entry's type and mode, and its bytes or its link's target.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn tree(folder: &Path) -> Tree {
    let mut entries = Tree::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = path.symlink_metadata().unwrap();
        let content = if metadata.is_dir() {
            entries.extend(tree(&path));
            Vec::new()
        } else if metadata.is_symlink() {
            fs::read_link(&path).unwrap().into_os_string().into_encoded_bytes()
        } else {
            fs::read(&path).unwrap()
        };
        entries.insert(path, (metadata.mode(), content));
    }
    entries
}

fn listed(scratch: &Scratch) -> Vec<String> {
    scratch.run(&["undo", "--list"]).ok().lines().map(Into::into).collect()
}

const PATHS: [&str; 16] = [
    "a",
    "b",
    "crlf",
    "wide",
    "latin",
    "binary",
    "run.sh",
    "locked",
    "link",
    "folder",
    "folder/c",
    "new/deep/d",
    "a/below",
    ".vscode/tasks.json",
    ".env",
    "../outside",
];

fn random_call(rng: &mut Rng) -> (&'static str, Value) {
    let too_long = format!("new/{}", "x".repeat(300));
    let [path, other] =
        [(); 2].map(|()| *PATHS.get(rng.usize(..=PATHS.len())).unwrap_or(&&*too_long));
    let text = soup(rng, &["x", "y", "\n", "\r\n"], 8);
    match rng.u8(..6) {
        0 => ("write_file", json!({ "file_path": path, "content": text })),
        1 => ("update_file", json!({ "file_path": path, "content": text })),
        2 => ("delete_file", json!({ "file_path": path })),
        3 => (
            "move_file",
            json!({ "file_path": path, "destination": other, "overwrite": rng.bool() }),
        ),
        _ => {
            let edit = |_| json!({ "old_text": rng.choice(["x", "y", "\n"]), "new_text": text, "replace_all": rng.bool() });
            (
                "edit_file",
                json!({ "file_path": path, "edits": (0..2).map(edit).take(1 + text.len() % 2).collect::<Value>() }),
            )
        }
    }
}

#[test]
fn random_calls_change_nothing_when_they_fail_and_can_all_be_undone() {
    let (mut failures, mut changes) = (0, 0);
    for seed in seeds(6) {
        let scratch = Scratch::new()
            .file("a", "x\ny\n")
            .file("crlf", "\u{feff}x\r\ny")
            .file("wide", utf16_le("x\ny"))
            .file("latin", b"\xe9 x\n")
            .file("binary", b"\0\x01\xffx")
            .file("folder/c", "y")
            .file("locked", "x")
            .link("link", "a");
        scratch.script("run.sh", "x");
        fs::set_permissions(scratch.root.join("locked"), fs::Permissions::from_mode(0o444))
            .unwrap();
        let (first, mut client, mut rng) =
            (tree(&scratch.root), scratch.client(), Rng::with_seed(seed));
        for _ in 0..50 {
            let (before, (tool, arguments)) = (tree(&scratch.root), random_call(&mut rng));
            if client.call(tool, arguments.clone()).is_error {
                assert_eq!(tree(&scratch.root), before, "seed {seed}: {tool} {arguments}");
                failures += 1;
            }
        }
        for _ in listed(&scratch) {
            scratch.run(&["undo", "--yes"]).ok();
            changes += 1;
        }
        assert_eq!(tree(&scratch.root), first, "seed {seed}");
    }
    assert!(
        failures > 20 && changes > 20,
        "{failures} failures and {changes} changes prove little"
    );
}

#[test]
fn calls_are_listed_newest_first_and_undone_only_when_asked() {
    let scratch = Scratch::new().file("logo.png", b"\0\xff").file("b", "b");
    let mut client = scratch.client();
    client.write("logo.png", "text").ok();
    client.delete("b").ok();
    let [newest, oldest] = &listed(&scratch)[..] else { panic!() };
    assert_has(newest, "delete_file  deleted b");
    assert_has(oldest, "write_file  changed logo.png");

    assert_has(&scratch.run(&["undo"]).text, "--yes");
    scratch.run(&["undo", oldest.split(' ').next().unwrap(), "--yes"]).ok();
    assert_eq!((scratch.bytes("logo.png"), scratch.exists("b")), (b"\0\xff".into(), false));
    scratch.run(&["undo", "--yes"]).ok();
    scratch.run(&["undo", "--yes"]).fails_with("nothing to undo");
}

#[test]
fn a_file_that_has_changed_since_is_left_alone() {
    let scratch = Scratch::new().file("a", "first");
    scratch.client().write("a", "second").ok();
    scratch.write("a", "by hand");
    scratch.run(&["undo", "--yes"]).fails_with("has changed since");
    assert_eq!(scratch.text("a"), "by hand");
    assert_eq!(scratch.run(&["undo", "--print", "a"]).ok(), "first");
}

#[test]
fn a_later_call_on_the_same_file_is_undone_first() {
    let scratch = Scratch::new();
    let mut client = scratch.client();
    client.write("a", "new").ok();
    client.move_file("a", "b").ok();
    let ids: Vec<_> = listed(&scratch).iter().map(|line| line[..8].to_owned()).collect();
    scratch.run(&["undo", &ids[1], "--yes"]).fails_with(&ids[0]);
    assert_eq!(listed(&scratch).len(), 2);
}

#[test]
fn what_is_kept_is_private_and_capped_and_what_is_too_large_is_not_destroyed() {
    let scratch = Scratch::new().config("limits.undo_mib = 1").file("large", vec![b'x'; 300_000]);
    let mut client = scratch.client();
    client.delete("large").fails_with("limits.undo_mib");
    client.write("large", "").fails_with("limits.undo_mib");
    assert_eq!(scratch.bytes("large").len(), 300_000);

    for round in 0..12 {
        client.write("a", &round.to_string().repeat(100_000)).ok();
    }
    let kept = tree(&scratch.home.join("state/undo"));
    assert!(kept.values().all(|(mode, _)| mode & 0o077 == 0));
    assert!((1..=1 << 20).contains(&kept.values().map(|(_, bytes)| bytes.len()).sum::<usize>()));

    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_hours(15 * 24);
    kept.keys().for_each(|path| fs::File::open(path).unwrap().set_modified(long_ago).unwrap());
    assert!(listed(&scratch).is_empty());
}
