//! The three ways in which an import fails.

use wasmtime::component::ResourceTableError;

use crate::capabilities::{git, models, workspace};
use crate::runtime::rights::Denial;

/// The bindings hand it to the interface's `convert_error`, so that a function can use `?`.
pub enum Failure<E> {
    /// The call may not use the capability. The plugin is told.
    Denied(Denial),
    /// The capability has failed. The plugin is told.
    Failed(E),
    /// The plugin has run into a cap or misused a handle, and is stopped.
    Trap(wasmtime::Error),
}

impl<E> From<Denial> for Failure<E> {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl<E> From<wasmtime::Error> for Failure<E> {
    fn from(trap: wasmtime::Error) -> Self {
        Self::Trap(trap)
    }
}

impl<E> From<ResourceTableError> for Failure<E> {
    fn from(trap: ResourceTableError) -> Self {
        Self::Trap(trap.into())
    }
}

impl From<workspace::Error> for Failure<workspace::Error> {
    fn from(error: workspace::Error) -> Self {
        Self::Failed(error)
    }
}

impl From<git::Error> for Failure<git::Error> {
    fn from(error: git::Error) -> Self {
        Self::Failed(error)
    }
}

impl From<models::Error> for Failure<models::Error> {
    fn from(error: models::Error) -> Self {
        Self::Failed(error)
    }
}
