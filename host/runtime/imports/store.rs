use crate::runtime::sandbox::Sandbox;
use crate::store::Store;
use crate::wit::store::{Host, Shelf};

type Outcome<T> = wasmtime::Result<Result<T, String>>;

impl Sandbox {
    fn in_store<T>(
        &self,
        shelf: Shelf,
        work: impl FnOnce(Store) -> anyhow::Result<T>,
    ) -> Outcome<T> {
        if !self.plugin.is_installed() {
            return Ok(Err("the store cannot be used in `describe`".into()));
        }
        let store = Store { home: &self.runtime.config.home, plugin: &self.plugin.name, shelf };
        Ok(work(store).map_err(|error| format!("{error:#}")))
    }
}

impl Host for Sandbox {
    async fn get(&mut self, shelf: Shelf, key: String) -> Outcome<Option<Vec<u8>>> {
        self.in_store(shelf, |store| store.get(&key))
    }

    async fn set(&mut self, shelf: Shelf, key: String, value: Vec<u8>) -> Outcome<()> {
        self.in_store(shelf, |store| store.set_if(&key, &value, |_| true).map(drop))
    }

    async fn swap(
        &mut self,
        shelf: Shelf,
        key: String,
        expected: Option<Vec<u8>>,
        value: Vec<u8>,
    ) -> Outcome<bool> {
        self.in_store(shelf, |store| store.set_if(&key, &value, |present| present == expected))
    }
}
