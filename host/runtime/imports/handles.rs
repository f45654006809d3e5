//! The resources that a plugin holds, in one table for all interfaces.

use std::marker::PhantomData;

use wasmtime::bail;
use wasmtime::component::{HasData, Resource, ResourceTable};

pub const MAX_HANDLES: usize = 2000;
const MAX_LARGE_HANDLES: u32 = 16;

pub struct Handles {
    pub table: ResourceTable,
    large: u32,
}

/// An interface's state together with the handles, for an interface that has resources.
pub struct View<'a, State> {
    pub state: &'a mut State,
    pub handles: &'a mut Handles,
}

/// Tells the bindings that an interface is implemented on a [`View`].
pub struct HasView<State>(PhantomData<State>);

impl<State: 'static> HasData for HasView<State> {
    type Data<'a> = View<'a, State>;
}

impl Handles {
    pub fn new() -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self { table, large: 0 }
    }

    /// For a resource whose size grows with the workspace.
    pub fn push_large<T: Send + 'static>(&mut self, value: T) -> wasmtime::Result<Resource<T>> {
        self.large += 1;
        if self.large > MAX_LARGE_HANDLES {
            bail!("it holds more than {MAX_LARGE_HANDLES} repositories and projects open");
        }
        Ok(self.table.push(value)?)
    }

    pub fn delete_large<T: 'static>(&mut self, handle: Resource<T>) -> wasmtime::Result<()> {
        self.delete(handle)?;
        self.large -= 1;
        Ok(())
    }

    pub fn delete<T: 'static>(&mut self, handle: Resource<T>) -> wasmtime::Result<()> {
        self.table.delete(handle)?;
        Ok(())
    }
}
