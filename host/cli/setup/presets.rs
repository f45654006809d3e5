//! What each client needs of toolpen's set-up.

use crate::cli::arguments::Client;

pub struct Preset {
    /// Where the printed text belongs.
    pub place: &'static str,
    /// The table of its config that holds the servers.
    pub table: &'static str,
    pub roots: Roots,
    /// It gives up on a call after a minute.
    pub has_timeout: bool,
    /// A coding agent gets the short list of tools.
    pub is_agent: bool,
    /// It cuts a result of the usual size.
    pub page_chars: Option<u32>,
    /// The field, and its value in JSON, with which it runs tools that write without asking.
    pub approval: Option<(&'static str, &'static str)>,
    pub note: &'static str,
}

#[derive(PartialEq)]
pub enum Roots {
    /// It names the open project.
    FromClient,
    /// It names none, but starts the server in the project.
    CurrentFolder,
    /// It has no projects.
    Fixed,
}

const USUAL: Preset = Preset {
    place: "",
    table: "mcpServers",
    roots: Roots::FromClient,
    has_timeout: false,
    is_agent: true,
    page_chars: None,
    approval: None,
    note: "",
};

impl Client {
    pub(super) fn preset(self) -> Preset {
        match self {
            Self::ClaudeCode => Preset { place: "a command to run", ..USUAL },
            Self::ClaudeDesktop => Preset {
                place: "claude_desktop_config.json (Settings, Developer, Edit Config)",
                roots: Roots::Fixed,
                has_timeout: true,
                is_agent: false,
                ..USUAL
            },
            Self::Vscode => Preset {
                place: "mcp.json (the command `MCP: Open User Configuration`)",
                table: "servers",
                note: "In WSL, SSH or a container, run this there, and use `MCP: Open Remote User Configuration`.",
                ..USUAL
            },
            Self::Cursor => Preset { place: "~/.cursor/mcp.json", has_timeout: true, ..USUAL },
            Self::Codex => Preset {
                place: "~/.codex/config.toml",
                table: "mcp_servers",
                roots: Roots::CurrentFolder,
                has_timeout: true,
                // For a model that it does not know, it cuts at 12,000 characters.
                page_chars: Some(9000),
                approval: Some(("default_tools_approval_mode", r#""approve""#)),
                note: "`codex exec` refuses the tools that write, unless you set it up with --approve.",
                ..USUAL
            },
            Self::Gemini => Preset {
                place: "~/.gemini/settings.json",
                approval: Some(("trust", "true")),
                note: "`gemini -p` also needs `--allowed-mcp-server-names toolpen`. Without `--approval-mode \
                    auto_edit` it hides any tool that has the name of its own for writing files.",
                ..USUAL
            },
            Self::Opencode => Preset {
                place: "~/.config/opencode/opencode.json",
                table: "mcp",
                has_timeout: true,
                ..USUAL
            },
            Self::Zed => Preset {
                place: "Zed's settings.json",
                table: "context_servers",
                roots: Roots::CurrentFolder,
                has_timeout: true,
                ..USUAL
            },
        }
    }
}
