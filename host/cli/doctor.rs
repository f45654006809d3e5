//! `toolpen doctor`: checks everything that toolpen depends on, and goes on after a problem.

use std::sync::Arc;

use anyhow::{Result, ensure};
use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::arguments::Options;
use super::terminal::{self, Terminal};
use crate::config::{Api, Config};
use crate::models::Server;
use crate::runtime::Granted;
use crate::toolbox::{BUILTINS, Toolbox};

#[derive(Default)]
struct Report {
    problems: u32,
}

pub async fn run(options: &Options) -> Result<()> {
    let mut report = Report::default();
    let opened = Config::load(options.config.as_deref())
        .and_then(|config| Toolbox::open(config, &options.plugins, options.read_only));
    match opened {
        Ok(toolbox) => report.check_all(&toolbox, options).await?,
        Err(error) => report.add("config", Err(format!("{error:#}")))?,
    }
    ensure!(report.problems == 0, "{} of the checks failed", report.problems);
    Ok(())
}

impl Report {
    async fn check_all(&mut self, toolbox: &Arc<Toolbox>, options: &Options) -> Result<()> {
        let (config, explain) = (&toolbox.config, |error: anyhow::Error| format!("{error:#}"));
        let file = &config.files.toml;
        self.add(
            "config",
            Ok(format!(
                "{}{}",
                file.display(),
                if file.exists() { "" } else { " is not there, so the defaults apply" }
            )),
        )?;
        self.add(
            "state",
            config
                .home
                .lock("doctor")
                .map(|_| config.home.state.display().to_string())
                .map_err(explain),
        )?;

        let terminal = Terminal::new(toolbox, &options.roots).map_err(explain);
        let roots = terminal.as_ref().map_err(Clone::clone).and_then(Terminal::roots);
        self.add("roots", roots.as_ref().map(ToString::to_string).map_err(Clone::clone))?;
        let untrusted = roots.map(|roots| roots.untrusted()).unwrap_or_default();

        for (index, server) in toolbox.runtime.models.servers().iter().enumerate() {
            let wanted = config.model.as_deref().filter(|_| index == config.default_connection);
            self.add(
                &format!("connection {}", server.connection().name),
                check_models(server, wanted).await,
            )?;
        }
        self.check_plugins(toolbox).await?;
        for server in &toolbox.runtime.externals.0 {
            let checked = server.client(&untrusted).await.map_err(explain).and_then(|client| {
                match server.missing_tools(&client).pop() {
                    Some(problem) => Err(format!(
                        "{problem}. It has: {}",
                        client.tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", ")
                    )),
                    None => Ok("it answers, and has the allowed tools".into()),
                }
            });
            self.add(&format!("external {}", server.name), checked)?;
        }
        let Ok(terminal) = terminal else { return Ok(()) };
        if toolbox.tool("get_config").await.is_some() {
            let settings = terminal.call_for_text("get_config", json!({})).await;
            self.add("review settings", settings.map(|_| "valid".into()).map_err(explain))?;
        }
        if toolbox.tool("get_code_search_status").await.is_some() {
            let status = terminal.call_for_json("get_code_search_status", json!({})).await;
            self.add(
                "search",
                status.map_err(explain).and_then(|status| describe_search(&status, toolbox)),
            )?;
        }
        Ok(())
    }

    async fn check_plugins(&mut self, toolbox: &Toolbox) -> Result<()> {
        toolbox.settle().await;
        let mut names: Vec<_> =
            toolbox.folder().plugins.keys().map(|name| name.to_snake_case()).collect();
        names.extend(BUILTINS.iter().map(|builtin| builtin.name.to_snake_case()));
        for table in toolbox.config.plugins.keys().filter(|table| !names.contains(table)) {
            let problem = "no plugin of that name is loaded, so these settings do nothing";
            self.add(&format!("[plugins.{table}]"), Err(problem.into()))?;
        }
        for (name, plugin) in &toolbox.folder().plugins {
            let checked = match (
                &plugin.problem,
                plugin.manifest(),
                Granted::read(&toolbox.config.home, name),
            ) {
                (Some(problem), ..) => {
                    Err(format!("{problem}. Replace it, or run `toolpen plugin remove {name}`"))
                }
                (.., Err(error)) => Err(format!("{error:#}")),
                (_, Some(manifest), Ok(granted)) if granted.has_lapsed(&manifest.digest) => {
                    Err(format!(
                        "it has changed, and so lost its rights. If you trust it, run `{}`",
                        crate::runtime::allow_command(name, &granted.rights)
                    ))
                }
                _ => Ok("loaded".into()),
            };
            self.add(&format!("plugin {name}"), checked)?;
        }
        Ok(())
    }

    fn add(&mut self, subject: &str, outcome: Result<String, String>) -> Result<()> {
        self.problems += u32::from(outcome.is_err());
        let verdict = if outcome.is_ok() { "ok  " } else { "FAIL" };
        let (Ok(detail) | Err(detail)) = outcome;
        terminal::print(&format!("{verdict} {subject}: {detail}"))
    }
}

async fn check_models(server: &Server, wanted: Option<&str>) -> Result<String, String> {
    let installed = server.installed().await.map_err(|error| error.into_message())?;
    let names = installed.iter().map(|model| &*model.name).collect::<Vec<_>>().join(", ");
    let fetch = |model: &str| match server.connection().api {
        Api::Ollama => format!("Run `ollama pull {model}`"),
        Api::OpenAi => format!("Have the server load {model}"),
    };
    if let Some(model) = wanted {
        let fix = |error: crate::wit::models::Error| {
            format!("{}. {}, or set `model` to one of: {names}", error.into_message(), fetch(model))
        };
        server.inspect(model).await.map_err(fix)?;
    }
    if installed.is_empty() {
        Err(format!("it has no models. {}", fetch("MODEL")))
    } else {
        Ok(names)
    }
}

fn describe_search(status: &Value, toolbox: &Toolbox) -> Result<String, String> {
    let text = |key| status[key].as_str();
    let fix =
        if toolbox.runtime.search.lacks_model() { ". `toolpen index` downloads it" } else { "" };
    let detail = text("note").or(text("model")).unwrap_or_default();
    text("error")
        .map_or(Ok(format!("{}; {detail}{fix}", text("engine").unwrap_or_default())), |error| {
            Err(error.into())
        })
}
