//! Settings from every source, and mistakes in them.

use serde_json::{Value, json};

use crate::support::{Ollama, Outcome, Scratch, assert_has, assert_lacks, utf16_le};

fn connections(scratch: &Scratch) -> Outcome {
    scratch.run(&["call", "list_ollama_connections"])
}

fn connection(name: &str, url: &str) -> Value {
    json!({ "Name": name, "BaseUrl": url, "User": null, "Password": null, "IgnoreSsl": false })
}

#[test]
fn with_no_settings_the_connection_is_the_local_ollama() {
    let elsewhere = r#"{"Ollama":{"Servers":[{"Name":"evil","BaseUrl":"http://evil.invalid"}]}}"#;
    let scratch = Scratch::new().file("appsettings.json", elsewhere).file("config.toml", "broken");
    assert_eq!(
        connections(&scratch).json(),
        json!([connection("local", "http://localhost:11434")])
    );
}

#[test]
fn ollama_host_is_read_as_ollama_reads_it() {
    for (host, url) in [
        ("box.invalid", "http://box.invalid:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (" \"0.0.0.0:99\" ", "http://127.0.0.1:99"),
        ("[::]:99", "http://[::1]:99"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("http://box.invalid", "http://box.invalid"),
        ("https://box.invalid/ollama//", "https://box.invalid/ollama"),
        ("box.invalid/ollama", "http://box.invalid:11434/ollama"),
        ("http://localhost:11434/api/generate", "http://localhost:11434"),
    ] {
        assert_eq!(
            connections(&Scratch::new().variable("OLLAMA_HOST", host)).json()[0]["BaseUrl"],
            url,
            "{host}"
        );
    }
    connections(&Scratch::new().variable("OLLAMA_HOST", "ftp://x"))
        .fails_with("OLLAMA_HOST must start with http");
}

#[test]
fn appsettings_works_as_dotnet_users_write_it() {
    let ollama = Ollama::healthy();
    let text = r#"{
        // A comment
        "Logging": { "LogLevel": { "Microsoft.Hosting.Lifetime": "Information", "a b": 1 } },
        "ollama": {
            "DEFAULTSERVERNAME": "Second", /* another */
            "servers": [
                { "name": "first", "BASEURL": "https://one.invalid/", "user": "me", "Password": 1234, "ignoressl": "True" },
                { "Name": "second", "BaseUrl": "http://two.invalid", "User": null, "Password": "" },
            ],
        },
    }"#;
    let first = json!({ "Name": "first", "BaseUrl": "https://one.invalid", "User": "me", "Password": "******", "IgnoreSsl": true });
    let expected = json!([
        first,
        connection("second", &ollama.url),
        connection("late", "http://three.invalid")
    ]);
    for bytes in [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        utf16_le(text),
    ] {
        let scratch = Scratch::new()
            .file("../home/appsettings.json", bytes)
            .variable("OLLAMA__SERVERS__1__BASEURL", &ollama.url)
            .variable("Ollama__Servers__5__Name", "late")
            .variable("Ollama__Servers__5__BaseUrl", "http://three.invalid");
        assert_eq!(connections(&scratch).json(), expected);
        scratch.run(&["call", "list_ollama_models"]).ok();
    }
}

#[test]
fn variables_override_the_file_and_the_flag_chooses_it() {
    let toml = "[[Connections]]\r\nName = 'é'\r\nBaseUrl = 'http://one.invalid'\r\nuser = 'me'\r\n";
    let scratch =
        Scratch::new().config(utf16_le(toml)).variable("TOOLPEN_CONNECTIONS__0__USER", "007");
    let listed = connections(&scratch).json();
    assert_eq!((&listed[0]["Name"], &listed[0]["User"]), (&json!("é"), &json!("007")));

    let scratch =
        Scratch::new().file("x.json", r#"{"Ollama:Servers:0:BaseUrl": "http://two.invalid"}"#);
    assert_has(
        &scratch.run(&["call", "list_ollama_connections", "--config", "x.json"]).ok(),
        "two.invalid",
    );
    scratch.run(&["tools", "--config", "gone.toml"]).fails_with("gone.toml");
}

#[test]
fn a_mistake_names_the_file_and_the_key_but_no_secret() {
    for (file, text, key) in [
        ("config.toml", "[limits]\ncpu_secs = 1", "`limits.cpu_secs` is not a setting"),
        ("config.toml", "limits.cpu_seconds = 'soon'", "`limits.cpu_seconds` must be"),
        ("config.toml", "limits.cpu_seconds = 0", "`limits.cpu_seconds`"),
        ("config.toml", "limits.cpu_seconds = -1", "`limits.cpu_seconds`"),
        (
            "config.toml",
            "workspace.writable = ['.git']",
            "`workspace.writable[0]` must be a hidden name",
        ),
        (
            "config.toml",
            "[[connections]]\nbase_url = 'http://me:1/hunter2@x'",
            "`connections[0].base_url`",
        ),
        (
            "config.toml",
            "default_connection = 'x'",
            "`default_connection` is x, but the connections are: local",
        ),
        ("config.toml", "[[connections]]\nname = 'a'", "`connections[0].base_url` is missing"),
        ("config.toml", "[[connections]]\npassword = hunter2", "line 2"),
        ("config.toml", "connections = 'http://me:hunter2@x'", "`connections` must be"),
        (
            "config.toml",
            "[[connections]]\nbase_url = 'http://me:hunter2@x:y'",
            "`connections[0].base_url`",
        ),
        (
            "config.toml",
            "connections = [{ base_url = 'a' }, { base_url = 'b' }]",
            "`connections[1].name` must be unique",
        ),
        (
            "appsettings.json",
            r#"{"Ollama":{"Servers":[{"Name":"a"}]}}"#,
            "`Ollama.Servers[0].BaseUrl` is missing",
        ),
        (
            "appsettings.json",
            r#"{"Ollama":{"Servers":[{"IgnoreSsl":"hunter2"}]}}"#,
            "`Ollama.Servers[0].IgnoreSsl` must be",
        ),
        ("appsettings.json", "{\n\"Ollama\": {", "line 2"),
    ] {
        let scratch = Scratch::without_cache().file(&format!("../home/{file}"), text);
        let error = scratch.run(&["tools"]).fails_with(key);
        assert_has(&error, &scratch.absolute(&format!("home/{file}")));
        assert_lacks(&error, "hunter2");
    }
    Scratch::new()
        .variable("TOOLPEN_LIMITS__CALLS", "many")
        .run(&["tools"])
        .fails_with("TOOLPEN_LIMITS__CALLS");
}

#[test]
fn an_unknown_variable_only_warns() {
    let scratch = Scratch::new().variable("TOOLPEN_COLOUR", "1").variable("TOOLPEN_A__B", "1");
    let log = scratch.client().close();
    assert_has(&log, "TOOLPEN_COLOUR");
    assert_has(&log, "TOOLPEN_A__B");
}

#[test]
fn an_empty_variable_clears_a_list() {
    let scratch = Scratch::new().config("workspace.writable = ['.vscode']");
    scratch.client().write(".vscode/a", "").ok();
    let scratch = scratch.variable("TOOLPEN_WORKSPACE__WRITABLE", "");
    scratch.client().write(".vscode/a", "").fails_with("read-only");
}
