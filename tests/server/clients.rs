//! What real clients need: a short list of tools, instructions, and allowance for their quirks.
//! tests/real runs the clients themselves.

use serde_json::{Value, json};

use crate::support::{Client, Era, Scratch, assert_has, assert_lacks};

fn names(client: &mut Client) -> Vec<String> {
    client.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

#[test]
fn the_agent_set_is_small_and_enough_for_a_job() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&["--tools", "agent"]).connect(Era::Legacy);
    let listed = names(&mut client);
    assert!(listed.len() <= 25 && Value::from(client.tools()).to_string().len() <= 15_000);
    for needed in
        ["search_text", "get_file_content", "edit_file", "git_diff", "git_stage", "create_commit"]
    {
        assert!(listed.iter().any(|name| name == needed), "{needed}");
    }
    let refusal = client.request("tools/call", json!({ "name": "get_config" }));
    assert_has(refusal["error"]["message"].as_str().unwrap(), "--tools +get_config");
}

#[test]
fn the_flag_changes_the_setting_and_commands_ignore_both() {
    let scratch = Scratch::new().config("tools = ['list_files', 'git_log']").with_probe();
    let listed = |flags: &[&str]| names(&mut scratch.serve(flags).connect(Era::Legacy));
    assert_eq!(listed(&[]), ["list_files", "git_log"]);
    assert_eq!(listed(&["--tools", "-git_log,+probe"]), ["list_files", "probe"]);
    assert_has(&scratch.run(&["tools", "--tools", "agent"]).ok(), "probe_rich");
    scratch.run(&["call", "list_profiles"]).ok();
    scratch.run(&["serve", "--tools", "agnet"]).fails_with("\"agnet\"");
}

#[test]
fn instructions_name_only_tools_that_are_listed() {
    let instructions = |flags: &[&str]| {
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "a", "version": "0" } });
        Scratch::new().serve(flags).request("initialize", hello)["result"]["instructions"]
            .to_string()
    };
    assert_has(&instructions(&[]), "- edit_file to change a file");
    assert_has(&instructions(&["--read-only"]), "- search_text to");
    assert_lacks(&instructions(&["--read-only"]), "edit_file");
    assert_lacks(&instructions(&["--tools", "-search_text"]), "search_text");
}

#[test]
fn every_tool_has_a_title_and_says_whether_it_leaves_the_machine() {
    for tool in Scratch::new().client().tools() {
        let hints = &tool["annotations"];
        assert!(tool["title"].is_string() && hints["idempotentHint"].is_boolean(), "{tool}");
        let asks_a_server = tool["inputSchema"]["properties"].get("connection_name").is_some();
        assert_eq!(hints["openWorldHint"], asks_a_server, "{}", tool["name"]);
    }
}

#[test]
fn only_gemini_gets_allowance_for_its_argument_and_its_reading_of_lists() {
    let scratch = Scratch::new();
    let call = json!({ "name": "list_profiles", "arguments": { "wait_for_previous": true } });
    let mut gemini = scratch.serve(&[]).connect_as("gemini-cli-mcp-client", Era::Legacy);
    let result = gemini.request("tools/call", call.clone())["result"].take();
    assert_eq!((&result["isError"], &result["structuredContent"]), (&json!(false), &json!({})));

    let mut other = scratch.client();
    assert_eq!(other.request("tools/call", call)["result"]["isError"], true);
    let plain = other.request("tools/call", json!({ "name": "list_profiles" }));
    assert!(plain["result"].get("structuredContent").is_none());
}
