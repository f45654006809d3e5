//! The tools that read and change files.

mod edit;
mod encodings;
mod for_models;
mod listing;
#[cfg(unix)]
mod loss;
mod read_write;
