//! SHA-256 digests and random ids, both in hex.

use std::io::{self, Read, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The digest of a path itself, for use as a file's name.
pub fn sha256_of_path(path: &Path) -> String {
    sha256(path.as_os_str().as_encoded_bytes())
}

/// Copies exactly `size` bytes, and returns their SHA-256.
pub fn copy_hashed(mut from: impl Read, size: u64, to: &mut impl Write) -> io::Result<String> {
    let mut hash = Sha256::new();
    let mut buffer = vec![0; size.min(256 << 10) as usize];
    let mut left = size;
    while left > 0 {
        let length = left.min(buffer.len() as u64);
        let block = &mut buffer[..length as usize];
        from.read_exact(block)?;
        hash.update(&*block);
        to.write_all(block)?;
        left -= length;
    }
    Ok(hex::encode(hash.finalize()))
}

/// 32 hex digits that nobody can guess.
pub fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
