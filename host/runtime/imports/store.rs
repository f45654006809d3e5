//! `toolpen:plugin/store`.

use super::CallContext;
use super::wit::store::{Host, Shelf};
use crate::capabilities::store::{self, Area, Store};

/// The WIT has an error only as its words.
type Result<T> = std::result::Result<T, String>;

pub struct State {
    /// None for a component that is only being looked at.
    store: Option<Store>,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        let open = || Store::new(call.runtime.config.home.clone(), &call.plugin.name);
        Self { store: call.plugin.is_installed().then(open) }
    }

    fn store(&self) -> Result<&Store> {
        self.store.as_ref().ok_or_else(|| "the store cannot be used in `describe`".into())
    }
}

impl Host for State {
    fn get(&mut self, shelf: Shelf, key: String) -> Result<Option<Vec<u8>>> {
        Ok(self.store()?.get(shelf.into(), &key)?)
    }

    fn set(&mut self, shelf: Shelf, key: String, value: Vec<u8>) -> Result<()> {
        self.store()?.set_if(shelf.into(), &key, &value, |_| true)?;
        Ok(())
    }

    fn swap(
        &mut self,
        shelf: Shelf,
        key: String,
        expected: Option<Vec<u8>>,
        value: Vec<u8>,
    ) -> Result<bool> {
        Ok(self.store()?.set_if(shelf.into(), &key, &value, |present| present == expected)?)
    }

    fn keys(&mut self, shelf: Shelf) -> Result<Vec<String>> {
        Ok(self.store()?.keys(shelf.into())?)
    }

    fn delete(&mut self, shelf: Shelf, key: String) -> Result<()> {
        Ok(self.store()?.delete(shelf.into(), &key)?)
    }
}

convert_enum!(Shelf => Area { State, Cache });

impl From<store::Error> for String {
    fn from(error: store::Error) -> Self {
        error.to_string()
    }
}
