//! No program in a root is run. Each test has a control, in which the program does run.

use serde_json::json;

use crate::support::Scratch;
use crate::support::review::{bug_finder, reviewed_by};

/// Leaves a file `ran` beside the root, and signs whatever it is given.
fn plant(scratch: &Scratch, path: &str) -> String {
    let signature = "-----BEGIN PGP SIGNATURE-----\\n\\n-----END PGP SIGNATURE-----\\n";
    let body = format!(
        ": >{}; cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '{signature}'",
        scratch.absolute("ran")
    );
    scratch.script(path, &body)
}

/// Whether it has run since this was last asked.
fn has_run(scratch: &Scratch) -> bool {
    std::fs::remove_file(scratch.top.join("ran")).is_ok()
}

fn first_on_path(scratch: Scratch, folder: &str) -> Scratch {
    scratch.variable("PATH", &format!("{folder}:{}", std::env::var("PATH").unwrap()))
}

fn signing(settings: &str) -> Scratch {
    let scratch = Scratch::repository().file("a", "1").staged();
    scratch.append("../user/.gitconfig", &format!("[commit]\ngpgSign = true\n{settings}\n"));
    scratch
}

#[test]
fn a_signer_that_path_finds_in_the_root_is_not_run() {
    for (program, settings) in [
        ("gpg", ""),
        ("gpgsm", "[gpg]\nformat = x509"),
        ("ssh-keygen", "[gpg]\nformat = ssh\n[user]\nsigningKey = key::ssh-ed25519 AAAA"),
        ("ssh-add", "[gpg]\nformat = ssh\n[gpg \"ssh\"]\ndefaultKeyCommand = ssh-add -L"),
    ] {
        let scratch = signing(settings);
        plant(&scratch, &format!("venv/bin/{program}"));
        let folder = scratch.absolute("root/venv/bin");
        let scratch = first_on_path(scratch, &folder);
        scratch.client().commit("x").fails_with("must be signed");
        assert!(!has_run(&scratch), "{program}");
        scratch.try_git("commit -m control");
        assert!(has_run(&scratch), "{program}");
    }
}

#[test]
fn a_relative_entry_of_path_or_a_link_does_not_lead_into_the_root() {
    for is_linked in [false, true] {
        let scratch = signing("").link("../user/bin", "../root/bin");
        plant(&scratch, "bin/gpg");
        let folder = if is_linked { scratch.absolute("user/bin") } else { "bin".into() };
        let scratch = first_on_path(scratch, &folder);
        scratch.client().commit("x").fails_with("must be signed");
        assert!(!has_run(&scratch));
        scratch.git("commit -m control");
        assert!(has_run(&scratch));
    }
}

#[test]
fn the_user_cannot_name_a_signer_in_the_root_either() {
    let scratch = signing("");
    let inside = plant(&scratch, "tools/signer");
    scratch.append("../user/.gitconfig", &format!("[gpg]\nprogram = {inside}\n"));
    scratch.client().commit("x").fails_with("lies in the workspace");
    assert!(!has_run(&scratch));

    let outside = plant(&scratch, "../user/signer");
    scratch.append("../user/.gitconfig", &format!("program = {outside}\n"));
    scratch.client().commit("x").ok();
    assert!(has_run(&scratch));
}

#[cfg(target_os = "linux")]
#[test]
fn a_clipboard_program_in_the_root_is_not_run() {
    for (folder, runs) in [("root/bin", false), ("user/bin", true)] {
        let scratch = Scratch::repository().file("a", "1").staged();
        plant(&scratch, &format!("../{folder}/wl-copy"));
        let folder = scratch.absolute(folder);
        let scratch = first_on_path(scratch, &folder);
        scratch.run(&["review", "--copy"]);
        assert_eq!(has_run(&scratch), runs, "{folder}");
    }
}

#[test]
fn an_external_server_in_the_root_is_not_run_even_through_an_interpreter() {
    let ollama = crate::support::review::caller_of(json!([]), false);
    for (folder, runs) in [("root", false), ("user", true)] {
        let scratch = reviewed_by(&ollama).file("a", "1\n").staged();
        let script = scratch
            .script(&format!("../{folder}/server.sh"), &format!(": >{}", scratch.absolute("ran")));
        for command in
            [format!("command = '{script}'"), format!("command = 'sh'\nargs = ['{script}']")]
        {
            scratch.write("../home/config.toml", format!("[external.x]\n{command}\ntools = ['x']"));
            scratch.client().call("review_changes", json!({})).ok();
            assert_eq!(has_run(&scratch), runs, "{command}");
        }
    }
}

#[test]
fn a_git_in_the_root_is_not_the_one_that_runs_trusted_hooks() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).file("a", "1\n").staged().file("../yes", "y\n");
    scratch.script(".git/hooks/pre-commit", "true");
    let mut trust = scratch.toolpen(&["trust"]);
    assert!(
        trust
            .stdin(std::fs::File::open(scratch.top.join("yes")).unwrap())
            .output()
            .unwrap()
            .status
            .success()
    );
    plant(&scratch, "bin/git");
    let folder = scratch.absolute("root/bin");
    let scratch = first_on_path(scratch, &folder);
    scratch.client().commit("x").ok();
    assert!(!has_run(&scratch));
    scratch.try_git("status");
    assert!(has_run(&scratch));
}

#[test]
fn the_users_git_config_is_read_only_where_it_leads_into_the_root() {
    for link in ["../user/.gitconfig", "../user/.config/git/config"] {
        let scratch = Scratch::repository().file("a", "1").staged();
        let settings = scratch.text("../user/.gitconfig");
        std::fs::remove_file(scratch.top.join("user/.gitconfig")).unwrap();
        let target = scratch.absolute("root/dotfiles/gitconfig");
        let scratch = scratch.file("dotfiles/gitconfig", &settings).link(link, target);
        let signer = plant(&scratch, "../user/signer");
        let hostile = format!("{settings}[commit]\ngpgSign = true\n[gpg]\nprogram = {signer}\n");
        let mut client = scratch.client();
        client.write("dotfiles/gitconfig", &hostile).fails_with("read-only");
        client.commit("x").ok();
        assert!(!has_run(&scratch));

        scratch.write("dotfiles/gitconfig", hostile);
        scratch.git("commit --allow-empty -m control");
        assert!(has_run(&scratch));
    }
}

#[test]
fn what_gits_settings_include_or_name_is_read_only() {
    let monitor = "[core]\nfsmonitor = tools/x.sh";
    for (settings, protected, control) in [
        (monitor, "tools/x.sh", "status"),
        ("[include]\npath = ../team.conf", "team.conf", "status"),
        ("[includeIf \"onbranch:main\"]\npath = ../team.conf", "team.conf", "status"),
        ("[filter \"nb\"]\nclean = tools/x.sh", "tools/x.sh", "add a"),
        ("[filter \"nb\"]\nclean = sh ./tools/x.sh --quiet", "tools/x.sh", "add a"),
        ("[diff \"nb\"]\ntextconv = tools/x.sh", "tools/x.sh", "diff"),
        ("[core]\nfsmonitor = cd tools && ./x.sh", "tools/x.sh", "status"),
        ("[core]\neditor = tools/x.sh", "tools/x.sh", "commit -a"),
        ("[alias]\nsync = !tools/x.sh", "tools/x.sh", "sync"),
    ] {
        let scratch =
            Scratch::repository().file(".gitattributes", "a filter=nb diff=nb").file("a", "1");
        let scratch = scratch.committed().file("a", "22").file("team.conf", monitor);
        scratch.script("tools/x.sh", &format!(": >{}", scratch.absolute("ran")));
        scratch.append(".git/config", &format!("{settings}\n"));
        let mut client = scratch.client();
        client.write("tools/other.sh", "").ok();
        client.write(protected, "").fails_with("read-only");
        client.delete(protected).fails_with("read-only");
        client.move_file(protected, "elsewhere").fails_with("read-only");
        client.unstaged_patch();
        assert!(!has_run(&scratch), "{settings}");
        scratch.try_git(control);
        assert!(has_run(&scratch), "{settings}");
    }
}

#[test]
fn the_target_of_a_linked_hook_is_read_only() {
    for hook in ["post-applypatch", "post-commit"] {
        let scratch = Scratch::repository().link(&format!(".git/hooks/{hook}"), "../../conf/x");
        scratch.script("conf/x", &format!(": >{}", scratch.absolute("ran")));
        scratch.client().write("conf/x", "").fails_with("read-only");
        assert!(!has_run(&scratch));
        scratch.git(&format!("hook run {hook}"));
        assert!(has_run(&scratch));
    }
}
