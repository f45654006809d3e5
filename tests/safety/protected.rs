//! What editors, agents and shells obey unasked is read-only. Those programs are not at hand, so
//! the control is that the same write succeeds once the user has allowed it.

use crate::support::Scratch;

const OBEYED: &str = ".windsurf/hooks.json .roo/mcp.json .kiro/a .amazonq/a .continue/a .junie/a .qwen/a \
    .vs/mcp.json .github/hooks/a.json .clinerules/hooks/a opencode.json .opencode/plugin/a.js .aider.conf.yml \
    .nvim.lua .exrc .dir-locals.el .helix/languages.toml mise.toml .cargo/config.toml \
    .venv/lib/python3.12/site-packages/a.pth .hg/hgrc .jj/repo/config.toml .direnv/a \
    .tool-of-next-year/settings.json pkg/.Windsurf/hooks.json env/lib/python3.12/site-packages/a.pth opencode.jsonc \
    .github/mcp.json .github/copilot/settings.json .gitlab/duo/mcp.json mise/config.toml";

const ORDINARY: &str = ".gitignore pkg/.gitignore .editorconfig .gitattributes .github/workflows/ci.yml \
    .github/CODEOWNERS .gitlab-ci.yml .circleci/config.yml .prettierrc.json .dockerignore .env.example \
    .github/ISSUE_TEMPLATE/bug.yml .github/dependabot.yml src/hooks/use.ts docs/mise.md";

#[test]
fn hidden_names_are_read_only_until_the_user_allows_them() {
    let scratch = Scratch::new().file("loose", "");
    let mut client = scratch.client();
    // A path may have two reasons, of which a refusal names the first.
    let mut entries = vec![".venv".to_owned()];
    for path in OBEYED.split(' ') {
        client.move_file("loose", path).fails_with("read-only");
        let refusal = client.write(path, "x").fails_with("workspace.writable");
        entries.push(refusal.split('"').nth(1).unwrap_or_else(|| panic!("{refusal}")).to_owned());
        assert!(!scratch.exists(path));
    }
    let scratch = scratch.config(format!("workspace.writable = {entries:?}"));
    let mut client = scratch.client();
    for path in OBEYED.split(' ') {
        client.write(path, "x").ok();
    }
}

#[test]
fn ordinary_work_stays_possible() {
    let scratch = Scratch::repository();
    let mut client = scratch.client();
    for path in ORDINARY.split(' ') {
        client.write(path, "x").ok();
    }
}

#[test]
fn what_a_protected_name_links_to_is_read_only_too() {
    for (link, target) in [
        (".cursor/mcp.json", "../conf/x"),
        ("pkg/.envrc", "../conf/x"),
        ("a.code-workspace", "conf/x"),
        ("deep/er/.vscode", "../../conf"),
        (".mcp.json", "hop"),
    ] {
        let scratch = Scratch::new().link("hop", "conf/x");
        let mut client = scratch.client();
        client.write("conf/x", "before the link").ok();
        let scratch = scratch.link(link, target);
        client.write("conf/x", "after").fails_with("read-only");
        client.delete("conf/x").fails_with("read-only");
        std::fs::remove_file(scratch.root.join("conf/x")).unwrap();
        client.write("conf/x", "anew").fails_with("read-only");
        std::fs::remove_file(scratch.root.join(link)).unwrap();
        client.write("conf/x", "without the link").ok();
    }
}

#[test]
fn a_linked_worktree_in_a_hidden_folder_is_an_ordinary_work_tree() {
    let scratch = Scratch::repository().file("a", "1").committed();
    for folder in [".claude/worktrees/x", ".worktrees/y"] {
        scratch.git(&format!("worktree add -q {folder}"));
        let mut client = scratch.client();
        client.write(&format!("{folder}/a"), "2").ok();
        client.write(&format!("{folder}/.claude/settings.json"), "").fails_with("read-only");
        client.write(&format!("{folder}/../beside"), "").fails_with("read-only");
        assert!(client.write(&format!("{folder}/.git"), "").is_error);
    }
}
