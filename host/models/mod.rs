//! The models capability: the user's model servers, with their credentials kept on this side.

mod batch;
mod chat;
mod http;
mod openai;
mod server;
mod stream;
mod tools;
mod window;

use std::sync::Arc;

pub use self::batch::Batch;
pub use self::server::Server;
pub use self::tools::{ToolCall, ToolUse};
use crate::config::Config;
use crate::wit::models::Error;

type Result<T> = std::result::Result<T, Error>;

pub struct Models {
    servers: Vec<Arc<Server>>,
    default: usize,
}

impl Models {
    pub fn new(config: &Config) -> Self {
        let servers = config.connections.iter().enumerate().map(|(index, connection)| {
            Arc::new(Server::new(
                connection.clone(),
                config.limits,
                index == config.default_connection,
            ))
        });
        Self { servers: servers.collect(), default: config.default_connection }
    }

    pub fn servers(&self) -> &[Arc<Server>] {
        &self.servers
    }

    pub fn server(&self, name: Option<&str>) -> Result<Arc<Server>> {
        let Some(name) = name.filter(|name| !name.trim().is_empty()) else {
            return Ok(self.servers[self.default].clone());
        };
        let found = self.servers.iter().find(|server| server.connection().is_named(name));
        // Results call the default connection that.
        let found = found.or((name == "default").then(|| &self.servers[self.default]));
        found.cloned().ok_or_else(|| {
            let names: Vec<_> =
                self.servers.iter().map(|server| &*server.connection().name).collect();
            Error::Failed(format!(
                "there is no connection named {name}. The connections are: {}",
                names.join(", ")
            ))
        })
    }
}

impl Error {
    pub fn into_message(self) -> String {
        use Error::*;
        let (Denied(message)
        | MissingModel(message)
        | TooLong(message)
        | Unfinished(message)
        | Failed(message)) = self;
        message
    }
}
