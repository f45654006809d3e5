//! `toolpen doctor`: checks everything that toolpen depends on, and goes on after a problem.
//!
//! Each check gives the words for what it has found, or an error that says what to do.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::arguments::Options;
use super::terminal::{self, Terminal};
use crate::capabilities::external::ExternalServer;
use crate::capabilities::models::{Api, Server};
use crate::config::Config;
use crate::runtime::allow_command;
use crate::toolbox::{BUILTINS, InstalledPlugin, Toolbox};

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
        Err(error) => report.add("config", Err(error))?,
    }
    ensure!(report.problems == 0, "{} of the checks failed", report.problems);
    Ok(())
}

impl Report {
    async fn check_all(&mut self, toolbox: &Arc<Toolbox>, options: &Options) -> Result<()> {
        let config = toolbox.config();
        let file = config.files.toml();
        let absent = if file.exists() { "" } else { " is not there, so the defaults apply" };
        self.add("config", Ok(format!("{}{absent}", file.display())))?;
        self.add(
            "state",
            config.home.lock("doctor").map(|_| config.home.state.display().to_string()),
        )?;

        let (terminal, roots) = match Terminal::new(toolbox, &options.roots) {
            Ok(terminal) => {
                let roots = terminal.roots().map_err(Into::into);
                (Some(terminal), roots)
            }
            Err(error) => (None, Err(error)),
        };
        let untrusted = roots.as_ref().map(|roots| roots.untrusted()).unwrap_or_default();
        self.add("roots", roots.map(|roots| roots.to_string()))?;

        for server in toolbox.models().servers() {
            let wanted = if server.is_default() { config.model.as_deref() } else { None };
            self.add(
                &format!("connection {}", server.connection().name),
                check_models(server, wanted).await,
            )?;
        }
        self.check_plugins(toolbox).await?;
        for server in toolbox.external_servers().iter() {
            self.add(
                &format!("external {}", server.name()),
                check_external(server, &untrusted).await,
            )?;
        }
        let Some(terminal) = terminal else { return Ok(()) };
        if toolbox.has_tool("get_config").await {
            let settings = terminal.call_for_text("get_config", json!({})).await;
            self.add("review settings", settings.map(|_| "valid".into()))?;
        }
        if toolbox.has_tool("get_code_search_status").await {
            self.add("search", check_search(&terminal).await)?;
        }
        Ok(())
    }

    async fn check_plugins(&mut self, toolbox: &Toolbox) -> Result<()> {
        let installed = toolbox.installed().await;
        let mut names: Vec<_> =
            installed.iter().map(|plugin| plugin.name.to_snake_case()).collect();
        names.extend(BUILTINS.iter().map(|builtin| builtin.name.to_snake_case()));
        for table in toolbox.config().plugins.keys().filter(|table| !names.contains(table)) {
            let problem = anyhow!("no plugin of that name is loaded, so these settings do nothing");
            self.add(&format!("[plugins.{table}]"), Err(problem))?;
        }
        for plugin in &installed {
            self.add(&format!("plugin {}", plugin.name), check_plugin(toolbox, plugin))?;
        }
        Ok(())
    }

    fn add(&mut self, subject: &str, outcome: Result<String>) -> Result<()> {
        match outcome {
            Ok(detail) => terminal::print(&format!("ok   {subject}: {detail}")),
            Err(error) => {
                self.problems += 1;
                terminal::print(&format!("FAIL {subject}: {error:#}"))
            }
        }
    }
}

async fn check_models(server: &Server, wanted: Option<&str>) -> Result<String> {
    let installed = server.installed().await?;
    let names = installed.iter().map(|model| &*model.name).collect::<Vec<_>>().join(", ");
    let how_to_get = |model: &str| match server.connection().api {
        Api::Ollama => format!("Run `ollama pull {model}`"),
        Api::OpenAi => format!("Have the server load {model}"),
    };
    if let Some(model) = wanted
        && let Err(error) = server.inspect(model).await
    {
        bail!("{error}. {}, or set `model` to one of: {names}", how_to_get(model));
    }
    ensure!(!installed.is_empty(), "it has no models. {}", how_to_get("MODEL"));
    Ok(names)
}

fn check_plugin(
    toolbox: &Toolbox,
    InstalledPlugin { name, manifest, problem }: &InstalledPlugin,
) -> Result<String> {
    if let Some(problem) = problem {
        bail!("{problem}. Replace it, or run `toolpen plugin remove {name}`");
    }
    let stored = toolbox.stored_rights(name)?;
    ensure!(
        !manifest.as_ref().is_some_and(|manifest| stored.has_lapsed(&manifest.digest)),
        "it has changed, and so lost its rights. If you trust it, run `{}`",
        allow_command(name, &stored.rights)
    );
    Ok("loaded".into())
}

async fn check_external(server: &ExternalServer, untrusted: &[PathBuf]) -> Result<String> {
    let tools = server.list_tools(untrusted).await?;
    if let Some(missing) = server.missing_among(&tools).last() {
        let names: Vec<_> = tools.iter().map(|tool| &*tool.name).collect();
        bail!("{missing}. It has: {}", names.join(", "));
    }
    Ok("it answers, and has the allowed tools".into())
}

async fn check_search(terminal: &Terminal) -> Result<String> {
    let status: Value = terminal.call_for_json("get_code_search_status", json!({})).await?;
    let text = |key| status[key].as_str();
    if let Some(error) = text("error") {
        bail!("{error}");
    }
    let detail = text("note").or(text("model")).unwrap_or_default();
    let fix = if terminal.toolbox().search().lacks_model() {
        ". `toolpen index` downloads it"
    } else {
        ""
    };
    Ok(format!("{}; {detail}{fix}", text("engine").unwrap_or_default()))
}
