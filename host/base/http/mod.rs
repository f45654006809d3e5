//! What all of toolpen's HTTP clients have in common.

mod dns;

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::{Client, ClientBuilder};
use url::{Host, Url};

pub use self::dns::{RemoteOnly, SystemResolver};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// A download that is silent for this long has failed.
const SILENCE: Duration = Duration::from_secs(30);

/// For a server that the user named, and that may be sent secrets.
pub fn client_for(url: &Url) -> ClientBuilder {
    let mut client = Client::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect would send the request to a host that the user never named.
        .redirect(reqwest::redirect::Policy::none());
    if url.scheme() == "http" {
        // Loading the system's certificates takes longer than a whole local request.
        client = client.tls_certs_only([]);
    }
    if is_loopback(url) { client.no_proxy() } else { client }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// Follows redirects, though not from HTTPS to HTTP.
pub async fn download(url: &Url, max_bytes: u64, to: &mut impl Write) -> Result<()> {
    let client = Client::builder()
        .https_only(url.scheme() == "https")
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(SILENCE);
    let mut response = client.build()?.get(url.clone()).send().await?.error_for_status()?;
    let mut size = 0;
    while let Some(bytes) = response.chunk().await? {
        size += bytes.len() as u64;
        ensure!(size <= max_bytes, "it is larger than {} MiB", max_bytes >> 20);
        to.write_all(&bytes)?;
    }
    Ok(())
}
