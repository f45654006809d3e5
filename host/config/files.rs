//! Where the settings are looked for.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::home::Home;

pub struct Files {
    toml: PathBuf,
    /// Never empty. The first that exists is read.
    appsettings: Vec<PathBuf>,
    /// Whether `--config` named that one.
    is_appsettings_chosen: bool,
}

impl Files {
    /// `chosen` takes the place of the file of its own kind.
    pub fn find(home: &Home, chosen: Option<&Path>) -> Result<Self> {
        let mut appsettings = vec![home.config.join("appsettings.json")];
        if let Ok(executable) = std::env::current_exe() {
            appsettings.push(executable.with_file_name("appsettings.json"));
        }
        let usual = Self {
            toml: home.config.join("config.toml"),
            appsettings,
            is_appsettings_chosen: false,
        };
        let Some(chosen) = chosen else { return Ok(usual) };
        ensure!(!chosen.is_dir(), "--config {}: that is a folder, not a file", chosen.display());
        ensure!(chosen.is_file(), "--config {}: there is no such file", chosen.display());
        let chosen = std::path::absolute(chosen)?;
        if chosen.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            Ok(Self { appsettings: vec![chosen], is_appsettings_chosen: true, ..usual })
        } else {
            Ok(Self { toml: chosen, ..usual })
        }
    }

    /// It need not exist.
    pub fn toml(&self) -> &Path {
        &self.toml
    }

    /// It need not exist.
    pub fn appsettings(&self) -> &Path {
        self.appsettings.iter().find(|path| path.exists()).unwrap_or(&self.appsettings[0])
    }

    pub(super) fn is_appsettings_chosen(&self) -> bool {
        self.is_appsettings_chosen
    }

    /// Every place that is looked at.
    pub(super) fn all(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.toml).chain(&self.appsettings)
    }
}
