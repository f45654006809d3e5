//! The models capability: the user's model servers, with their credentials kept on this side.

mod address;
mod chat;
mod error;
mod http;
mod ollama;
mod openai;
mod request;
mod server;
mod settings;
mod stream;
mod tools;
mod window;

use std::sync::Arc;

pub use self::error::{Error, ErrorKind};
use self::error::{InvalidRequest, Unfinished};
pub use self::request::{Message, Reply, Request, Role, Think};
pub use self::server::{InstalledModel, ModelDetails, Server};
pub use self::settings::{Api, Connection, ConnectionSettings, Connections, Credentials};
pub use self::tools::{ToolCall, ToolUse};
use crate::base::limits::Limits;

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Models {
    /// Never empty.
    servers: Vec<Arc<Server>>,
    default: usize,
}

impl Models {
    pub fn new(connections: &Connections, limits: Limits) -> Self {
        let server = |(index, connection): (usize, &Connection)| {
            Arc::new(Server::new(connection.clone(), limits, index == connections.default))
        };
        let servers = connections.all.iter().enumerate().map(server).collect();
        Self { servers, default: connections.default }
    }

    pub fn servers(&self) -> &[Arc<Server>] {
        &self.servers
    }

    /// The server of the connection with that name. None or a blank name means the default.
    pub fn server(&self, name: Option<&str>) -> Result<Arc<Server>> {
        let default = &self.servers[self.default];
        let Some(name) = name.filter(|name| !name.trim().is_empty()) else {
            return Ok(default.clone());
        };
        match self.servers.iter().find(|server| server.connection().is_named(name)) {
            Some(server) => Ok(server.clone()),
            // Results call the default connection that.
            None if name == "default" => Ok(default.clone()),
            None => {
                let known = self.servers.iter().map(|server| server.connection().name.clone());
                Err(Error::UnknownConnection { name: name.into(), known: known.collect() })
            }
        }
    }
}
