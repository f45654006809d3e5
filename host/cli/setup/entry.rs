//! toolpen's entry in a client's config.

use serde_json::{Map, Value, json};

use crate::cli::arguments::Client;

/// What signing a commit and finding the settings need. Codex passes on only those that are listed.
const NEEDED_VARIABLES: [&str; 12] = [
    "SSH_AUTH_SOCK",
    "GNUPGHOME",
    "GPG_TTY",
    "GIT_CONFIG_GLOBAL",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "XDG_RUNTIME_DIR",
    "OLLAMA_HOST",
    "HF_HOME",
    "HF_HUB_OFFLINE",
];

/// How a client starts toolpen, or reaches it.
pub enum Server {
    Command { program: String, arguments: Vec<String>, variables: Map<String, Value> },
    Http { url: String, authorization: String },
}

impl Server {
    pub fn entry(&self, client: Client) -> Value {
        match self {
            Self::Command { program, arguments, variables } => {
                command_entry(client, program, arguments, variables.clone())
            }
            Self::Http { url, authorization } => {
                let headers = json!({ "Authorization": authorization });
                match client {
                    Client::ClaudeCode | Client::Vscode => {
                        json!({ "url": url, "headers": headers, "type": "http" })
                    }
                    Client::Codex => json!({ "url": url, "http_headers": headers }),
                    Client::Gemini => json!({ "httpUrl": url, "headers": headers }),
                    Client::Opencode => json!({ "type": "remote", "url": url, "headers": headers }),
                    _ => json!({ "url": url, "headers": headers }),
                }
            }
        }
    }
}

fn command_entry(
    client: Client,
    program: &str,
    arguments: &[String],
    mut variables: Map<String, Value>,
) -> Value {
    if client == Client::Opencode {
        let command = [&[program.to_owned()], arguments].concat();
        return json!({ "type": "local", "command": command, "environment": variables });
    }
    let mut entry = json!({ "command": program, "args": arguments });
    match client {
        Client::ClaudeCode | Client::Vscode => entry["type"] = "stdio".into(),
        Client::Codex => {
            // Only their names go into the file, since a setting may be a password.
            let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
            let settings = names.filter(|name| name.starts_with("TOOLPEN_"));
            let needed = NEEDED_VARIABLES.map(String::from).into_iter().chain(settings);
            entry["env_vars"] = needed.filter(|name| !variables.contains_key(name)).collect();
        }
        // It drops this one unless it is named.
        Client::Gemini => _ = variables.insert("SSH_AUTH_SOCK".into(), "$SSH_AUTH_SOCK".into()),
        _ => {}
    }
    if !variables.is_empty() {
        entry["env"] = variables.into();
    }
    entry
}
