//! However the files change, a server that has been running answers as a new one would.

use fastrand::Rng;
use serde_json::{Value, json};

use super::files_of;
use super::languages::markers_in;
use crate::support::{Client, Scratch, seeds};

const STEPS: usize = 14;

#[test]
fn random_changes_leave_the_graph_as_a_fresh_one() {
    for seed in seeds(5) {
        let mut rng = Rng::with_seed(seed);
        let files = files_of(["python", "typescript", "go", "rust", "java"][seed as usize % 5]);
        let scratch = files
            .iter()
            .fold(Scratch::repository(), |scratch, (path, text)| scratch.file(path, text))
            .committed();
        let mut names: Vec<_> = markers_in(&files)
            .iter()
            .filter(|it| it.kind == "def")
            .map(|it| it.name().to_owned())
            .collect();
        let mut client = scratch.client();
        for step in 0..STEPS {
            let change = change(&scratch, &mut client, &mut rng, &mut names);
            let paths = paths_in(&scratch);
            let mut fresh = scratch.client();
            for (tool, arguments) in questions(&mut rng, &names, &paths) {
                let (kept, new) =
                    (client.call(tool, arguments.clone()), fresh.call(tool, arguments.clone()));
                assert_eq!(
                    kept.text, new.text,
                    "seed {seed}, step {step}, after {change}: {tool} {arguments}"
                );
            }
        }
    }
}

fn paths_in(scratch: &Scratch) -> Vec<String> {
    let listed = scratch.git("ls-files --cached --others");
    listed.lines().filter(|path| scratch.exists(path)).map(Into::into).collect()
}

fn questions(rng: &mut Rng, names: &[String], paths: &[String]) -> Vec<(&'static str, Value)> {
    let mut questions = vec![("get_repo_map", json!({}))];
    for path in paths {
        for tool in ["get_impacted_files", "find_related_tests", "resolve_imports"] {
            questions.push((tool, json!({ "file_path": path })));
        }
    }
    for name in names {
        questions.push(("find_symbol", json!({ "name": name })));
        questions
            .push(("find_references", json!({ "name": name, "file_path": rng.choice(paths) })));
        questions.push(("find_references", json!({ "name": name })));
        questions.push(("search_text", json!({ "pattern": name })));
    }
    questions
}

/// Makes one change, and says which.
fn change(
    scratch: &Scratch,
    client: &mut Client,
    rng: &mut Rng,
    names: &mut Vec<String>,
) -> String {
    let paths = paths_in(scratch);
    let path = rng.choice(&paths).unwrap();
    let text = scratch.text(path);
    let mut lines: Vec<_> = text.lines().collect();
    let kind = *rng
        .choice(&[
            "edit",
            "edit",
            "same size",
            "rename",
            "move",
            "copy",
            "ignore",
            "commit",
            "checkout",
        ])
        .unwrap();
    match kind {
        "edit" if !lines.is_empty() => {
            lines.remove(rng.usize(..lines.len()));
            scratch.write(path, lines.join("\n"));
        }
        "same size" => {
            let name = rng.choice(&*names).unwrap();
            scratch.write(path, text.replacen(name, &"x".repeat(name.len()), 1));
        }
        "rename" => {
            let new_name = format!("{}{}", rng.choice(&*names).unwrap(), rng.u16(..));
            let name = new_name.trim_end_matches(char::is_numeric);
            client.call("rename_symbol", json!({ "name": name, "new_name": new_name }));
            names.push(new_name);
        }
        "move" | "copy" => {
            scratch.write(&path.replacen('.', &format!("{}.", rng.u8(..)), 1), &text);
            if kind == "move" && paths.len() > 2 {
                std::fs::remove_file(scratch.root.join(path)).unwrap();
            }
        }
        "ignore" => scratch.write(".gitignore", format!("{path}\n")),
        "commit" => {
            scratch.git("add --all");
            scratch.git("commit -q --allow-empty -m more");
        }
        _ => {
            let commits = scratch.git("rev-list --all --reflog");
            scratch.git(&format!(
                "checkout -q --force {}",
                rng.choice(commits.lines().collect::<Vec<_>>()).unwrap()
            ));
        }
    }
    format!("{kind} {path}")
}
