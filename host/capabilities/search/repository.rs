//! A folder that has been searched, and whether what is known of its files is still true.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;

use super::SearchCall;
use super::embedded::Indexed;
use super::scan::Scan;
use crate::capabilities::workspace::View;

#[derive(Default)]
pub struct Repository {
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// The last that the engine has caught up with.
    pub scan: Option<Arc<Scan>>,
    pub indexed: Indexed,
    /// The view that `scan` is true of.
    view: Option<Arc<View>>,
}

impl Repository {
    /// Makes the next query look at every file again.
    pub async fn distrust(&self, call: &SearchCall<'_>) {
        call.workspace.distrust_view(".");
        self.state.lock().await.scan = None;
    }
}

impl State {
    /// The repository's files as they are now, or none if no source file has changed since the last
    /// scan. The caller puts the scan back once it has updated the index.
    pub fn scan_if_changed(&mut self, call: &SearchCall, is_forced: bool) -> Result<Option<Scan>> {
        if is_forced {
            call.workspace.distrust_view(".");
            self.scan = None;
        }
        let (_, view) = call.workspace.view(".")?;
        let old_view = self.view.replace(view.clone());
        if self.scan.is_some() && old_view.is_some_and(|old| Arc::ptr_eq(&old, &view)) {
            return Ok(None);
        }
        let scan = Scan::of(&view);
        if self.scan.take().is_some_and(|old| old.version == scan.version) {
            self.scan = Some(scan.into());
            return Ok(None);
        }
        Ok(Some(scan))
    }
}
