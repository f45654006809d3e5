//! Decodes a file of any size, a block at a time, into the text that [`super::Lines`] would give.

use std::io::{self, Read};

use encoding_rs::{Decoder, Encoding};

use super::lines::{encoding_of, has_cr_ends};

const BLOCK_BYTES: u64 = 256 << 10;

pub struct TextStream<R> {
    source: R,
    chosen: Option<&'static Encoding>,
    /// None until the first block has shown the encoding.
    decoder: Option<Decoder>,
    has_cr_ends: bool,
    bytes: Vec<u8>,
    text: String,
    /// How much of `text` has been read.
    position: usize,
    has_ended: bool,
    /// Whether some bytes so far could not be decoded.
    pub is_malformed: bool,
}

impl<R: Read> TextStream<R> {
    pub fn new(source: R, chosen: Option<&'static Encoding>) -> Self {
        Self {
            source,
            chosen,
            decoder: None,
            has_cr_ends: false,
            bytes: Vec::new(),
            text: String::new(),
            position: 0,
            has_ended: false,
            is_malformed: false,
        }
    }

    pub fn next_block(&mut self) -> io::Result<Option<&str>> {
        if self.has_ended {
            return Ok(None);
        }
        self.bytes.clear();
        (&mut self.source).take(BLOCK_BYTES).read_to_end(&mut self.bytes)?;
        self.has_ended = (self.bytes.len() as u64) < BLOCK_BYTES;
        let is_first = self.decoder.is_none();
        let mut bytes = &self.bytes[..];
        let decoder = self.decoder.get_or_insert_with(|| {
            let (encoding, mark_length) = encoding_of(bytes, self.chosen);
            bytes = &bytes[mark_length..];
            encoding.new_decoder_without_bom_handling()
        });
        self.text.clear();
        self.text.reserve(decoder.max_utf8_buffer_length(bytes.len()).expect("a block is small"));
        let (_, _, is_malformed) = decoder.decode_to_string(bytes, &mut self.text, self.has_ended);
        self.is_malformed |= is_malformed;
        self.has_cr_ends |= is_first && has_cr_ends(self.text.as_bytes());
        if self.has_cr_ends {
            self.text = self.text.replace('\r', "\n");
        }
        self.position = 0;
        Ok(Some(&self.text))
    }
}

impl<R: Read> Read for TextStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.position == self.text.len() {
            if self.next_block()?.is_none() {
                return Ok(0);
            }
        }
        let length = (&self.text.as_bytes()[self.position..]).read(buffer)?;
        self.position += length;
        Ok(length)
    }
}
