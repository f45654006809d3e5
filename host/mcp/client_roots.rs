//! One client's roots: asks for them, and keeps them for as long as they can be trusted to hold.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{ClientResult, ErrorCode, ListRootsRequest, ListRootsResult, ServerRequest};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::client_requests::{self, Context, is_modern};
use super::root_uri;
use crate::base::threads::Unpoisoned;
use crate::capabilities::workspace::{ClientRoot, Roots, RootsError, ServerRoots};
use crate::runtime::FoundRoots;

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct ClientRoots {
    server: Arc<ServerRoots>,
    /// The roots of every client that has none of its own.
    fallback: Arc<OnceCell<Arc<Roots>>>,
    /// A legacy client's roots. A change swaps in an empty cell, so a late answer cannot fill it.
    listed: Mutex<Arc<OnceCell<Arc<Roots>>>>,
}

impl ClientRoots {
    pub fn new(server: ServerRoots) -> Self {
        Self { server: Arc::new(server), fallback: Arc::default(), listed: Mutex::default() }
    }

    pub fn for_another_client(&self) -> Self {
        Self {
            server: self.server.clone(),
            fallback: self.fallback.clone(),
            listed: Mutex::default(),
        }
    }

    pub fn forget(&self) {
        *self.listed.locked() = Arc::default();
    }

    /// None if they have to be found out. A modern client does not say when its roots change, so its
    /// own are never known.
    pub fn known(&self, context: &Context) -> Option<Arc<Roots>> {
        if !has_roots(context) {
            self.fallback.get().cloned()
        } else if is_modern(context) {
            None
        } else {
            self.listed.locked().get().cloned()
        }
    }

    /// For a client that has no roots of its own.
    pub async fn fallback(&self) -> FoundRoots {
        self.fallback.get_or_try_init(|| self.open(Vec::new())).await.cloned()
    }

    /// For a modern client, which has sent them with its repeated request.
    pub async fn in_input(&self, input: Value) -> FoundRoots {
        let result = serde_json::from_value(input)
            .map_err(|error| RootsError::Malformed(error.to_string()))?;
        self.open(advertised(result)).await
    }

    /// For a legacy client. One that announces changes is asked once, and any other each time.
    pub async fn ask(&self, context: &Context) -> FoundRoots {
        let announces_changes =
            context.client_capabilities().and_then(|client| client.roots?.list_changed);
        if announces_changes != Some(true) {
            return self.request(context).await;
        }
        let cell = self.listed.locked().clone();
        // Calls that wait for another's failing attempt must not each start the clock anew.
        let roots =
            tokio::time::timeout(TIMEOUT, cell.get_or_try_init(|| self.request(context))).await;
        roots.map_err(|_| RootsError::NotListedInTime)?.cloned()
    }

    async fn request(&self, context: &Context) -> FoundRoots {
        let request = ServerRequest::ListRootsRequest(ListRootsRequest::default());
        match client_requests::send(request, TIMEOUT, context).await {
            Ok(ClientResult::ListRootsResult(result)) => self.open(advertised(result)).await,
            Ok(_) => Err(RootsError::Malformed("the reply is no list of roots".into())),
            // Some clients declare roots and then have no such method.
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => {
                self.fallback().await
            }
            Err(error) => Err(RootsError::NotListed(error.to_string())),
        }
    }

    /// On another thread, since a root may lie on a mount that hangs.
    async fn open(&self, advertised: Vec<ClientRoot>) -> FoundRoots {
        let server = self.server.clone();
        let roots = tokio::task::spawn_blocking(move || server.for_client(&advertised));
        match tokio::time::timeout(TIMEOUT, roots).await {
            Ok(Ok(roots)) => roots.map(Arc::new),
            _ => Err(RootsError::FileSystemHangs),
        }
    }
}

pub fn has_roots(context: &Context) -> bool {
    context.client_capabilities().is_some_and(|client| client.roots.is_some())
}

fn advertised(result: ListRootsResult) -> Vec<ClientRoot> {
    let roots = result.roots.into_iter();
    roots.map(|root| ClientRoot { path: root_uri::to_path(&root.uri), name: root.name }).collect()
}
