//! `toolpen tools`, `call` and `--version`.

use serde_json::Value;

use crate::support::{Outcome, Scratch, assert_has};

#[test]
fn version_shows_the_config_path_even_when_the_config_is_broken() {
    let scratch = Scratch::without_cache().config("broken");
    for flag in ["--version", "-v"] {
        let expected = format!(
            "toolpen {}\nconfig: {}\n",
            env!("CARGO_PKG_VERSION"),
            scratch.absolute("home/config.toml")
        );
        assert_eq!(scratch.run(&[flag]).ok(), expected);
    }
}

#[test]
fn tools_lists_what_a_client_gets() {
    let scratch = Scratch::new();
    assert_has(
        &scratch.run(&["tools"]).ok(),
        "move_file file_path= destination= [overwrite=]\n    Move or rename",
    );
    assert_eq!(scratch.run(&["tools", "--json"]).json(), Value::from(scratch.client().tools()));
    scratch.run(&["tools", "--plugins", "files,flies"]).fails_with("no plugin named flies");
}

#[test]
fn call_types_its_arguments_by_the_schema() {
    let scratch = Scratch::new();
    scratch.run(&["call", "write_file", "file_path=1", "content={\"a\": \"b=c\"}\n2\n"]).ok();
    assert_eq!(scratch.text("1"), "{\"a\": \"b=c\"}\n2\n");
    assert_has(
        &scratch
            .run(&["call", "get_file_content", "start_line=2", "--args", r#"{"file_path":"1"}"#])
            .ok(),
        "\n2\n```\n",
    );
    scratch
        .run(&["call", "get_file_content", "file_path=1", "start_line=two"])
        .fails_with("start_line");
    scratch.run(&["call", "get_file_content", "oops"]).fails_with("key=value");
    scratch.run(&["call", "nothing"]).fails_with("toolpen tools");
}

#[test]
fn call_defaults_to_the_enclosing_work_tree_but_never_to_home() {
    let scratch = Scratch::new().file(".git/HEAD", "").file("top", "").file("deep/er/a", "");
    let list_from = |folder| {
        let mut command = scratch.toolpen(&["call", "list_files"]);
        command.current_dir(scratch.top.join(folder));
        Outcome::of_command(command)
    };
    assert_eq!(list_from("root/deep/er").ok(), "deep/er/a\ntop\n");
    list_from("user").fails_with("home folder");
    // A dotfiles repository makes home a work tree.
    scratch.write("../user/.git/HEAD", "");
    scratch.write("../user/notes/a", "");
    assert_eq!(list_from("user/notes").ok(), "a\n");
    scratch.run(&["--root", "gone"]).fails_with("--root gone");
}

#[test]
fn the_embedded_descriptions_are_the_components_own() {
    let scratch = Scratch::new();
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("host/builtin");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let components: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "wasm"))
        .collect();
    assert!(!components.is_empty());
    for component in components {
        let described = scratch.run(&["describe", component.to_str().unwrap()]).ok();
        assert_eq!(described, std::fs::read_to_string(component.with_extension("json")).unwrap());
    }
}
