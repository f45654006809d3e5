//! What an untrusted workspace cannot do, and what never leaves it.

mod boundary;
#[cfg(unix)]
mod path_property;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod protected;
mod secrets_files;
