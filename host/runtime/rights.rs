//! What a plugin may use. Every import that reaches beyond the instance asks here first.

#[derive(Clone, Copy, PartialEq)]
pub enum Right {
    ReadWorkspace,
    WriteWorkspace,
    UseModels,
}

#[derive(Default)]
pub struct Rights {
    granted: &'static [Right],
    read_only: bool,
}

impl Right {
    fn changes_workspace(self) -> bool {
        self == Self::WriteWorkspace
    }

    fn in_words(self) -> &'static str {
        match self {
            Self::ReadWorkspace => "read the workspace",
            Self::WriteWorkspace => "change the workspace",
            Self::UseModels => "use models",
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
