use crate::runtime::sandbox::Sandbox;
use crate::wit::settings::{Host, ServerSettings};

impl Host for Sandbox {
    async fn server(&mut self) -> wasmtime::Result<ServerSettings> {
        let crate::config::Config { http, token, search, .. } = &*self.runtime.config;
        Ok(ServerSettings {
            http: http.is_on,
            port: http.port,
            takes_over_port: http.take_over,
            allowed_origins: http.allowed_origins.clone(),
            needs_token: if http.is_on { !http.is_open } else { token.is_some() },
            has_python: search.is_python_set,
        })
    }

    async fn get(&mut self, name: String) -> wasmtime::Result<Result<String, String>> {
        let name = heck::ToSnakeCase::to_snake_case(&*name);
        let table = self.runtime.config.plugins.get(&name).filter(|_| self.plugin.is_installed());
        let allowed = self.check(crate::runtime::Right::Settings.narrowed_to(name));
        Ok(allowed.map(|()| table.map_or("{}".into(), ToString::to_string)))
    }
}
