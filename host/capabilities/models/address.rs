//! Reads a server's address as Ollama's own client reads `OLLAMA_HOST`.

use std::net::{Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

const OLLAMA_PORT: u16 = 11434;

/// Each completes a sentence about the address. None quotes it, since it may hold a password.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("is not an address ({0})")]
    Malformed(#[from] url::ParseError),
    #[error("must start with http:// or https://")]
    OtherScheme,
    #[error("must not hold a `?` or `#`")]
    QueryOrFragment,
    #[error("holds an `@` after a `/`: give the user and password as settings of their own")]
    PasswordInPath,
}

/// The URL ends in `/`, and may still hold a user and a password.
pub fn parse(address: &str) -> Result<Url, Error> {
    let address = address.trim().trim_matches(['"', '\'']).trim();
    let url = if address.contains("://") { address.to_owned() } else { with_scheme(address) };
    let mut url = Url::parse(&url)?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::OtherScheme);
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err(Error::QueryOrFragment);
    }
    if url.path().contains('@') {
        return Err(Error::PasswordInPath);
    }
    // A server listens on the wildcard address; a client reaches it on loopback.
    let loopback = match url.host() {
        Some(Host::Ipv4(Ipv4Addr::UNSPECIFIED)) => Some(Ipv4Addr::LOCALHOST.into()),
        Some(Host::Ipv6(Ipv6Addr::UNSPECIFIED)) => Some(Ipv6Addr::LOCALHOST.into()),
        _ => None,
    };
    if let Some(loopback) = loopback {
        url.set_ip_host(loopback).expect("an http URL has a host");
    }
    let path = url.path().trim_end_matches('/');
    let endpoints = ["/api/generate", "/api/chat"];
    let prefix = endpoints.iter().find_map(|endpoint| path.strip_suffix(endpoint));
    url.set_path(&format!("{}/", prefix.unwrap_or(path)));
    Ok(url)
}

/// Without a scheme, the host and the port each have a default.
fn with_scheme(address: &str) -> String {
    let (authority, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    if authority == "ollama.com" {
        return format!("https://{address}");
    }
    if authority.parse::<Ipv6Addr>().is_ok() {
        return format!("http://[{authority}]:{OLLAMA_PORT}{path}");
    }
    let host = if authority.is_empty() || authority.starts_with(':') { "127.0.0.1" } else { "" };
    match authority.rsplit([']', '@']).next() {
        Some(end) if end.contains(':') => format!("http://{host}{address}"),
        _ => format!("http://{host}{authority}:{OLLAMA_PORT}{path}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_becomes_a_base_url() {
        let cases = [
            ("", Ok("http://127.0.0.1:11434/")),
            (":8080", Ok("http://127.0.0.1:8080/")),
            (" '0.0.0.0' ", Ok("http://127.0.0.1:11434/")),
            ("::", Ok("http://[::1]:11434/")),
            ("gpu/ollama", Ok("http://gpu:11434/ollama/")),
            ("me:secret@gpu", Ok("http://me:secret@gpu:11434/")),
            ("http://gpu", Ok("http://gpu/")),
            ("https://gpu/llm/api/generate", Ok("https://gpu/llm/")),
            ("ollama.com", Ok("https://ollama.com/")),
            ("ftp://gpu", Err(Error::OtherScheme)),
            ("http://gpu/?key=1", Err(Error::QueryOrFragment)),
            ("http://me:1/2@gpu", Err(Error::PasswordInPath)),
        ];
        for (address, expected) in cases {
            assert_eq!(parse(address).map(String::from), expected.map(String::from), "{address}");
        }
    }
}
