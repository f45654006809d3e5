//! HTTP to one server. No text leaves this module with a secret in it.

use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::LOCATION;
use reqwest::{Client, Response, StatusCode};
use serde::de::DeserializeOwned;

use super::{Api, Connection, Credentials, Error, Result};
use crate::base::{http, text};

const MAX_ERROR_BODY_BYTES: usize = 64 << 10;

pub struct Http {
    pub connection: Connection,
    client: OnceLock<Result<Client>>,
}

/// A reply whose status is not success.
pub struct Refusal {
    pub status: StatusCode,
    /// Whether the server itself spoke, rather than a proxy or a wrong path.
    pub from_server: bool,
    pub reason: String,
}

impl Http {
    pub fn new(connection: Connection) -> Self {
        Self { connection, client: OnceLock::new() }
    }

    /// How messages name the server.
    pub fn label(&self) -> String {
        let kind = if self.connection.api == Api::Ollama { "Ollama" } else { "the model server" };
        format!("{kind} at {} (connection {})", self.address(), self.connection.name)
    }

    pub fn address(&self) -> &str {
        self.connection.base_url.as_str().trim_end_matches('/')
    }

    /// A POST if there is a body, else a GET.
    pub async fn send(
        &self,
        path: &str,
        body: Option<Vec<u8>>,
    ) -> Result<Result<Response, Refusal>> {
        let client = self.client.get_or_init(|| self.build_client()).clone()?;
        let url = format!("{}/{path}", self.address());
        let request = match body {
            Some(body) => client.post(url).header("content-type", "application/json").body(body),
            None => client.get(url),
        };
        let request = match &self.connection.credentials {
            Credentials { token: Some(token), .. } => request.bearer_auth(token),
            Credentials { user: Some(user), password: Some(password), .. } => {
                request.basic_auth(user, Some(password))
            }
            _ => request,
        };
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        Ok(if response.status().is_success() {
            Ok(response)
        } else {
            Err(self.refusal(response).await)
        })
    }

    pub async fn json<T: DeserializeOwned>(
        &self,
        response: Response,
        max_bytes: usize,
    ) -> Result<T> {
        let body = read_body(response, max_bytes).await.map_err(|error| self.unreachable(error))?;
        if body.len() > max_bytes {
            return Err(Error::ReplyTooLarge { server: self.label() });
        }
        self.parse(&body)
    }

    pub fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|_| {
            let body = self.quote(&String::from_utf8_lossy(body));
            Error::UnexpectedReply { server: self.label(), body }
        })
    }

    /// Text from the server, fit for a message. Proxies do echo the request's headers.
    pub fn quote(&self, text: &str) -> String {
        let Credentials { user, password, token } = &self.connection.credentials;
        let basic = user.as_ref().zip(password.as_ref());
        let basic =
            basic.map(|(user, password)| BASE64_STANDARD.encode(format!("{user}:{password}")));
        let secrets = [&basic, token, password].into_iter().flatten();
        text::excerpt(&text::masked(text, secrets.map(String::as_str))).into_owned()
    }

    pub fn explain(&self, refusal: &Refusal) -> Error {
        let hint = match refusal.status.as_u16() {
            300..=399 => {
                ". Redirects are not followed: set the connection's base_url to the final address"
            }
            401 | 407 => ". Check the connection's user and password, or its token",
            403 if !refusal.from_server => {
                ". Check the connection's credentials, and the Host header that a proxy sends"
            }
            404 if self.connection.api == Api::OpenAi => {
                ". Check the path in the connection's base_url: it usually ends in /v1"
            }
            404 if !refusal.from_server => {
                ". Check the path in the connection's base_url: it ends before /api, and has no /v1"
            }
            _ => "",
        };
        Error::Refused {
            server: self.label(),
            status: refusal.status,
            reason: refusal.reason.clone(),
            hint,
        }
    }

    async fn refusal(&self, response: Response) -> Refusal {
        let status = response.status();
        let target = response.headers().get(LOCATION).map(|target| target.as_bytes().to_vec());
        let body = read_body(response, MAX_ERROR_BODY_BYTES).await.unwrap_or_default();
        let json: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        let error = json["error"].as_str().or(json["error"]["message"].as_str()).map(str::to_owned);
        let from_server = error.is_some();
        let reason =
            error.unwrap_or_else(|| String::from_utf8_lossy(&target.unwrap_or(body)).into());
        Refusal { status, from_server, reason: self.quote(&reason) }
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        let is_connect = error.is_connect();
        let cause = self.quote(&anyhow::Error::from(error).root_cause().to_string());
        // reqwest has no code for a certificate that was not accepted.
        let hint = if cause.contains("certificate") {
            ". Add its certificate to the system's store, or set ignore_ssl (IgnoreSsl) on the connection"
        } else if is_connect && self.connection.api == Api::Ollama {
            ". Check that it runs (`ollama serve`) and that the address is right"
        } else if is_connect {
            ". Check that it runs and that the address is right"
        } else {
            ""
        };
        Error::Unreachable { server: self.label(), cause, hint }
    }

    fn build_client(&self) -> Result<Client> {
        let client = http::client_for(&self.connection.base_url)
            .tls_danger_accept_invalid_certs(self.connection.ignore_ssl);
        client.build().map_err(|error| self.unreachable(error))
    }
}

/// Stops as soon as it has more than `max_bytes`.
async fn read_body(mut response: Response, max_bytes: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= max_bytes
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
