//! The `[search]` table.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::invalid::InvalidSetting;
use crate::base::program;

const DEFAULT_MODEL: &str = "minishlab/potion-code-16M-v2";
const DEFAULT_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// The table as the user wrote it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SearchTable {
    engine: Option<String>,
    python: Option<String>,
    model: Option<String>,
}

pub struct SearchSettings {
    pub engine: SearchEngine,
    pub model: ModelSource,
    pub is_python_set: bool,
}

pub enum SearchEngine {
    Embedded,
    Semble { python: String },
}

#[derive(Clone)]
pub enum ModelSource {
    None,
    Folder(PathBuf),
    Hub(String),
}

impl SearchTable {
    pub fn check(self) -> Result<SearchSettings, InvalidSetting> {
        let given = |value: Option<String>| {
            value.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let python = given(self.python);
        let is_python_set = python.is_some();
        if let Some(python) = &python {
            program::check_setting("python", python)?;
        }
        let engine = match given(self.engine).map(|name| name.to_lowercase()).as_deref() {
            Some("embedded") => SearchEngine::Embedded,
            None if python.is_none() => SearchEngine::Embedded,
            Some("semble") | None => {
                SearchEngine::Semble { python: python.unwrap_or(DEFAULT_PYTHON.into()) }
            }
            Some(_) => {
                return Err(InvalidSetting::new("engine", "must be `embedded` or `semble`"));
            }
        };
        let model = match given(self.model).unwrap_or(DEFAULT_MODEL.into()) {
            none if none.eq_ignore_ascii_case("none") => ModelSource::None,
            folder if Path::new(&folder).is_absolute() => ModelSource::Folder(folder.into()),
            name if is_hub_name(&name) => ModelSource::Hub(name),
            _ => {
                let problem =
                    "must be a hub name such as `owner/model`, a folder's absolute path, or `none`";
                return Err(InvalidSetting::new("model", problem));
            }
        };
        if matches!((&engine, &model), (SearchEngine::Semble { .. }, ModelSource::None)) {
            return Err(InvalidSetting::new(
                "model",
                "cannot be `none`: the semble engine needs a model",
            ));
        }
        Ok(SearchSettings { engine, model, is_python_set })
    }
}

fn is_hub_name(name: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_plain(owner) && is_plain(model))
}

impl std::fmt::Display for ModelSource {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::None => formatter.write_str("none"),
            Self::Folder(folder) => folder.display().fmt(formatter),
            Self::Hub(name) => formatter.write_str(name),
        }
    }
}
