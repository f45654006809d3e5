//! What a plugin may use. Every import that reaches beyond the instance asks here first.

#[derive(Clone, Copy, PartialEq)]
pub enum Right {
    ReadWorkspace,
    WriteWorkspace,
    ReadGit,
    Commit,
    /// Only where the user trusts the repository, and never for a plugin from elsewhere.
    RunHooks,
    UseModels,
    Search,
    /// Another plugin's table of settings.
    ReadSettings(&'static str),
}

#[derive(Default)]
pub struct Rights {
    granted: &'static [Right],
    read_only: bool,
}

impl Right {
    fn changes_workspace(self) -> bool {
        matches!(self, Self::WriteWorkspace | Self::Commit)
    }

    fn in_words(self) -> &'static str {
        match self {
            Self::ReadWorkspace => "read the workspace",
            Self::WriteWorkspace => "change the workspace",
            Self::ReadGit => "read git repositories",
            Self::Commit => "commit or draft a commit",
            Self::RunHooks => "run commit hooks",
            Self::ReadSettings(_) => "read another plugin's settings",
            Self::UseModels => "use models",
            Self::Search => "search code",
        }
    }
}

impl Rights {
    pub fn new(granted: &'static [Right], read_only: bool) -> Self {
        Self { granted, read_only }
    }

    /// Whether `--read-only` has taken a right away.
    pub fn are_reduced(&self) -> bool {
        self.read_only && self.granted.iter().any(|right| right.changes_workspace())
    }

    pub fn check_settings(&self, plugin: &str, table: &str) -> Result<(), String> {
        let is_granted = self
            .granted
            .iter()
            .any(|right| matches!(right, Right::ReadSettings(granted) if *granted == table));
        if plugin == table || is_granted {
            Ok(())
        } else {
            self.check(plugin, Right::ReadSettings(""))
        }
    }

    pub fn check(&self, plugin: &str, right: Right) -> Result<(), String> {
        if !self.granted.contains(&right) {
            Err(format!("the plugin {plugin} has no right to {}", right.in_words()))
        } else if self.read_only && right.changes_workspace() {
            Err(format!("nothing may {}: toolpen runs with --read-only", right.in_words()))
        } else {
            Ok(())
        }
    }
}
