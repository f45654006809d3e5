//! `toolpen:plugin/models`.

use std::sync::Arc;

use tokio::sync::Semaphore;
use wasmtime::component::Resource;

use super::batch::{Batch, ChatOutcome};
use super::wit::models as wit;
use super::{CallContext, Failure, View, convert, external};
use crate::base::activity::Activity;
use crate::capabilities::models::{
    self, Connection, ErrorKind, InstalledModel, Message, ModelDetails, Models, Reply, Request,
    Role, Server, Think,
};
use crate::runtime::RightKind;
use crate::runtime::rights::CallRights;

pub type Result<T> = std::result::Result<T, Failure<models::Error>>;

pub struct State {
    models: Arc<Models>,
    preferred_model: Option<String>,
    pub(super) rights: Arc<CallRights>,
    pub(super) activity: Arc<Activity>,
    pub(super) external: external::State,
    /// A permit for each byte that the call's waiting requests may still take.
    room: Arc<Semaphore>,
}

#[derive(Clone, Default)]
pub struct ChatOptions {
    keep_alive_seconds: Option<u32>,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self {
            models: call.runtime.capabilities.models.clone(),
            preferred_model: call.runtime.config.model.clone(),
            rights: call.rights.clone(),
            activity: call.caller.activity.clone(),
            external: external::State::new(call),
            room: Arc::new(Semaphore::new(call.runtime.config.limits.memory_mib.as_bytes())),
        }
    }

    pub(super) fn server(&self, connection: &Option<String>) -> Result<Arc<Server>> {
        self.rights.check(RightKind::Models)?;
        Ok(self.models.server(connection.as_deref())?)
    }

    async fn chat(&self, request: wit::Request, options: ChatOptions) -> Result<wit::Reply> {
        let server = self.server(&request.connection)?;
        Ok(server.chat(&to_request(request, options), &self.activity).await?.into())
    }
}

impl wit::Host for View<'_, State> {
    async fn connections(&mut self) -> Result<Vec<wit::Connection>> {
        self.state.rights.check(RightKind::Models)?;
        Ok(self.state.models.servers().iter().map(|server| describe(server)).collect())
    }

    async fn find_connection(&mut self, connection: Option<String>) -> Result<wit::Connection> {
        Ok(describe(&*self.state.server(&connection)?))
    }

    async fn preferred_model(&mut self) -> Result<Option<String>> {
        self.state.rights.check(RightKind::Models)?;
        Ok(self.state.preferred_model.clone())
    }

    async fn installed(&mut self, connection: Option<String>) -> Result<Vec<wit::Model>> {
        let server = self.state.server(&connection)?;
        Ok(convert::each(server.installed().await?))
    }

    async fn inspect(
        &mut self,
        connection: Option<String>,
        model: String,
    ) -> Result<wit::ModelDetails> {
        let server = self.state.server(&connection)?;
        Ok(server.inspect(&model).await?.into())
    }

    async fn chat(&mut self, request: wit::Request) -> Result<wit::Reply> {
        self.state.chat(request, ChatOptions::default()).await
    }

    async fn chat_with(
        &mut self,
        request: wit::Request,
        options: Resource<ChatOptions>,
    ) -> Result<wit::Reply> {
        let options = self.handles.table.get(&options)?.clone();
        self.state.chat(request, options).await
    }

    fn convert_error(&mut self, failure: Failure<models::Error>) -> wasmtime::Result<wit::Error> {
        match failure {
            Failure::Trap(trap) => Err(trap),
            Failure::Denied(denial) => Ok(wit::Error::Denied(denial.to_string())),
            Failure::Failed(error) => Ok(error.into()),
        }
    }
}

impl View<'_, State> {
    /// If the request cannot be sent, that is its outcome.
    fn add_to_batch(
        &mut self,
        batch: &Resource<Batch>,
        id: u32,
        request: wit::Request,
        options: ChatOptions,
    ) -> wasmtime::Result<()> {
        let server = match self.state.server(&request.connection) {
            Ok(server) => Ok(server),
            Err(failure) => Err(wit::Host::convert_error(self, failure)?),
        };
        let request = to_request(request, options);
        let Ok(room) = self.state.room.clone().try_acquire_many_owned(request.size()) else {
            wasmtime::bail!("its waiting model requests need too much memory (limits.memory_mib)");
        };
        let activity = self.state.activity.clone();
        let chat = async move { Ok(server?.chat(&request, &activity).await?.into()) };
        self.handles.table.get_mut(batch)?.submit(id, chat, room);
        Ok(())
    }
}

impl wit::HostBatch for View<'_, State> {
    async fn new(&mut self) -> wasmtime::Result<Resource<Batch>> {
        Ok(self.handles.table.push(Batch::default())?)
    }

    async fn submit(
        &mut self,
        batch: Resource<Batch>,
        id: u32,
        request: wit::Request,
    ) -> wasmtime::Result<()> {
        self.add_to_batch(&batch, id, request, ChatOptions::default())
    }

    async fn submit_with(
        &mut self,
        batch: Resource<Batch>,
        id: u32,
        request: wit::Request,
        options: Resource<ChatOptions>,
    ) -> wasmtime::Result<()> {
        let options = self.handles.table.get(&options)?.clone();
        self.add_to_batch(&batch, id, request, options)
    }

    async fn next(
        &mut self,
        batch: Resource<Batch>,
    ) -> wasmtime::Result<Option<(u32, ChatOutcome)>> {
        Ok(self.handles.table.get_mut(&batch)?.next().await)
    }

    async fn drop(&mut self, batch: Resource<Batch>) -> wasmtime::Result<()> {
        self.handles.delete(batch)
    }
}

impl wit::HostChatOptions for View<'_, State> {
    async fn new(&mut self) -> wasmtime::Result<Resource<ChatOptions>> {
        Ok(self.handles.table.push(ChatOptions::default())?)
    }

    async fn set_keep_alive(
        &mut self,
        options: Resource<ChatOptions>,
        seconds: u32,
    ) -> wasmtime::Result<()> {
        self.handles.table.get_mut(&options)?.keep_alive_seconds = Some(seconds);
        Ok(())
    }

    async fn drop(&mut self, options: Resource<ChatOptions>) -> wasmtime::Result<()> {
        self.handles.delete(options)
    }
}

pub fn to_request(request: wit::Request, options: ChatOptions) -> Request {
    Request {
        model: request.model,
        messages: convert::each(request.messages),
        format: request.format,
        think: request.think.map(Into::into),
        options: request.options,
        keep_alive_seconds: options.keep_alive_seconds,
    }
}

/// A plugin learns whether there is a password or a token, never what it is.
fn describe(server: &Server) -> wit::Connection {
    let Connection { name, credentials, ignore_ssl, concurrency, .. } = server.connection();
    wit::Connection {
        name: name.clone(),
        base_url: server.address().into(),
        user: credentials.user.clone(),
        has_password: credentials.password.is_some() || credentials.token.is_some(),
        ignore_ssl: *ignore_ssl,
        concurrency: (*concurrency).into(),
        is_default: server.is_default(),
    }
}

convert_enum!(wit::Role => Role { System, User, Assistant });
convert_enum!(wit::Think => Think { Off, On, Low, Medium, High });
convert_record!(wit::Message => Message { role, content });
convert_record!(Reply => wit::Reply { text, cut, prompt_tokens, reply_tokens, reply_nanoseconds });
convert_record!(InstalledModel => wit::Model { name, digest, remote });
convert_record!(ModelDetails => wit::ModelDetails { window, capabilities });

impl From<models::Error> for wit::Error {
    fn from(error: models::Error) -> Self {
        let message = error.to_string();
        match error.kind() {
            ErrorKind::MissingModel => Self::MissingModel(message),
            ErrorKind::TooLong => Self::TooLong(message),
            ErrorKind::Unfinished => Self::Unfinished(message),
            ErrorKind::Other => Self::Failed(message),
        }
    }
}
