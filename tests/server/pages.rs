//! With its header and its footer, no page is more than a client takes whole.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn a_page_has_at_most_30000_characters_and_under_2000_lines() {
    let scratch = Scratch::repository().variable("TOOLPEN_SEARCH__MODEL", "none");
    let wide: String =
        (0..3000).map(|line| format!("def f{line}(): return '{}'\n", "é".repeat(60))).collect();
    let scratch = scratch
        .file("wide.py", &wide)
        .file("narrow", "a\n".repeat(20_000))
        .file("one", "x".repeat(99_000));
    for number in 0..2100 {
        scratch.write(&format!("{}/{number}.lock", "d".repeat(100)), "a\n");
        scratch.write(&format!("n{number}"), "a\n");
    }
    let scratch = scratch.staged();
    let mut client = scratch.client();
    let mut check = |tool: &str, arguments| {
        let text = client.call(tool, arguments).ok();
        let size = (text.chars().count(), text.lines().count());
        assert!(size.0 <= 30_000 && size.1 < 2000, "{tool} gave {size:?}");
    };
    for tool in [
        "git_status",
        "git_diff",
        "get_staged_diff",
        "get_review_prompt",
        "get_commit_prompt",
        "list_files",
    ] {
        check(tool, json!({}));
    }
    check("git_diff", json!({ "stat": true }));
    check("git_diff", json!({ "paths": ["narrow"] }));
    check("git_stage", json!({ "paths": ["."] }));
    check("create_commit", json!({ "commit_message": "line\n\n".repeat(9000) }));
    check("get_commit_diff", json!({ "commit_sha": "HEAD" }));
    check("git_diff", json!({ "commit_sha": "HEAD" }));
    check("git_log", json!({}));
    check("list_files", json!({ "offset": 2100 }));
    check("list_files", json!({ "depth": 1 }));
    check("search_code", json!({ "query": "return", "top_k": 20 }));
    check("get_file_outline", json!({ "file_path": "wide.py" }));
    for output in ["lines", "files", "count"] {
        check(
            "search_text",
            json!({ "pattern": "a", "limit": 99_999, "output": output, "context": 2 }),
        );
    }
    for path in ["wide.py", "narrow", "one"] {
        check("git_blame", json!({ "file_path": path }));
        check("get_file_content", json!({ "file_path": path }));
        check(
            "get_file_content",
            json!({ "file_path": path, "revision": "HEAD", "line_numbers": true }),
        );
    }
    let edit = json!({ "old_text": "a", "new_text": "b", "replace_all": true });
    check("edit_file", json!({ "file_path": "narrow", "edits": [edit] }));
}
