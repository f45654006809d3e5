//! The secret that an HTTP client must present.

use anyhow::Result;

use crate::base::{hash, home, text};
use crate::config::Config;

/// The configured one, else one that is made once and kept.
pub fn token(config: &Config) -> Result<String> {
    if let Some(token) = &config.token {
        return Ok(token.clone());
    }
    let path = config.home.state.join("token");
    let _lock = config.home.lock("token")?;
    match text::decode(&home::read(&path)?.unwrap_or_default()).0.trim() {
        "" => {
            let token = new_secret();
            home::write(&path, token.as_bytes()).map(|()| token)
        }
        stored => Ok(stored.into()),
    }
}

pub fn new_secret() -> String {
    hash::random_id() + &hash::random_id()
}
