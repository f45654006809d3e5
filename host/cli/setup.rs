//! `toolpen setup`: what to give each client. It prints, and changes none of their files.

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::arguments::{Client, Options, Setup};
use super::terminal;
use crate::capabilities::workspace::ServerRoots;
use crate::config::Config;
use crate::mcp;

/// For clients that give up on a call after a minute.
const DETACH_SECONDS: &str = "50";

/// How a client starts toolpen, or reaches it.
enum Server {
    Command { program: String, arguments: Vec<String>, variables: Value },
    Http { url: String, authorization: String },
}

pub fn run(config: &Config, options: &Options, Setup { client, http, port }: Setup) -> Result<()> {
    let program = std::env::current_exe()?.to_string_lossy().into_owned();
    let arguments = arguments(client, options, http)?;
    if !http {
        // A client does not start from this shell. An address with a password stays out of its files.
        let is_passed = |name, value: &String| {
            !value.is_empty() && (name != "OLLAMA_HOST" || !value.contains('@'))
        };
        let passed =
            |name| Some((name, std::env::var(name).ok().filter(|value| is_passed(name, value))?));
        let variables = ["TOOLPEN_HOME", "OLLAMA_HOST"].into_iter().filter_map(passed).collect();
        return show(client, &Server::Command { program, arguments, variables });
    }

    let port = port.unwrap_or(config.http.port).to_string();
    let url = format!("http://127.0.0.1:{port}/mcp");
    let authorization = format!("Bearer {}", mcp::token(config)?);
    let serve = [&program, "serve", "--http", "--port", &port]
        .into_iter()
        .chain(arguments.iter().map(String::as_str));
    eprintln!(
        "Keep the server running, with a --root for each folder that clients may reach:\n    {}\n",
        shell_words::join(serve)
    );
    // Some clients split an argument at a space, so the header's value goes through a variable.
    let bridge = Server::Command {
        program: "npx".into(),
        arguments: ["-y", "mcp-remote", &url, "--header", "Authorization:${TOOLPEN_AUTH}"]
            .map(Into::into)
            .into(),
        variables: json!({ "TOOLPEN_AUTH": authorization }),
    };
    if client == Client::ClaudeDesktop {
        return show(client, &bridge);
    }
    show(client, &Server::Http { url, authorization })?;
    eprintln!(
        "\nOr, for a client that can only start a program, through mcp-remote:\n{:#}",
        bridge.entry(client)
    );
    Ok(())
}

fn arguments(client: Client, options: &Options, is_http: bool) -> Result<Vec<String>> {
    let absolute = |path: &std::path::PathBuf| {
        anyhow::Ok(std::path::absolute(path)?.to_string_lossy().into_owned())
    };
    ServerRoots::new(&options.roots)?;
    // For a client that starts servers in the project, `.` follows it there.
    let follows_project = !is_http
        && matches!(client, Client::Codex | Client::Zed)
        && options.roots == [std::path::Path::new(".")];
    let mut roots = Vec::new();
    if !follows_project {
        roots = options.roots.iter().map(absolute).collect::<Result<_>>()?;
    }
    match client {
        _ if !roots.is_empty() => {}
        // It has no projects, and no HTTP client chooses its own roots.
        _ if is_http || client == Client::ClaudeDesktop => {
            let here = ServerRoots::of_current_folder()?.for_client(&[]);
            let here = here.map_err(|_| {
                anyhow::anyhow!("run this in your project, or give its folder with --root")
            })?;
            roots.push(here.first().path.to_string_lossy().into());
        }
        // They advertise no roots, but start servers in the project.
        Client::Codex | Client::Zed => roots.push(".".into()),
        _ => {}
    }
    let mut arguments: Vec<_> =
        roots.into_iter().flat_map(|root| ["--root".into(), root]).collect();
    let is_impatient =
        matches!(client, Client::ClaudeDesktop | Client::Codex | Client::Cursor | Client::Zed);
    let detach = options
        .detach_after
        .map(|seconds| seconds.to_string())
        .or(is_impatient.then(|| DETACH_SECONDS.into()));
    let plugins = (!options.plugins.is_empty()).then(|| options.plugins.join(","));
    let config = options.config.as_ref().map(absolute).transpose()?;
    for (flag, value) in [("--detach-after", detach), ("--plugins", plugins), ("--config", config)]
    {
        arguments.extend(value.into_iter().flat_map(|value| [flag.into(), value]));
    }
    arguments.extend(options.read_only.then(|| "--read-only".into()));
    Ok(arguments)
}

/// The config or command goes to stdout, and where it belongs to stderr.
fn show(client: Client, server: &Server) -> Result<()> {
    let entry = server.entry(client);
    let under = |key: &str| format!("{:#}", json!({ key: { "toolpen": entry } }));
    let (advice, text) = match client {
        Client::ClaudeCode => (
            "Run this:",
            shell_words::join([
                "claude",
                "mcp",
                "add-json",
                "--scope",
                "user",
                "toolpen",
                &entry.to_string(),
            ]),
        ),
        Client::ClaudeDesktop => (
            "Add this to claude_desktop_config.json (Settings, Developer, Edit Config):",
            under("mcpServers"),
        ),
        Client::Vscode => {
            ("Add this to mcp.json (the command `MCP: Open User Configuration`):", under("servers"))
        }
        Client::Cursor => ("Add this to ~/.cursor/mcp.json:", under("mcpServers")),
        Client::Codex => (
            "Add this to ~/.codex/config.toml:",
            toml::to_string(&json!({ "mcp_servers": { "toolpen": entry } }))?,
        ),
        Client::Gemini => ("Add this to ~/.gemini/settings.json:", under("mcpServers")),
        Client::Zed => ("Add this to Zed's settings.json:", under("context_servers")),
    };
    eprintln!("{advice}");
    terminal::print(&text)?;
    if client == Client::Vscode {
        let mut named = entry;
        named["name"] = "toolpen".into();
        let query = utf8_percent_encode(&named.to_string(), NON_ALPHANUMERIC).to_string();
        eprintln!(
            "\nOr open one of these links:\nvscode:mcp/install?{query}\nvscode-insiders:mcp/install?{query}"
        );
    }
    Ok(())
}

impl Server {
    fn entry(&self, client: Client) -> Value {
        let (kind, mut entry) = match self {
            Self::Command { program, arguments, variables } if *variables == json!({}) => {
                ("stdio", json!({ "command": program, "args": arguments }))
            }
            Self::Command { program, arguments, variables } => {
                ("stdio", json!({ "command": program, "args": arguments, "env": variables }))
            }
            Self::Http { url, authorization } => {
                let url_key = if client == Client::Gemini { "httpUrl" } else { "url" };
                let headers_key = if client == Client::Codex { "http_headers" } else { "headers" };
                ("http", json!({ url_key: url, headers_key: { "Authorization": authorization } }))
            }
        };
        if matches!(client, Client::ClaudeCode | Client::Vscode) {
            entry["type"] = kind.into();
        }
        entry
    }
}
