//! Two servers on one home and one workspace, at the same moment.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::review::{bug_finder, reviewed_by};

const ROUNDS: usize = 8;

fn stored(scratch: &Scratch, name: &str) -> Vec<Value> {
    serde_json::from_str(&scratch.text(&format!("../home/state/store/{name}"))).unwrap()
}

#[test]
fn neither_server_loses_what_the_other_stores() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).variable("TOOLPEN_SEARCH__MODEL", "none").with_probe();
    let work = |server: &str| {
        let mut client = scratch.client();
        for round in 0..ROUNDS {
            let name = format!("{server}{round}x");
            let path = format!("{name}/a.py");
            client.write(&path, &format!("{name} = 1\n")).ok();
            assert_eq!(client.found(&name), [&*path]);
            client.call("index_codebase", json!({ "repository_path": name })).ok();
            client.call("review_changes", json!({ "paths": [path] })).ok();
            scratch.run(&["plugin", "allow", "probe", &format!("read={name}")]).ok();
        }
    };
    std::thread::scope(|scope| {
        ["one", "two"].map(|server| drop(scope.spawn(move || work(server))))
    });

    assert_eq!(stored(&scratch, "review/review-scores.json").len(), 2 * ROUNDS);
    assert_eq!(stored(&scratch, "code-search/code-search-indexes.json").len(), 2 * ROUNDS + 1);
    assert_eq!(
        scratch.text("../home/state/grants/probe.json").matches("read=").count(),
        2 * ROUNDS
    );
    let audit = scratch.text("../home/state/audit.log");
    let calls = audit.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(calls.filter(|call| call["plugin"] != "probe").count(), 2 * ROUNDS * 4);
}
