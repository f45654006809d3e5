//! `toolpen:plugin/settings`.

use std::sync::Arc;

use heck::ToSnakeCase;

use super::CallContext;
use super::wit::settings as wit;
use crate::config::Config;
use crate::runtime::RightKind;
use crate::runtime::rights::CallRights;

pub struct State {
    config: Arc<Config>,
    rights: Arc<CallRights>,
    /// A component that is only being looked at gets no settings, whatever name it is given.
    is_installed: bool,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        let config = call.runtime.config.clone();
        Self { config, rights: call.rights.clone(), is_installed: call.plugin.is_installed() }
    }
}

impl wit::Host for State {
    fn get(&mut self, name: String) -> Result<String, String> {
        let name = name.to_snake_case();
        self.rights
            .check(RightKind::Settings.narrowed_to(&name))
            .map_err(|denial| denial.to_string())?;
        match self.config.plugins.get(&name) {
            Some(table) if self.is_installed => Ok(table.to_string()),
            _ => Ok("{}".into()),
        }
    }

    fn server(&mut self) -> wit::ServerSettings {
        let Config { http, token, search, .. } = &*self.config;
        wit::ServerSettings {
            http: http.is_on,
            port: http.port,
            takes_over_port: http.take_over,
            allowed_origins: http.allowed_origins.clone(),
            needs_token: if http.is_on { !http.is_open } else { token.is_some() },
            has_python: search.is_python_set,
        }
    }
}
