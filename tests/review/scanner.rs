//! The credential scanner against the tables in tests/fixtures/credentials.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::json;

use crate::support::review::{bug_finder, review, reviewed_by, rows};
use crate::support::{assert_has, assert_lacks};

struct Verdict {
    row: &'static str,
    is_masked: bool,
    is_finding: bool,
}

/// Replaces `{hex:8}` and the like with generated text.
fn expand(row: &str, rng: &mut Rng) -> String {
    const ALPHABET: &[u8] = b"abcdef0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZghijklmnopqrstuvwxyz+/";
    let row = row.replace("{uuid}", "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}");
    let pattern = regex::Regex::new(r"\{(hex|digits|upper|alnum|base64):(\d+)\}").unwrap();
    let generate = |found: &regex::Captures| {
        let letters = match &found[1] {
            "hex" => 0..16,
            "digits" => 6..16,
            "upper" => 6..42,
            "alnum" => 0..62,
            _ => 0..64,
        };
        (0..found[2].parse().unwrap())
            .map(|_| ALPHABET[rng.usize(letters.clone())] as char)
            .collect::<String>()
    };
    pattern.replace_all(&row, generate).into()
}

/// Stages each row as a file of its own, and reviews them all.
fn verdicts(table: &'static str) -> Vec<Verdict> {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).config(
        "[plugins.review]\ndiff_filter.ignore_paths = ['!**']\ncontext_gathering.enabled = false",
    );
    let mut rng = Rng::with_seed(1);
    let mut cases = Vec::new();
    for (number, row) in table.lines().filter(|row| !row.starts_with('#')).enumerate() {
        let expanded = expand(row, &mut rng);
        let (name, line) = expanded.split_once('\t').unwrap();
        let path = format!("{number}/{name}");
        scratch.write(&path, line.replace(['«', '»'], "") + "\n");
        let watched = line.split(['«', '»']).nth(1).unwrap_or(line).to_owned();
        cases.push((row, path, watched));
    }
    let scratch = scratch.staged();
    let mut client = scratch.client();
    let reported: HashSet<_> =
        rows(&review(&mut client)["findings"], &["file"]).into_iter().collect();
    let patch = client.staged_patch();
    let verdict = |(row, path, watched): (_, String, String)| {
        let shown =
            patch.split(&format!("+++ b/{path}\n")).nth(1).and_then(|rest| rest.lines().nth(1));
        let is_masked = shown.is_none_or(|line| {
            line.contains("[REDACTED]")
                && !line.contains(&watched[watched.floor_char_boundary(watched.len() - 4)..])
        });
        Verdict { row, is_masked, is_finding: reported.contains(&path) }
    };
    cases.into_iter().map(verdict).collect()
}

#[track_caller]
fn assert_all(table: &'static str, is_masked: bool, is_finding: bool) {
    let verdicts = verdicts(table);
    let wrong = verdicts
        .iter()
        .filter(|verdict| (verdict.is_masked, verdict.is_finding) != (is_masked, is_finding));
    assert_eq!(wrong.map(|verdict| verdict.row).collect::<Vec<_>>(), [""; 0]);
    assert!(verdicts.len() > 10);
}

#[test]
fn a_credential_is_masked_and_a_finding() {
    assert_all(include_str!("../fixtures/credentials/secret.txt"), true, true);
}

#[test]
fn what_may_be_a_credential_is_only_masked() {
    assert_all(include_str!("../fixtures/credentials/uncertain.txt"), true, false);
}

#[test]
fn a_harmless_line_is_neither() {
    assert_all(include_str!("../fixtures/credentials/harmless.txt"), false, false);
}

#[test]
fn a_value_may_stand_below_its_name() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama)
        .file("a.yaml", "env:\n  - name: DB_PASSWORD\n    value: Nutmeg!Sky4\n  - name: MODE\n    value: Plain!Text4\n")
        .file("b.tf", "variable \"db_password\" {\n  type = string\n  default = \"Nutmeg!Sky4\"\n}\n")
        .file("b.yaml", "api_keys:\n  - none\n  - q7Zr2Lm9Xw4Tb6Nc1Vd8Kf3Hs5Jp\nsecrets:\n  - db_password2\n")
.file("c.yaml", "kind: Secret\nstringData:\n  any: Nutmeg\n---\ndata:\n  mode: visible\n")
.file("c.plist", "<key>Password</key>\n<string>Nutmeg!Sky4</string>\n")
        .file("d.js", "const password =\n  'Nutmeg!Sky4';\nconst AUTH_ERROR =\n  '登录失败';\n")
        .staged();
    let mut client = scratch.client();
    assert_eq!(
        rows(&review(&mut client)["findings"], &["file", "line"]),
        ["a.yaml 3", "b.tf 3", "b.yaml 3", "c.plist 2", "d.js 2"]
    );
    assert_lacks(&client.staged_patch(), "Nutmeg");
    assert_has(&client.staged_patch(), "mode: visible");
}

#[test]
fn a_repository_exempts_files_only_from_its_base_revision() {
    let ollama = bug_finder();
    let exemption = "secretScanner:\n  excludePatterns: ['seed/**']\n";
    let scratch = reviewed_by(&ollama).committed().file(".ollama-review.yaml", exemption);
    let scratch = scratch.file("seed/a.ini", "password = Tr0ub4dor&3\n").staged();
    let mut client = scratch.client();
    assert_eq!(review(&mut client)["score"], 80);
    scratch.git("commit -q -m exempt .ollama-review.yaml");
    assert_eq!(review(&mut client)["findings"], json!([]));
    assert_has(&client.staged_patch(), "password = [REDACTED]");
}
