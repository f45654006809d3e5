//! The kinds of rights, with their names and the imports that ask for them.

use serde::{Deserialize, Serialize};

use super::Right;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RightKind {
    Read,
    Write,
    Git,
    Stage,
    Commit,
    Models,
    Search,
    External,
    Http,
    Settings,
    /// Only where the user trusts the repository. Only a built-in plugin can have it.
    Hooks,
    /// Gets the diffs of secrets files, to scan them for credentials. Only a built-in plugin can have it.
    ScanSecrets,
}

/// What may or must follow the `=`.
pub enum Narrowing {
    Never,
    OptionalGlob,
    Host,
    Plugin,
}

impl RightKind {
    /// Those that the user can give.
    pub(super) const GRANTABLE: [Self; 10] = [
        Self::Read,
        Self::Write,
        Self::Git,
        Self::Stage,
        Self::Commit,
        Self::Models,
        Self::Search,
        Self::External,
        Self::Http,
        Self::Settings,
    ];

    pub(super) fn grantable_named(name: &str) -> Option<Self> {
        Self::GRANTABLE.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// The right that a component asks for by importing that interface.
    pub fn for_import(name: &str) -> Option<Self> {
        match name.split('@').next()? {
            "toolpen:plugin/workspace" | "toolpen:plugin/syntax" => Some(Self::Read),
            "toolpen:plugin/workspace-write" => Some(Self::Write),
            "toolpen:plugin/git" => Some(Self::Git),
            "toolpen:plugin/git-stage" => Some(Self::Stage),
            "toolpen:plugin/git-commit" => Some(Self::Commit),
            "toolpen:plugin/models" => Some(Self::Models),
            "toolpen:plugin/search" => Some(Self::Search),
            "toolpen:plugin/external" => Some(Self::External),
            "wasi:http/outgoing-handler" => Some(Self::Http),
            _ => None,
        }
    }

    pub fn changes_workspace(self) -> bool {
        matches!(self, Self::Write | Self::Stage | Self::Commit)
    }

    pub fn narrowed_to(self, only: impl Into<String>) -> Right {
        Right { kind: self, only: Some(only.into()) }
    }

    pub(super) fn narrowing(self) -> Narrowing {
        match self {
            Self::Read | Self::Write => Narrowing::OptionalGlob,
            Self::Http => Narrowing::Host,
            Self::Settings => Narrowing::Plugin,
            _ => Narrowing::Never,
        }
    }

    pub(super) fn name(self) -> &'static str {
        self.name_and_words().0
    }

    /// Completes the sentence "The plugin may …".
    pub fn in_words(self) -> &'static str {
        self.name_and_words().1
    }

    /// How it is written on the command line.
    pub fn usage(self) -> String {
        let narrowing = match self.narrowing() {
            Narrowing::Never => "",
            Narrowing::OptionalGlob => "[=GLOB]",
            Narrowing::Host => "=HOST[:PORT]",
            Narrowing::Plugin => "=PLUGIN",
        };
        [self.name(), narrowing].concat()
    }

    fn name_and_words(self) -> (&'static str, &'static str) {
        match self {
            Self::Read => ("read", "read the workspace"),
            Self::Write => ("write", "change the workspace"),
            Self::Git => ("git", "read git repositories"),
            Self::Stage => ("stage", "stage and unstage files"),
            Self::Commit => ("commit", "commit or draft a commit"),
            Self::Models => ("models", "use models"),
            Self::Search => ("search", "search code"),
            Self::External => ("external", "let a model call external tools"),
            Self::Http => ("http", "send requests over the network"),
            Self::Settings => ("settings", "read another plugin's settings"),
            Self::Hooks => ("hooks", "run commit hooks"),
            Self::ScanSecrets => ("scan-secrets", "scan secrets files for credentials"),
        }
    }
}
