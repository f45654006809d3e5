//! `wasi:http`. No redirect is followed: the plugin sees it, and its next request is judged too.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock};

use http_body_util::{BodyExt, Limited};
use reqwest::Client;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::Semaphore;
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use crate::runtime::Grant;
use crate::runtime::gate::Gate;

const MOST_AT_ONCE: usize = 8;
const BUFFERED_BYTES: usize = 16 << 10;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub struct Network {
    gate: Arc<Gate>,
    largest_body: usize,
    turns: Arc<Semaphore>,
}

impl Network {
    pub fn new(gate: Arc<Gate>, largest_body: usize) -> Self {
        Self { gate, largest_body, turns: Arc::new(Semaphore::new(MOST_AT_ONCE)) }
    }
}

impl WasiHttpHooks for Network {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let (head, body) = request.into_parts();
        // The URL that is judged is the one that is sent.
        let url = Url::parse(&head.uri.to_string())
            .map_err(|_| Error::HttpRequestUriInvalid)
            .and_then(|url| {
                let grant = Grant::for_url(&url);
                self.gate.check(grant.clone()).map_err(|_| Error::HttpRequestDenied)?;
                self.gate.audit.entry().hosts.add(&grant.only.unwrap_or_default());
                Ok(url)
            });
        let (turns, largest_body) = (self.turns.clone(), self.largest_body);
        Box::new(async move {
            let (url, _turn) = (url?, turns.acquire().await);
            let body = Limited::new(body, largest_body)
                .collect()
                .await
                .map_err(|_| Error::HttpRequestBodySize(None))?;
            let client = if crate::net::is_loopback(&url) { &LOOPBACK } else { &CLIENT };
            let client = client.as_ref().map_err(failure)?;
            let sending =
                client.request(head.method, url).headers(head.headers).body(body.to_bytes()).send();
            let patience = options
                .and_then(|options| options.first_byte_timeout)
                .unwrap_or(std::time::Duration::MAX);
            let response = tokio::time::timeout(patience, sending)
                .await
                .map_err(|_| Error::HttpResponseTimeout)?;
            let response = http::Response::from(response.map_err(|error| failure(&error))?);
            let response =
                response.map(|body| body.map_err(|error| failure(&error)).boxed_unsync());
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }

    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        BUFFERED_BYTES
    }
}

static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().build());

/// A proxy would take it for an address on its own machine.
static LOOPBACK: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().no_proxy().build());

fn builder() -> reqwest::ClientBuilder {
    Client::builder().redirect(reqwest::redirect::Policy::none()).dns_resolver(Outward)
}

fn failure(error: &reqwest::Error) -> Error {
    let causes =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    Error::InternalError(causes.last().map(ToString::to_string))
}

/// Whoever owns a granted name could point it at this machine, or at a cloud's metadata service.
struct Outward;

impl Resolve for Outward {
    fn resolve(&self, name: Name) -> Resolving {
        let leads_inward = |address: &SocketAddr| match address.ip().to_canonical() {
            IpAddr::V4(ip) => ip.is_loopback() || ip.is_link_local() || ip.is_unspecified(),
            IpAddr::V6(ip) => ip.is_loopback() || ip.is_unicast_link_local() || ip.is_unspecified(),
        };
        Box::pin(async move {
            let addresses: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if name.as_str() != "localhost" && addresses.iter().any(leads_inward) {
                return Err(format!(
                    "{} leads to this machine: grant its address, or localhost",
                    name.as_str()
                )
                .into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}
