//! Between stored bytes and text.

mod binary;
pub mod definitions;
mod display;
mod encoding;
mod lines;
mod stream;

pub use self::binary::{SNIFFED_BYTES, is_binary};
pub use self::display::{excerpt, last_lines, masked, printable};
pub use self::encoding::{Encoding, decode, encode, encoding_named};
pub use self::lines::{Lines, after_lines};
pub use self::stream::TextStream;
