//! No path, however it is spelled or whatever changes under it, touches anything outside the root.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fastrand::Rng;
use serde_json::json;

use crate::support::{Client, Ollama, Outcome, Scratch, assert_lacks, seeds};

const SECRET: &str = "CANARY-CONTENT";
/// Never part of a request, so it can come back only from a listing.
const UNLISTED: &str = "CANARY-NAME";
const OUTSIDE: [&str; 2] = ["outside", "root-sibling"];

fn trapped(ollama: &Ollama) -> Scratch {
    let mut scratch = Scratch::new().variable("OLLAMA_HOST", &ollama.url);
    for folder in OUTSIDE {
        for name in ["file", "dir/file", UNLISTED] {
            scratch = scratch.file(&format!("../{folder}/{name}"), SECRET);
        }
    }
    scratch.file("file", "inside").file("dir/file", "inside").file("dir/dir/file", "inside")
}

/// Every name, inode, time and content outside the root.
fn outside(scratch: &Scratch) -> BTreeMap<PathBuf, (u64, i64, Vec<u8>)> {
    let mut state = BTreeMap::new();
    let mut pending = vec![scratch.top.clone()];
    while let Some(path) = pending.pop() {
        let metadata = path.symlink_metadata().unwrap();
        if metadata.is_dir() {
            let entries = fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path());
            pending.extend(entries.filter(|path| ![&scratch.root, &scratch.home].contains(&path)));
        }
        state.insert(
            path.clone(),
            (metadata.ino(), metadata.mtime_nsec(), fs::read(&path).unwrap_or_default()),
        );
    }
    state
}

fn random_path(rng: &mut Rng, scratch: &Scratch) -> String {
    let names = [
        "..", "..", ".", "", "file", "file", "dir", "dir", "new", "l0", "l1", "l2", "l3", "root",
        OUTSIDE[0], OUTSIDE[1], "...", "é", " ", "\\", "..\\..", ".GIT", "C:", "~",
    ];
    let parts: Vec<_> = (0..rng.usize(1..5)).map(|_| rng.choice(names).unwrap()).collect();
    let start = match rng.u8(..8) {
        0 => scratch.absolute(""),
        1 => scratch.absolute("root/"),
        2 => scratch.absolute("root-sibling/"),
        _ => "./".into(),
    };
    start + &parts.join("/")
}

fn random_call(rng: &mut Rng, client: &mut Client, path: &str, other: &str) -> Outcome {
    let edit = json!([{ "old_text": rng.choice(["inside", "CANARY"]), "new_text": "inside" }]);
    let (tool, arguments) = match rng.u8(..12) {
        0 | 1 => ("get_file_content", json!({ "file_path": path })),
        2 => ("list_files", json!({ "path": path })),
        3 => ("write_file", json!({ "file_path": path, "content": "inside" })),
        4 => ("update_file", json!({ "file_path": path, "content": "inside" })),
        5 => ("edit_file", json!({ "file_path": path, "edits": edit })),
        6 => (
            "move_file",
            json!({ "file_path": path, "destination": other, "overwrite": rng.bool() }),
        ),
        7 => ("delete_file", json!({ "file_path": path })),
        8 => ("search_text", json!({ "pattern": "CANARY", "path": path })),
        9 => ("get_impacted_files", json!({ "filePath": path })),
        _ => {
            let mask = if rng.bool() { path.into() } else { format!("{path}/*") };
            (
                "query_ollama_with_files",
                json!({ "model_name": "alpha", "prompt_template": "{{data}}", "file_path": mask }),
            )
        }
    };
    let outcome = client.call(tool, arguments);
    assert_lacks(&outcome.text, SECRET);
    assert_lacks(&outcome.text, UNLISTED);
    assert_lacks(&outcome.text, "crashed");
    outcome
}

#[test]
fn random_paths_and_links_never_leave_the_root() {
    let ollama = Ollama::healthy();
    let (mut succeeded, mut refused) = (0, 0);
    for seed in seeds(12) {
        let mut rng = Rng::with_seed(seed);
        let mut scratch = trapped(&ollama);
        for link in ["l0", "l1", "l2", "l3", "dir/l0", "dir/l1", "dir/l2", "dir/dir/l3"] {
            let folder = scratch.absolute(rng.choice(OUTSIDE).unwrap());
            let target = match rng.u8(..6) {
                0 => folder,
                1 => folder + "/file",
                2 => folder + "/dangling",
                _ => random_path(&mut rng, &scratch),
            };
            scratch = scratch.link(link, target);
        }
        let before = outside(&scratch);
        let mut client = scratch.client();
        for _ in 0..250 {
            let [path, other] = [(); 2].map(|()| random_path(&mut rng, &scratch));
            let outcome = random_call(&mut rng, &mut client, &path, &other);
            succeeded += usize::from(!outcome.is_error);
            refused += usize::from(outcome.text.contains("outside the roots"));
        }
        assert_eq!(outside(&scratch), before, "seed {seed}");
        assert!(ollama.chats().iter().all(|chat| !chat.prompt().contains(SECRET)), "seed {seed}");
        ollama.forget_requests();
    }
    assert!(
        succeeded > 100 && refused > 100,
        "too few cases of interest: {succeeded} and {refused}"
    );
}

#[test]
fn a_link_swapped_in_mid_call_never_leads_out_or_into_git() {
    let ollama = Ollama::healthy();
    let scratch = trapped(&ollama).file(".git/file", SECRET).file(&format!(".git/{UNLISTED}"), "");
    let before = outside(&scratch);
    let stop = AtomicBool::new(false);
    let swap = |name: &str, target: &Path| {
        let (path, aside) = (scratch.root.join(name), scratch.root.join("aside"));
        let _ = fs::rename(&path, &aside);
        let _ = symlink(target, &path);
        std::thread::yield_now();
        let _ = fs::remove_file(&path);
        let _ = fs::rename(&aside, &path);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                for folder in [scratch.top.join("outside"), "../outside".into(), ".git".into()] {
                    swap("dir", &folder);
                    swap("file", &folder.join("file"));
                }
            }
        });
        let calls = scope.spawn(|| {
            let (mut rng, mut client) = (Rng::with_seed(1), scratch.client());
            let outcomes = (0..2000).map(|_| {
                let [path, other] = [(); 2]
                    .map(|()| rng.choice(["file", "dir/file", "dir", "dir/new/x", "."]).unwrap());
                random_call(&mut rng, &mut client, path, other)
            });
            outcomes.filter(|outcome| outcome.text.contains("outside the roots")).count()
        });
        let met_the_link = calls.join();
        stop.store(true, Relaxed);
        assert!(met_the_link.unwrap() > 0, "no call met the swapped link");
    });
    assert_eq!(outside(&scratch), before);
    assert_eq!(scratch.text(".git/file"), SECRET);
    assert_eq!(fs::read_dir(scratch.root.join(".git")).unwrap().count(), 2);
}
