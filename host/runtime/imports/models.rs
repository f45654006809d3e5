use std::sync::Arc;

use wasmtime::component::Resource;

use crate::models::{Batch, Models, Server};
use crate::runtime::Right;
use crate::runtime::sandbox::Sandbox;
use crate::wit::models::{Connection, Error, Host, HostBatch, Model, ModelDetails, Reply, Request};

type Outcome<T> = wasmtime::Result<Result<T, Error>>;

impl Sandbox {
    fn models(&self) -> Result<&Models, Error> {
        self.check(Right::Models).map_err(Error::Denied)?;
        Ok(&self.runtime.models)
    }

    pub(super) fn server(&self, connection: &Option<String>) -> Result<Arc<Server>, Error> {
        self.models()?.server(connection.as_deref())
    }
}

impl Host for Sandbox {
    async fn connections(&mut self) -> Outcome<Vec<Connection>> {
        Ok(self
            .models()
            .map(|models| models.servers().iter().map(|server| server.describe()).collect()))
    }

    async fn find_connection(&mut self, connection: Option<String>) -> Outcome<Connection> {
        Ok(self.server(&connection).map(|server| server.describe()))
    }

    async fn preferred_model(&mut self) -> Outcome<Option<String>> {
        Ok(self.models().map(|_| self.runtime.config.model.clone()))
    }

    async fn installed(&mut self, connection: Option<String>) -> Outcome<Vec<Model>> {
        let server = self.server(&connection);
        Ok(async { server?.installed().await }.await)
    }

    async fn inspect(
        &mut self,
        connection: Option<String>,
        model: String,
    ) -> Outcome<ModelDetails> {
        let server = self.server(&connection);
        Ok(async { server?.inspect(&model).await }.await)
    }

    async fn chat(&mut self, request: Request) -> Outcome<Reply> {
        let (server, activity) = (self.server(&request.connection), &self.caller.activity);
        Ok(async { server?.chat(&request, activity).await }.await)
    }
}

impl HostBatch for Sandbox {
    async fn new(&mut self) -> wasmtime::Result<Resource<Batch>> {
        Ok(self.handles.push(Batch::default())?)
    }

    async fn submit(
        &mut self,
        batch: Resource<Batch>,
        id: u32,
        request: Request,
    ) -> wasmtime::Result<()> {
        let server = self.server(&request.connection);
        let batch = self.handles.get_mut(&batch)?;
        if !batch.submit(id, server, request, self.caller.activity.clone(), &self.request_room) {
            wasmtime::bail!("its waiting model requests need too much memory (limits.memory_mib)");
        }
        Ok(())
    }

    async fn next(
        &mut self,
        batch: Resource<Batch>,
    ) -> wasmtime::Result<Option<(u32, Result<Reply, Error>)>> {
        Ok(self.handles.get_mut(&batch)?.next().await)
    }

    async fn drop(&mut self, batch: Resource<Batch>) -> wasmtime::Result<()> {
        self.handles.delete(batch)?;
        Ok(())
    }
}
