//! What a plugin may use. Every import that reaches beyond the instance asks here first.

use std::fmt;
use std::str::FromStr;

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::wit::provider::Effect;
use crate::workspace::Globs;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Right {
    Read,
    Write,
    Git,
    Commit,
    Models,
    Search,
    External,
    Http,
    Settings,
    /// Only where the user trusts the repository. It cannot be granted.
    Hooks,
    /// Gets the diffs of secrets files, to scan them for credentials. It cannot be granted.
    ScanSecrets,
}

/// A right, as the user writes it: `git`, `read=docs/**`, `http=example.com`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Grant {
    pub right: Right,
    /// A glob, a host or a table of settings.
    pub only: Option<String>,
}

pub struct Rights {
    pub plugin: String,
    pub grants: Vec<Grant>,
    pub read_only: bool,
    /// What the tool in this call says that it does. Clients act on that, so it bounds the grants.
    pub effect: Effect,
    /// Whether what was granted was for other bytes.
    pub has_lapsed: bool,
}

impl Right {
    const GRANTABLE: [Self; 9] = [
        Self::Read,
        Self::Write,
        Self::Git,
        Self::Commit,
        Self::Models,
        Self::Search,
        Self::External,
        Self::Http,
        Self::Settings,
    ];

    /// The right that a component asks for by importing that interface.
    pub fn for_import(name: &str) -> Option<Self> {
        match name.split('@').next()? {
            "toolpen:plugin/workspace" | "toolpen:plugin/syntax" => Some(Self::Read),
            "toolpen:plugin/workspace-write" => Some(Self::Write),
            "toolpen:plugin/git" => Some(Self::Git),
            "toolpen:plugin/git-commit" => Some(Self::Commit),
            "toolpen:plugin/models" => Some(Self::Models),
            "toolpen:plugin/search" => Some(Self::Search),
            "toolpen:plugin/external" => Some(Self::External),
            "wasi:http/outgoing-handler" => Some(Self::Http),
            _ => None,
        }
    }

    pub fn changes_workspace(self) -> bool {
        matches!(self, Self::Write | Self::Commit)
    }

    /// Its name, what it permits, and what must or may narrow it.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Read => ("read", "read the workspace", "[=GLOB]"),
            Self::Write => ("write", "change the workspace", "[=GLOB]"),
            Self::Git => ("git", "read git repositories", ""),
            Self::Commit => ("commit", "commit or draft a commit", ""),
            Self::Models => ("models", "use models", ""),
            Self::Search => ("search", "search code", ""),
            Self::External => ("external", "let a model call external tools", ""),
            Self::Http => ("http", "send requests over the network", "=HOST[:PORT]"),
            Self::Settings => ("settings", "read another plugin's settings", "=PLUGIN"),
            Self::Hooks => ("hooks", "run commit hooks", ""),
            Self::ScanSecrets => ("scan-secrets", "scan secrets files for credentials", ""),
        }
    }

    pub fn usage(self) -> String {
        [self.words().0, self.words().2].concat()
    }

    pub fn in_words(self) -> &'static str {
        self.words().1
    }

    pub fn narrowed_to(self, only: impl Into<String>) -> Grant {
        Grant { right: self, only: Some(only.into()) }
    }
}

impl From<Right> for Grant {
    fn from(right: Right) -> Self {
        Self { right, only: None }
    }
}

impl Grant {
    pub fn in_words(&self) -> String {
        let words = self.right.in_words();
        self.only.as_ref().map_or(words.into(), |only| format!("{words} ({only})"))
    }

    /// The grant that lets a plugin reach that URL.
    pub fn for_url(url: &Url) -> Self {
        let (host, port) =
            (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
        Right::Http.narrowed_to(format!("{host}:{port}"))
    }

    fn covers(&self, wanted: &Self) -> bool {
        let Some(only) = wanted.only.as_deref() else { return self.right == wanted.right };
        let on_a_usual_port = only.strip_suffix(":443").or(only.strip_suffix(":80"));
        self.right == wanted.right
            && self
                .only
                .as_deref()
                .is_some_and(|held| held == only || Some(held) == on_a_usual_port)
    }
}

impl FromStr for Grant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, only) =
            text.split_once('=').map_or((text, None), |(name, only)| (name, Some(only)));
        let right =
            Right::GRANTABLE.into_iter().find(|right| right.words().0.eq_ignore_ascii_case(name));
        let right = right.ok_or_else(|| {
            format!("the rights are: {}", Right::GRANTABLE.map(Right::usage).join(", "))
        })?;
        match (right, only) {
            (Right::Read | Right::Write, Some(glob)) => {
                Globs::new([glob]).map(|_| right.narrowed_to(glob))
            }
            (Right::Settings, Some(table)) if !table.is_empty() => {
                Ok(right.narrowed_to(table.to_snake_case()))
            }
            (Right::Http, Some(host)) if !host.contains(['/', '\\', '@', '*', '?', '#']) => {
                let url =
                    Url::parse(&format!("http://{host}")).map_err(|error| error.to_string())?;
                let has_port = url.port().is_some() || host.ends_with(":80");
                Ok(if has_port {
                    Self::for_url(&url)
                } else {
                    right.narrowed_to(url.host_str().unwrap_or_default())
                })
            }
            (_, None) if !right.words().2.starts_with('=') => Ok(right.into()),
            _ => Err(format!("write it as {}", right.usage())),
        }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.right.words().0)?;
        self.only.iter().try_for_each(|only| write!(formatter, "={only}"))
    }
}

impl TryFrom<String> for Grant {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Grant> for String {
    fn from(grant: Grant) -> Self {
        grant.to_string()
    }
}

/// The command that gives these grants, safe to paste into a shell.
pub fn allow_command<'a>(plugin: &str, grants: impl IntoIterator<Item = &'a Grant>) -> String {
    let plain = |grant: &Grant| match grant.to_string() {
        text if text.chars().all(|c| c.is_ascii_alphanumeric() || "=.:-_/".contains(c)) => text,
        text => shell_words::quote(&text).into_owned(),
    };
    format!(
        "toolpen plugin allow {plugin} {}",
        grants.into_iter().map(plain).collect::<Vec<_>>().join(" ")
    )
}

impl Rights {
    /// A right that may be narrowed by globs is held if any part of it is.
    pub fn check(&self, wanted: &Grant) -> Result<(), String> {
        let Self { plugin, .. } = self;
        let is_own_table = || *wanted == Right::Settings.narrowed_to(plugin.to_snake_case());
        if self.read_only && wanted.right.changes_workspace() {
            Err(format!("nothing may {}: toolpen runs with --read-only", wanted.in_words()))
        } else if self.effect == Effect::Reads && wanted.right.changes_workspace() {
            Err(format!(
                "the plugin {plugin} may not {} here: only a tool whose effect is `adds` or `destroys` may",
                wanted.in_words()
            ))
        } else if self.grants.iter().any(|grant| grant.covers(wanted)) || is_own_table() {
            Ok(())
        } else if wanted.right == Right::Hooks {
            Err(format!(
                "this repository has commit hooks, and only toolpen's own commit tool may run them, not {plugin}"
            ))
        } else {
            let lapsed = if self.has_lapsed {
                ", since it has changed after it was given rights"
            } else {
                ""
            };
            Err(format!(
                "the plugin {plugin} has no right to {}{lapsed}. The user can give it with `{}`",
                wanted.in_words(),
                allow_command(plugin, [wanted])
            ))
        }
    }

    /// The files to which the right is narrowed. None if it is not, or is not held at all.
    pub fn globs(&self, right: Right) -> Result<Option<Globs>, String> {
        let grants = self.grants.iter().filter(|grant| grant.right == right);
        let globs: Option<Vec<_>> = grants.map(|grant| grant.only.as_deref()).collect();
        let Some(globs) = globs.filter(|globs| !globs.is_empty()) else { return Ok(None) };
        let refusal = format!(
            "is beyond the right of the plugin {} to {} ({}). The user can widen it with `{}=GLOB`",
            self.plugin,
            right.in_words(),
            globs.join(", "),
            allow_command(&self.plugin, [&right.into()])
        );
        Globs::new(globs).map(|globs| Some(globs.refusing_with(refusal)))
    }
}
