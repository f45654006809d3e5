//! Random changes to a work tree, and git's verdict on a patch.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use fastrand::Rng;

use super::Scratch;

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
pub fn mutate(rng: &mut Rng, scratch: &Scratch, known: &mut Vec<PathBuf>) {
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
pub fn applied(scratch: &Scratch, base: &str, patch: &str) -> String {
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
