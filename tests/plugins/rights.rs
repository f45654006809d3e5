//! A plugin has the rights that the user gave to its bytes, and no more.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{Era, Ollama, PROBE, Response, Scratch, assert_has, assert_lacks, eventually};

#[test]
fn the_command_in_a_refusal_gives_that_right_at_once_and_no_other() {
    let scratch = Scratch::repository()
        .with_probe()
        .variable("TOOLPEN_SEARCH__MODEL", "none")
        .file("a.py", "value")
        .committed();
    let mut client = scratch.client();
    for (capability, target) in [
        ("read", "a.py"),
        ("write", "b.py"),
        ("git_file", "a.py"),
        ("search", "."),
        ("settings", "review"),
    ] {
        let refusal = client.reach(capability, target).fails_with("has no right to");
        let command: Vec<_> = refusal.split('`').nth(1).unwrap().split(' ').skip(1).collect();
        scratch.run(&command).ok();
        client.reach(capability, target).ok();
    }
    client.reach("settings", "commit").fails_with("settings=commit");
    client.reach("read", "../home/config.toml").fails_with("outside the roots");
    scratch.run(&["plugin", "allow", "probe", "write", "--revoke"]).ok();
    client.reach("write", "a.py").fails_with("allow probe write");
    client.reach("move_to_docs", "a.py").fails_with("allow probe write");
    assert_eq!(scratch.text("a.py"), "value");
}

#[test]
fn rights_lapse_when_the_bytes_change() {
    let scratch = Scratch::new().with_probe().file("a.txt", "mine").allowing(&["read"]);
    let mut client = scratch.client();
    client.reach("read", "a.txt").ok();
    // An empty custom section.
    scratch.write("../home/plugins/probe.wasm", [PROBE, b"\0\x01\0"].concat());
    scratch.client().reach("read", "a.txt").fails_with("it has changed");
    eventually("the running server noticed", || client.reach("read", "a.txt").is_error);
    assert_has(&scratch.run(&["plugin", "list"]).ok(), "has changed since");
}

#[test]
fn read_only_outranks_a_grant() {
    let scratch = Scratch::new().with_probe().allowing(&["write"]);
    let mut client = scratch.serve(&["--root", ".", "--read-only"]).connect(Era::Legacy);
    assert!(client.tools().iter().all(|tool| tool["name"] != "probe_reach"));
    client.reach("write", "a.txt").fails_with("--read-only");
}

#[test]
fn under_a_glob_no_other_name_or_content_comes_back() {
    let scratch = Scratch::repository()
        .with_probe()
        .variable("TOOLPEN_SEARCH__MODEL", "none")
        .file("docs/guide.py", "value = 'public'\n")
        .file("docs-hidden/hidden.py", "value = 'hidden'\n")
        .file("src/hidden.py", "value = 'hidden'\n")
        .file("hidden-old.py", "one\ntwo\nthree\n")
        .file("hidden.min.js", "value")
        .file("node_modules/hidden.js", "value");
    #[cfg(unix)]
    let scratch = scratch
        .link("docs/out.py", "../src/hidden.py")
        .link("docs/up", "..")
        .link("hidden-link", "docs");
    let scratch = scratch.committed().allowing(&["read=docs/**", "write", "git", "search"]);
    scratch.git("mv hidden-old.py docs/new.py");
    scratch.write("src/hidden.py", "value = 'hidden again'\n");
    let mut client = scratch.client();
    assert!(client.found("value").contains(&"src/hidden.py".into()));

    for capability in ["walk", "grep", "git", "sources", "search"] {
        for folder in [".", "docs"] {
            let answer = client.reach(capability, folder).ok();
            assert_has(&answer, "guide.py");
            // The text of a link in docs is the plugin's to read.
            assert_lacks(&answer.replace("+../src/hidden.py", ""), "hidden");
        }
    }
    assert_lacks(
        &(client.reach("index", ".").ok() + &client.reach("related", "docs/guide.py").ok()),
        "hidden",
    );
    for capability in ["read", "walk", "grep", "git_file", "search", "related", "move_to_docs"] {
        let mut refusal =
            |path: &str| client.reach(capability, path).text.replace("absent", "hidden");
        assert_eq!(
            refusal("src/hidden.py"),
            refusal("src/absent.py"),
            "{capability} tells what exists"
        );
        assert_eq!(refusal("docs/../src/hidden.py"), refusal("docs/../src/absent.py"));
        for path in [
            "docs/../src/hidden.py",
            "docs/up/src/hidden.py",
            "docs-hidden",
            &scratch.absolute("root/src"),
        ] {
            // A refusal may repeat what was asked, with `..` worked out.
            let answer = client.reach(capability, path).text.replace(path, "");
            assert_lacks(&answer.replace(path.trim_start_matches("docs/../"), ""), "hidden");
        }
    }
    client.reach("read", "docs/out.py").fails_with("toolpen plugin allow probe read=GLOB");
    client.reach("git_file", "src/hidden.py").fails_with("read=GLOB");
    scratch.run(&["plugin", "allow", "probe", "read", "--revoke"]).fails_with("every file");
}

#[test]
fn a_write_glob_bounds_writes_whatever_the_path() {
    let scratch = Scratch::new()
        .with_probe()
        .file("src/a.md", "mine")
        .file("out/keep", "")
        .allowing(&["write=out/*.md"]);
    #[cfg(unix)]
    let scratch = scratch.link("out/link.md", "../src/a.md").link("out/src", "../src");
    let (mut client, mut random) = (scratch.client(), fastrand::Rng::with_seed(6));
    client.reach("write", "out/a.md").ok();
    for _ in 0..500 {
        let names = ["out", "src", "..", ".", "a.md", "link.md", "keep", "new", "OUT", ""];
        let path: Vec<_> = (0..random.usize(1..5)).map(|_| random.choice(names).unwrap()).collect();
        client.reach("write", &path.join("/"));
    }
    assert_eq!((scratch.text("src/a.md"), scratch.text("out/keep")), ("mine".into(), "".into()));
    let listed = client.call("list_files", json!({})).ok();
    assert_eq!(
        listed
            .lines()
            .take_while(|line| !line.is_empty())
            .filter(|line| *line != "out/link.md")
            .collect::<Vec<_>>(),
        ["out/a.md", "out/keep", "src/a.md"]
    );
}

#[test]
fn only_granted_hosts_are_reached_even_by_a_redirect() {
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    other.set_nonblocking(true).unwrap();
    let other_host = other.local_addr().unwrap().to_string();
    let away = format!("http://{other_host}/");
    let site = Ollama::start(move |request| {
        Some(if request.path == "/away" {
            Response::Status(307, away.clone())
        } else {
            Response::Bytes("hello".into())
        })
    });
    let host = site.url.trim_start_matches("http://");
    let scratch = Scratch::new().with_probe().allowing(&[&format!("http={host}")]);
    // Loopback is never left to a proxy.
    let scratch = scratch.variable("HTTP_PROXY", &format!("http://{other_host}"));
    let mut client = scratch.client();

    assert_eq!(client.reach("http", &format!("{}/", site.url)).ok(), "200 hello");
    for url in
        [format!("{}/away", site.url), format!("{other_host}/"), format!("{host}@{other_host}/")]
    {
        assert!(client.reach("http", &url).is_error, "{url}");
    }
    client
        .reach("http", &format!("{}/away", site.url))
        .fails_with(&format!("`toolpen plugin allow probe http={other_host}`"));
    client.reach("socket", host).fails_with("Permission denied");
    client.reach("socket", &other_host).fails_with("Permission denied");
    assert!(other.accept().is_err());
}

#[test]
fn a_store_is_one_plugins_alone() {
    let scratch = Scratch::new().with_probe().file("../home/state/store/review/key", "theirs");
    let mut client = scratch.client();
    assert_eq!(client.reach("store_get", "key").ok(), "None");
    client.reach("store_get", "../review/key").fails_with("a store key is");
}

#[test]
fn a_grant_that_makes_no_sense_is_refused() {
    let scratch = Scratch::new().with_probe();
    for (grant, problem) in [
        ("hooks", "the rights are"),
        ("http", "http=HOST"),
        ("http=*", "http=HOST"),
        ("read=/etc", "relative"),
        ("read=../x", "relative"),
        ("git=x", "write it as git"),
    ] {
        assert_has(&scratch.run(&["plugin", "allow", "probe", grant]).text, problem);
    }
    assert!(!scratch.home.join("state/grants").exists());
}

#[test]
fn the_audit_log_has_each_call_without_content_and_stays_small() {
    let site = Ollama::healthy();
    let host = site.url.trim_start_matches("http://");
    let scratch = Scratch::new().with_probe().allowing(&[&format!("http={host}")]);
    let mut client = scratch.client();
    client.write("a.txt", "the content").ok();
    client.reach("read", "a.txt").fails_with("no right");
    client.reach("http", &format!("{host}/path?secret")).ok();
    let log = scratch.text("../home/state/audit.log");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [write, read, http] = &lines[..] else { panic!("{log}") };
    assert_eq!(
        (&write["plugin"], &write["tool"], &write["written"]),
        (&json!("files"), &json!("write_file"), &json!([scratch.absolute("root/a.txt")]))
    );
    assert!(
        read["outcome"] == "error"
            && read["refused"][0].as_str().unwrap().contains("read the workspace")
    );
    assert_eq!(http["hosts"], json!([host]));
    assert!(!log.contains("the content") && !log.contains("secret"));

    scratch.write("../home/state/audit.log", "\n".repeat(4 << 20));
    (0..2).for_each(|_| drop(client.read("a.txt").ok()));
    assert_eq!(scratch.text("../home/state/audit.log").lines().count(), 1);
    assert_has(&scratch.text("../home/state/audit.log.1"), "get_file_content");
}

#[test]
fn a_tools_declared_effect_bounds_the_rights_of_its_plugin() {
    let scratch =
        Scratch::repository().with_probe().file("a", "mine").file("docs/moved", "theirs").staged();
    let scratch = scratch.allowing(&["read", "write", "git", "commit"]);
    let mut client = scratch.client();
    let mut call = |tool: &str, with: &str, target: &str| {
        client.call(tool, json!({ "with": with, "target": target }))
    };
    for (with, target) in [
        ("write", "new"),
        ("write", "a"),
        ("delete", "a"),
        ("move_to_docs", "a"),
        ("commit", "message"),
    ] {
        call("probe_reach_reading", with, target)
            .fails_with("whose effect is `adds` or `destroys`");
    }
    for with in ["write", "delete", "move_to_docs"] {
        call("probe_reach_adding", with, "a").fails_with("`destroys`");
    }
    assert_eq!(scratch.git("status --porcelain"), "A  a\nA  docs/moved");

    assert_eq!(call("probe_reach_reading", "read", "a").ok(), "mine");
    call("probe_reach_adding", "write", "new").ok();
    call("probe_reach", "write", "a").ok();
    call("probe_reach", "commit", "message").ok();
}

#[cfg(unix)]
#[test]
fn a_third_party_commits_only_with_that_right_and_never_runs_hooks() {
    let scratch =
        Scratch::repository().with_probe().file("a", "1").committed().file("a", "2").staged();
    let scratch = scratch.allowing(&["read", "write", "git"]);
    let subject = |scratch: &Scratch| scratch.git("log -1 --format=%s").trim().to_owned();
    let first = subject(&scratch);
    scratch.client().reach("commit", "second").fails_with("allow probe commit");
    assert_eq!(subject(&scratch), first);

    let scratch = scratch.allowing(&["commit"]);
    scratch.client().reach("commit", "second").ok();
    assert_eq!(subject(&scratch), "second");

    let scratch = scratch.file("a", "3").staged();
    scratch.script(".git/hooks/pre-commit", "touch ran");
    scratch.answering(&["trust"], "y\n");
    assert!(scratch.run(&["plugin", "allow", "probe", "hooks"]).is_error);
    scratch.client().reach("commit", "third").fails_with("hooks");
    assert!(!scratch.exists("ran"));
    scratch.client().commit("third").ok();
    assert!(scratch.exists("ran"));
}
