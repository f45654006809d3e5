//! A workspace and a home of a test's own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::{Client, Era, Outcome};

pub struct Scratch {
    _folder: tempfile::TempDir,
    /// Holds `root`, `home` and `user`.
    pub top: PathBuf,
    pub root: PathBuf,
    /// `TOOLPEN_HOME`.
    pub home: PathBuf,
    variables: Vec<(String, String)>,
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self::without_cache();
        for folder in ["code", "descriptions"] {
            let target = scratch.home.join("cache").join(folder);
            fs::create_dir_all(&target).unwrap();
            for entry in fs::read_dir(shared_cache().join(folder)).unwrap().map(Result::unwrap) {
                fs::copy(entry.path(), target.join(entry.file_name())).unwrap();
            }
        }
        scratch
    }

    pub fn without_cache() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        for name in ["root", "home", "user"] {
            fs::create_dir(top.join(name)).unwrap();
        }
        Self {
            _folder: folder,
            root: top.join("root"),
            home: top.join("home"),
            top,
            variables: Vec::new(),
        }
    }

    /// `path` is relative to the root, and may climb out of it.
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    pub fn config(self, toml: impl AsRef<[u8]>) -> Self {
        self.file("../home/config.toml", toml)
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn with_probe(self) -> Self {
        self.file("../home/plugins/probe.wasm", super::PROBE)
    }

    #[cfg(unix)]
    pub fn link(self, path: &str, target: impl AsRef<Path>) -> Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.root.join(path)).unwrap()
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// The absolute spelling of a path below `top`.
    pub fn absolute(&self, path: &str) -> String {
        self.top.join(path).to_str().unwrap().into()
    }

    /// Runs in the root, and sees none of the developer's own settings.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        let inherited = ["PATH", "SystemRoot"].map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(inherited.into_iter().flatten());
        command.env("TOOLPEN_HOME", &self.home).env("HOME", self.top.join("user"));
        // No test may reach for the real model hub.
        command.env("HF_ENDPOINT", "http://127.0.0.1:9");
        command.envs(self.variables.clone()).current_dir(&self.root).args(arguments);
        command
    }

    pub fn toolpen(&self, arguments: &[&str]) -> Command {
        self.command(&binary(), arguments)
    }

    /// toolpen under the flags of bash's `ulimit`.
    #[cfg(target_os = "linux")]
    pub fn limited(&self, flags: &str, arguments: &[&str]) -> Command {
        let script = format!("ulimit {flags} && exec \"$0\" \"$@\"");
        self.command("bash", &[&["-c", &script, &binary()], arguments].concat())
    }

    /// Gives everything to a user who has no other files or processes, and makes `command` run as
    /// that user. Only root can, so for others it says that the test is skipped.
    #[cfg(unix)]
    pub fn hand_to_stranger(&self, command: &mut Command, user: u32) -> bool {
        let owner = format!("{user}:{user}");
        let is_given = self
            .command("chown", &["-R", &owner, &self.absolute("")])
            .output()
            .unwrap()
            .status
            .success();
        let mut trial = self.toolpen(&["--version"]);
        for command in [&mut trial, command] {
            std::os::unix::process::CommandExt::uid(command, user);
            std::os::unix::process::CommandExt::gid(command, user);
        }
        let is_possible = is_given && trial.output().is_ok();
        if !is_possible {
            super::skip("only root can run toolpen as another user");
        }
        is_possible
    }

    /// Success is stdout; failure must be exit code 2, and is stderr.
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of_command(self.toolpen(arguments))
    }

    /// A legacy client with no capabilities, on a server whose `--root` is the root.
    pub fn client(&self) -> Client {
        self.serve(&["--root", self.root.to_str().unwrap()]).connect(Era::Legacy)
    }

    pub fn serve(&self, arguments: &[&str]) -> Client {
        Client::spawn(self.toolpen(arguments))
    }
}

/// `TOOLPEN_BINARY` names another build, such as a faster one.
fn binary() -> String {
    std::env::var("TOOLPEN_BINARY").unwrap_or(env!("CARGO_BIN_EXE_toolpen").into())
}

/// Compiling a component takes seconds in a debug build, so all tests share the result.
fn shared_cache() -> &'static Path {
    static CACHE: OnceLock<PathBuf> = OnceLock::new();
    CACHE.get_or_init(|| {
        let mut scratch = Scratch::without_cache();
        scratch.home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
        fs::create_dir_all(scratch.home.join("plugins")).unwrap();
        // Another test process may be here too.
        let lock = fs::File::create(scratch.home.join("lock")).unwrap();
        lock.lock().unwrap();
        let fingerprint = include_str!("../../host/builtin/fingerprint");
        let stamp = scratch.home.join("fingerprint");
        if fs::read_to_string(&stamp).is_ok_and(|stored| stored != fingerprint) {
            fs::remove_dir_all(scratch.home.join("cache")).unwrap();
        }
        fs::write(scratch.home.join("plugins/probe.wasm"), super::PROBE).unwrap();
        for tool in [
            "list_files",
            "list_ollama_connections",
            "list_profiles",
            "get_workspace_repos",
            "list_indexed_codebases",
            "probe_rich",
        ] {
            scratch.run(&["call", tool]).ok();
        }
        for tool in ["get_commit_prompt", "git_status"] {
            scratch.run(&["call", tool]).fails_with("not in a git work tree");
        }
        // Most tests that parse anything parse these.
        for name in ["a.py", "a.js", "a.ts", "a.rs", "a.go", "a.java"] {
            scratch.write(name, "a");
            scratch.run(&["call", "get_file_outline", &format!("file_path={name}")]).ok();
        }
        fs::write(stamp, fingerprint).unwrap();
        scratch.home.join("cache")
    })
}
