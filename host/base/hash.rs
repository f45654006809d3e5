//! SHA-256 digests and random ids, both in hex, and checksums for what is cached.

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

/// Appends a checksum, which guards against damage and not against an attacker.
pub fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(checksum(&bytes));
    bytes
}

/// What [`with_checksum`] was given, unless the bytes have changed since.
pub fn without_checksum(stored: &[u8]) -> Option<&[u8]> {
    let (bytes, sum) = stored.split_last_chunk()?;
    (checksum(bytes) == *sum).then_some(bytes)
}

fn checksum(bytes: &[u8]) -> [u8; 16] {
    xxhash_rust::xxh3::xxh3_128(bytes).to_le_bytes()
}
