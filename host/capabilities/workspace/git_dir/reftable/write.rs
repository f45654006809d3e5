//! Writes a small table: one block of refs, and one of reflog entries. It needs no index.

use std::io::{self, Write};

use gix::hash::Kind;
use gix::zlib::stream::deflate;

use super::{DELETION, LOG_BLOCK, LOG_ENTRY, LogEntry, MAGIC, ONE_ID, REF_BLOCK, Update};

/// Git's default. No block may be longer.
const BLOCK_SIZE: usize = 4096;

/// Git cuts a message at half a block, and a block here holds up to two.
const MAX_MESSAGE_BYTES: usize = BLOCK_SIZE / 4;

/// A record's key, its kind and its value.
type Record = (Vec<u8>, u8, Vec<u8>);

pub fn table(update: Update, update_index: u64, hash: Kind) -> io::Result<Vec<u8>> {
    let header = header(update_index, hash);
    let mut table = header.clone();
    if !update.refs.is_empty() {
        let records = update.refs.into_iter().map(|(name, id)| {
            // The 0 is how far its update index is from the table's.
            match id {
                Some(id) => (name.into(), ONE_ID, [&[0], id.as_bytes()].concat()),
                None => (name.into(), DELETION, vec![0]),
            }
        });
        table.extend(block(REF_BLOCK, records.collect(), header.len())?);
    }

    let mut log_position = 0;
    if !update.logs.is_empty() {
        let is_first_block = table.len() == header.len();
        if !is_first_block {
            log_position = table.len();
        }
        let records = update.logs.iter().map(|entry| log_record(entry, update_index)).collect();
        let block = block(LOG_BLOCK, records, if is_first_block { header.len() } else { 0 })?;
        let (block_header, body) = block.split_at(4);
        table.extend(block_header);
        let mut compressor = deflate::Write::new(&mut table, Default::default());
        compressor.write_all(body)?;
        compressor.flush()?;
    }

    // Of the five positions, the others are those of indexes and of a map from ids to refs.
    let mut footer = header;
    footer.extend([0, 0, 0, log_position as u64, 0].into_iter().flat_map(u64::to_be_bytes));
    footer.extend(crc32fast::hash(&footer).to_be_bytes());
    table.extend(footer);
    Ok(table)
}

fn header(update_index: u64, hash: Kind) -> Vec<u8> {
    let (version, hash_name): (u8, &[u8]) =
        if hash == Kind::Sha1 { (1, b"") } else { (2, b"s256") };
    let index = update_index.to_be_bytes();
    [MAGIC, &[version], &three_bytes(BLOCK_SIZE), &index, &index, hash_name].concat()
}

/// `offset` is the length of the file's header if this is the first block, which counts it as its own.
fn block(kind: u8, mut records: Vec<Record>, offset: usize) -> io::Result<Vec<u8>> {
    records.sort();
    let mut body = Vec::new();
    let mut starts = Vec::new();
    for (key, kind, value) in &records {
        starts.extend(three_bytes(offset + 4 + body.len()));
        // It shares nothing with the key before it.
        body.extend(varint(0));
        body.extend(varint((key.len() as u64) << 3 | u64::from(*kind)));
        body.extend(key.iter().chain(value));
    }
    body.extend(starts);
    body.extend((records.len() as u16).to_be_bytes());
    let length = offset + 4 + body.len();
    if length > BLOCK_SIZE {
        return Err(io::Error::other("the branch's or the committer's name is too long"));
    }
    Ok([&[kind][..], &three_bytes(length), &body].concat())
}

fn log_record(entry: &LogEntry, update_index: u64) -> Record {
    let LogEntry { name, old, new, committer, message } = entry;
    // The inverted index sorts the newest entry first.
    let key = [&name[..], b"\0", &(!update_index).to_be_bytes()].concat();
    // The format's document says minutes, but git reads and writes +05:30 as 530.
    let minutes = committer.time.offset / 60;
    let time_zone = (minutes / 60 * 100 + minutes % 60) as i16;
    let message = [&message[..message.len().min(MAX_MESSAGE_BYTES)], b"\n"].concat();
    let value = [
        old.as_bytes(),
        new.as_bytes(),
        &string(&committer.name),
        &string(&committer.email),
        &varint(committer.time.seconds.max(0) as u64),
        &time_zone.to_be_bytes(),
        &string(&message),
    ];
    (key, LOG_ENTRY, value.concat())
}

fn three_bytes(value: usize) -> [u8; 3] {
    let [_, high, middle, low] = (value as u32).to_be_bytes();
    [high, middle, low]
}

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = vec![value as u8 & 0x7f];
    while value >= 0x80 {
        value = (value >> 7) - 1;
        bytes.insert(0, value as u8 | 0x80);
    }
    bytes
}

fn string(text: &[u8]) -> Vec<u8> {
    [&varint(text.len() as u64), text].concat()
}
