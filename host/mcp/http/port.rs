//! Gets the port, and gives it up.
//!
//! No process is ever signalled. Each server leaves a key that only its user can read, and stops
//! when it is sent that key.

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::net::TcpListener;

use crate::base::home;
use crate::config::Config;

pub const RETIRE: &str = "/retire";
const RETIRE_TIMEOUT: Duration = Duration::from_secs(5);

/// While it lives, its lock says that the port's server is a toolpen of this user.
pub struct Claim {
    pub key: String,
    _lock: std::fs::File,
}

pub async fn bind(config: &Config) -> Result<(TcpListener, Claim)> {
    let home = &config.home;
    let port = config.http.port;
    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match bind().await {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            if !home.is_locked(&lock_name(port))? {
                bail!("port {port} is in use by another program: choose another with --port");
            }
            if !config.http.take_over {
                bail!(
                    "port {port} is in use by another toolpen: stop it, or give --take-over or --port"
                );
            }
            retire(port, key_file(config, port))
                .await
                .context("the earlier toolpen did not give up the port")?;
            drop(home.lock(&lock_name(port))?);
            bind().await
        }
        outcome => outcome,
    };
    let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
    let port = listener.local_addr()?.port();
    let claim = Claim { key: super::token::new_secret(), _lock: home.lock(&lock_name(port))? };
    home::write(&key_file(config, port), claim.key.as_bytes())?;
    Ok((listener, claim))
}

async fn retire(port: u16, key_file: PathBuf) -> Result<()> {
    let key = String::from_utf8(home::read(&key_file)?.unwrap_or_default())?;
    let url = format!("http://127.0.0.1:{port}{RETIRE}").parse()?;
    let client = crate::base::http::client_for(&url).timeout(RETIRE_TIMEOUT).build()?;
    client.post(url).bearer_auth(key).send().await?.error_for_status()?;
    Ok(())
}

fn lock_name(port: u16) -> String {
    format!("port-{port}")
}

fn key_file(config: &Config, port: u16) -> PathBuf {
    config.home.state.join("ports").join(port.to_string())
}

/// Ends when the user or the system asks the server to stop.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    })
}
