//! Signs commits. The repository may say whether, in which format and with which key. Only the
//! user's own settings name the program, and it is found by [`Program`], not by gix or git.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use gix::commit::sign::{Format, Options};
use gix::objs::Commit;
use gix::objs::signature::sign::is_literal_ssh_key;

use crate::base::program::Program;
use crate::capabilities::git;
use crate::capabilities::git::{NotCommitted, Repository};

struct Signer {
    format: Format,
    /// The value of `gpg.format` that selects it.
    name: &'static str,
    /// The settings that name its program, the strongest first.
    settings: &'static [&'static str],
    default_program: &'static str,
}

const SIGNERS: [Signer; 3] = [
    Signer {
        format: Format::OpenPgp,
        name: "openpgp",
        settings: &["gpg.openpgp.program", "gpg.program"],
        default_program: "gpg",
    },
    Signer {
        format: Format::X509,
        name: "x509",
        settings: &["gpg.x509.program"],
        default_program: "gpgsm",
    },
    Signer {
        format: Format::Ssh,
        name: "ssh",
        settings: &["gpg.ssh.program"],
        default_program: "ssh-keygen",
    },
];

const KEY_COMMAND: &str = "gpg.ssh.defaultKeyCommand";

/// Stands in for a program that may not run. Nothing can exist below a device.
const NO_PROGRAM: &str = "/dev/null/no-signer-outside-the-workspace";

impl Repository {
    /// No program in them is run.
    pub(super) fn untrusted_folders(&self) -> Vec<PathBuf> {
        self.workspace.roots().untrusted()
    }

    pub(super) fn sign(&self, commit: Commit) -> git::Result<Commit> {
        let is_wanted = self.settings.all.boolean("commit.gpgSign");
        if is_wanted.context("commit.gpgSign is not a boolean")? != Some(true) {
            return Ok(commit);
        }
        let signed = self.signing_options(&commit).and_then(|options| Ok(commit.sign(options)?));
        Ok(signed.map_err(NotCommitted::Signing)?)
    }

    /// The values for `git -c` that leave git no choice of a signing program.
    pub(super) fn signer_overrides(&self) -> Vec<OsString> {
        let mut overrides = Vec::new();
        for signer in &SIGNERS {
            let mut setting = OsString::from(format!("{}=", signer.settings[0]));
            setting.push(self.program_of(signer).map_or(NO_PROGRAM.into(), |program| program.path));
            overrides.push(setting);
        }
        let key_command = self.key_command().map_or(NO_PROGRAM.into(), |command| {
            let words = [command.get_program()].into_iter().chain(command.get_args());
            shell_words::join(words.map(|word| word.to_string_lossy()))
        });
        overrides.push(format!("{KEY_COMMAND}={key_command}").into());
        overrides
    }

    fn signing_options(&self, commit: &Commit) -> Result<Options> {
        let name = self.settings.all.string("gpg.format").unwrap_or("openpgp".into());
        let Some(signer) = SIGNERS.iter().find(|signer| name == signer.name) else {
            bail!("gpg.format is {name}, but must be openpgp, x509 or ssh");
        };
        let program = self.program_of(signer)?;
        let key = self.settings.all.string("user.signingKey").filter(|key| !key.is_empty());
        let signing_key = match (key, signer.format) {
            (Some(key), Format::Ssh) if is_literal_ssh_key(&key).is_none() => {
                self.settings.path("user.signingKey", self.work_tree()).unwrap_or_default().into()
            }
            (Some(key), _) => key.to_string().into(),
            (None, Format::Ssh) => self.default_ssh_key()?.into(),
            (None, _) => format!("{} <{}>", commit.committer.name, commit.committer.email).into(),
        };
        Ok(Options {
            format: signer.format,
            program: program.path.into(),
            program_arguments: Vec::new(),
            signing_key,
            environment: vec![("PATH".into(), program.search_path)],
        })
    }

    fn program_of(&self, signer: &Signer) -> Result<Program> {
        let chosen = signer.settings.iter().find_map(|key| self.settings.user_path(key));
        let name = chosen.unwrap_or(signer.default_program.into());
        Ok(Program::find(name, &self.untrusted_folders())?)
    }

    /// As in git, the setting is split into words, and no shell reads it.
    fn key_command(&self) -> Result<Command> {
        let line = self.settings.user.string(KEY_COMMAND).unwrap_or_default();
        let words = shell_words::split(&line.to_string())?;
        let Some((name, arguments)) = words.split_first() else {
            bail!("neither user.signingKey nor {KEY_COMMAND} is set");
        };
        Ok(Program::find(name, &self.untrusted_folders())?.command(arguments)?)
    }

    fn default_ssh_key(&self) -> Result<String> {
        let output = self.key_command()?.stdin(Stdio::null()).output()?;
        let keys = String::from_utf8_lossy(&output.stdout);
        let key = keys.lines().next().unwrap_or_default().trim();
        ensure!(
            output.status.success() && is_literal_ssh_key(key.as_bytes()).is_some(),
            "{KEY_COMMAND} gave no key"
        );
        Ok(key.into())
    }
}
