use crate::runtime::sandbox::Sandbox;
use crate::wit::settings::Host;

impl Host for Sandbox {
    async fn get(&mut self, name: String) -> wasmtime::Result<Result<String, String>> {
        let table = self.runtime.config.plugins.get(&heck::ToSnakeCase::to_snake_case(&*name));
        let allowed = self.plugin.rights.check_settings(&self.plugin.name, &name);
        Ok(allowed.map(|()| table.map_or("{}".into(), ToString::to_string)))
    }
}
