//! Keeps a running server's table in step with the plugins folder.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use crate::base::home;
use crate::toolbox::Toolbox;

/// A file that is being copied is left alone until it has been still for this long.
const DEBOUNCE: Duration = Duration::from_millis(50);

impl Toolbox {
    /// Follows the plugins folder from now on.
    pub fn watch_folder(self: &Arc<Self>) {
        let toolbox = self.clone();
        tokio::spawn(async move {
            // The client's first requests go first.
            tokio::time::sleep(DEBOUNCE).await;
            let Err(error) = toolbox.rescan_on_changes().await;
            tracing::warn!("a new plugin is noticed only when it is called: {error:#}");
        });
    }

    async fn rescan_on_changes(self: &Arc<Self>) -> Result<Infallible> {
        let changed = Arc::new(Notify::new());
        loop {
            // Watched anew each time, since the folder itself may have been replaced.
            let folder = self.config().home.plugins();
            let signal = changed.clone();
            let _watcher = tokio::task::spawn_blocking(move || watch(&folder, signal)).await??;
            self.rescan()?;
            changed.notified().await;
            while tokio::time::timeout(DEBOUNCE, changed.notified()).await.is_ok() {}
        }
    }
}

fn watch(folder: &Path, changed: Arc<Notify>) -> Result<RecommendedWatcher> {
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(move |_| changed.notify_one(), config)?;
    home::make_folder(folder)?;
    watcher.watch(folder, RecursiveMode::NonRecursive)?;
    Ok(watcher)
}
