//! `wasi:http`. No redirect is followed: the plugin sees it, and its next request is checked too.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use reqwest::{Client, ClientBuilder};
use tokio::sync::Semaphore;
use url::Url;
use wasmtime::component::ResourceTable;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
};

use super::CallContext;
use crate::base::http::{RemoteOnly, SystemResolver, is_loopback};
use crate::runtime::Right;
use crate::runtime::audit::Audit;
use crate::runtime::rights::CallRights;

const MAX_REQUESTS_AT_ONCE: usize = 8;
const MAX_HEADER_BYTES: usize = 32 << 10;
const BUFFERED_BYTES: usize = 16 << 10;

static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| client().build());

/// A proxy would take a loopback address for one on its own machine.
static LOOPBACK_CLIENT: LazyLock<reqwest::Result<Client>> =
    LazyLock::new(|| client().no_proxy().build());

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub struct State {
    context: WasiHttpCtx,
    sender: Sender,
}

struct Sender {
    rights: Arc<CallRights>,
    audit: Arc<Audit>,
    max_body_bytes: usize,
    slots: Arc<Semaphore>,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(MAX_HEADER_BYTES);
        let sender = Sender {
            rights: call.rights.clone(),
            audit: call.audit.clone(),
            max_body_bytes: call.runtime.config.limits.message_mib.as_bytes(),
            slots: Arc::new(Semaphore::new(MAX_REQUESTS_AT_ONCE)),
        };
        Self { context, sender }
    }

    pub fn view<'a>(&'a mut self, table: &'a mut ResourceTable) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView { hooks: &mut self.sender, table, ctx: &mut self.context }
    }
}

impl Sender {
    /// The URL that is checked here is the one that is sent.
    fn check(&self, uri: &http::Uri) -> Result<Url, Error> {
        let url = Url::parse(&uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let right = Right::for_url(&url);
        self.rights.check(right.clone()).map_err(|_| Error::HttpRequestDenied)?;
        self.audit.note_host(&right.only.unwrap_or_default());
        Ok(url)
    }
}

impl WasiHttpHooks for Sender {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let url = self.check(request.uri());
        let timeout = options.and_then(|options| options.first_byte_timeout);
        let slots = self.slots.clone();
        let max_body_bytes = self.max_body_bytes;
        Box::new(async move {
            let url = url?;
            let _slot = slots.acquire().await;
            let response =
                send(url, request, max_body_bytes, timeout.unwrap_or(Duration::MAX)).await?;
            // reqwest drives the connection itself, so the task that would do that has nothing to do.
            let connection: Pending<()> = Box::new(async { Ok(()) });
            Ok((response, connection))
        })
    }

    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        BUFFERED_BYTES
    }
}

async fn send(
    url: Url,
    request: http::Request<WasiBody>,
    max_body_bytes: usize,
    timeout: Duration,
) -> Result<http::Response<WasiBody>, Error> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, max_body_bytes).collect().await;
    let body = body.map_err(|_| Error::HttpRequestBodySize(None))?.to_bytes();
    let client = if is_loopback(&url) { &LOOPBACK_CLIENT } else { &CLIENT };
    let client = client.as_ref().map_err(to_wasi_error)?;
    let sending = client.request(head.method, url).headers(head.headers).body(body).send();
    let response =
        tokio::time::timeout(timeout, sending).await.map_err(|_| Error::HttpResponseTimeout)?;
    let response = http::Response::from(response.map_err(|error| to_wasi_error(&error))?);
    Ok(response.map(|body| body.map_err(|error| to_wasi_error(&error)).boxed_unsync()))
}

fn client() -> ClientBuilder {
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .dns_resolver(RemoteOnly(SystemResolver))
}

/// Keeps the innermost cause, which is the one that says what went wrong.
fn to_wasi_error(error: &reqwest::Error) -> Error {
    let causes =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    Error::InternalError(causes.last().map(ToString::to_string))
}
