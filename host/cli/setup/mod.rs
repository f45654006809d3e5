//! `toolpen setup`: what to give each client. It prints, and changes none of their files.

mod entry;
mod presets;

use std::sync::Arc;

use anyhow::{Context, Result};
use clap::ValueEnum;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use self::entry::Server;
use self::presets::Roots;
use super::arguments::{Client, Options, Setup};
use super::terminal;
use crate::capabilities::workspace::ServerRoots;
use crate::config::Config;
use crate::mcp;
use crate::toolbox::Toolbox;

/// For clients that give up on a call after a minute.
const DETACH_SECONDS: &str = "50";

const PAGE_VARIABLE: &str = "TOOLPEN_LIMITS__PAGE_CHARS";

pub async fn run(toolbox: &Arc<Toolbox>, options: &Options, setup: Setup) -> Result<()> {
    let Setup { client, approve, http, port } = setup;
    let Some(client) = client else { return list_clients() };
    toolbox.check_selection().await?;
    let config = toolbox.config();
    let program = std::env::current_exe()?.to_string_lossy().into_owned();
    let arguments = arguments(client, config, options, http)?;
    let variables = variables(client, config);
    if !http {
        return show(client, &Server::Command { program, arguments, variables }, approve);
    }

    let port = port.unwrap_or(config.http.port).to_string();
    let url = format!("http://127.0.0.1:{port}/mcp");
    let authorization = format!("Bearer {}", mcp::token(config)?);
    let serve = [&program, "serve", "--http", "--port", &port]
        .into_iter()
        .chain(arguments.iter().map(String::as_str));
    let page = variables.get(PAGE_VARIABLE).and_then(Value::as_str);
    let page = page.map(|chars| format!("{PAGE_VARIABLE}={chars} ")).unwrap_or_default();
    eprintln!(
        "Keep the server running, with a --root for each folder that clients may reach:\n    {page}{}\n",
        shell_words::join(serve)
    );
    // Some clients split an argument at a space, so the header's value goes through a variable.
    let bridge = Server::Command {
        program: "npx".into(),
        arguments: ["-y", "mcp-remote", &url, "--header", "Authorization:${TOOLPEN_AUTH}"]
            .map(Into::into)
            .into(),
        variables: Map::from_iter([("TOOLPEN_AUTH".into(), authorization.clone().into())]),
    };
    if client == Client::ClaudeDesktop {
        return show(client, &bridge, approve);
    }
    show(client, &Server::Http { url, authorization }, approve)?;
    eprintln!(
        "\nOr, for a client that can only start a program, through mcp-remote:\n{:#}",
        bridge.entry(client)
    );
    Ok(())
}

fn list_clients() -> Result<()> {
    let line = |client: &Client| {
        let name = client.to_possible_value()?.get_name().to_owned();
        Some(format!("{name:<16}{}", client.preset().place))
    };
    let lines: Vec<_> = Client::value_variants().iter().filter_map(line).collect();
    eprintln!("`toolpen setup CLIENT` prints what to add for one of these:");
    terminal::print(&lines.join("\n"))
}

/// A client does not start from this shell. An address with a password stays out of its files.
fn variables(client: Client, config: &Config) -> Map<String, Value> {
    let mut variables = Map::new();
    for name in ["TOOLPEN_HOME", "OLLAMA_HOST"] {
        let value = std::env::var(name).unwrap_or_default();
        let has_password = name == "OLLAMA_HOST" && value.contains('@');
        if !value.is_empty() && !has_password {
            variables.insert(name.into(), value.into());
        }
    }
    if let Some(chars) = client.preset().page_chars {
        variables.insert(
            PAGE_VARIABLE.into(),
            chars.min(config.limits.page_chars.get()).to_string().into(),
        );
    }
    variables
}

fn arguments(
    client: Client,
    config: &Config,
    options: &Options,
    is_http: bool,
) -> Result<Vec<String>> {
    let absolute = |path: &std::path::PathBuf| {
        anyhow::Ok(std::path::absolute(path)?.to_string_lossy().into_owned())
    };
    ServerRoots::new(&options.roots)?;
    let preset = client.preset();
    // For a client that starts servers in the project, `.` follows it there.
    let follows_project = !is_http
        && preset.roots == Roots::CurrentFolder
        && options.roots == [std::path::Path::new(".")];
    let mut roots = Vec::new();
    if !follows_project {
        roots = options.roots.iter().map(absolute).collect::<Result<_>>()?;
    }
    // No HTTP client chooses its own roots.
    if roots.is_empty() && (is_http || preset.roots == Roots::Fixed) {
        let here = ServerRoots::of_current_folder()?.for_client(&[]).ok();
        let here = here.context("run this in your project, or give its folder with --root")?;
        roots.push(here.first().path.to_string_lossy().into());
    } else if roots.is_empty() && preset.roots == Roots::CurrentFolder {
        roots.push(".".into());
    }
    let mut arguments: Vec<_> =
        roots.into_iter().flat_map(|root| ["--root".into(), root]).collect();
    let detach = options
        .detach_after
        .map(|seconds| seconds.to_string())
        .or(preset.has_timeout.then(|| DETACH_SECONDS.into()));
    let plugins = (!options.plugins.is_empty()).then(|| options.plugins.join(","));
    let tools = match &options.tools[..] {
        [] => (preset.is_agent && config.tools.is_empty()).then(|| "agent".into()),
        chosen => Some(chosen.join(",")),
    };
    let config = options.config.as_ref().map(absolute).transpose()?;
    for (flag, value) in [
        ("--detach-after", detach),
        ("--plugins", plugins),
        ("--tools", tools),
        ("--config", config),
    ] {
        arguments.extend(value.into_iter().flat_map(|value| [flag.into(), value]));
    }
    arguments.extend(options.read_only.then(|| "--read-only".into()));
    Ok(arguments)
}

/// The config or command goes to stdout, and where it belongs to stderr.
fn show(client: Client, server: &Server, approve: bool) -> Result<()> {
    let preset = client.preset();
    let mut entry = server.entry(client);
    if approve {
        let (field, value) = preset.approval.context("--approve is only for codex and gemini")?;
        entry[field] = value.parse()?;
    }
    let config = json!({ preset.table: { "toolpen": entry } });
    let text = match client {
        Client::ClaudeCode => shell_words::join([
            "claude",
            "mcp",
            "add-json",
            "--scope",
            "user",
            "toolpen",
            &entry.to_string(),
        ]),
        Client::Codex => toml::to_string(&config)?,
        _ => format!("{config:#}"),
    };
    if client == Client::ClaudeCode {
        eprintln!("Run this:");
    } else {
        eprintln!("Add this to {}:", preset.place);
    }
    terminal::print(&text)?;
    if !preset.note.is_empty() {
        eprintln!("\n{}", preset.note);
    }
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
