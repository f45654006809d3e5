//! Reads one table. Its bytes are not trusted: whatever does not fit the format is [`Error::Damaged`].

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::refs::Target;

use super::{
    DELETION, Error, ID_AND_PEELED, LOG_BLOCK, MAGIC, ONE_ID, REF_BLOCK, Result, SYMBOLIC,
};

/// A block starts with its type and its length.
const BLOCK_HEADER_BYTES: usize = 4;

/// The footer repeats the header, and adds five positions and a checksum.
const FOOTER_EXTRA_BYTES: usize = 44;

pub struct Table {
    /// Without the footer.
    bytes: Vec<u8>,
    header_bytes: usize,
    id_bytes: usize,
    log_position: usize,
    pub max_update_index: u64,
}

/// Takes values from the front of some bytes.
struct Cursor<'a>(&'a [u8]);

/// The records of one block. Each key gives only what differs from the one before it.
struct Records<'a> {
    cursor: Cursor<'a>,
    key: BString,
}

impl Table {
    pub fn parse(mut bytes: Vec<u8>) -> Result<Self> {
        let mut header = Cursor(bytes.strip_prefix(MAGIC).ok_or(Error::Damaged)?);
        let version = header.integer(1)?;
        let _block_size = header.integer(3)?;
        let _min_update_index = header.integer(8)?;
        let max_update_index = header.integer(8)?;
        let id_bytes = match version {
            1 => 20,
            2 if header.take(4)? == b"s256" => 32,
            2 => 20,
            _ => return Err(Error::Damaged),
        };
        let header_bytes = bytes.len() - header.0.len();

        let footer_start = bytes.len().checked_sub(header_bytes + FOOTER_EXTRA_BYTES);
        let footer = bytes.split_off(footer_start.ok_or(Error::Damaged)?);
        let (fields, checksum) = footer.split_at(footer.len() - 4);
        if crc32fast::hash(fields).to_be_bytes() != checksum {
            return Err(Error::Damaged);
        }
        let log_position = Cursor(&fields[header_bytes + 3 * 8..]).integer(8)? as usize;
        Ok(Self { bytes, header_bytes, id_bytes, log_position, max_update_index })
    }

    /// None if the table says nothing of the ref, and `Some(None)` if it deletes it.
    pub fn find(&self, name: &BStr) -> Result<Option<Option<Target>>> {
        let Some(mut records) = self.ref_block_for(name)? else { return Ok(None) };
        while let Some(kind) = records.next_key()? {
            let cursor = &mut records.cursor;
            let _update_index = cursor.varint()?;
            let target = match kind {
                DELETION => None,
                ONE_ID | ID_AND_PEELED => {
                    let ids = cursor.take(self.id_bytes * usize::from(kind))?;
                    Some(Target::Object(ObjectId::from_bytes_or_panic(&ids[..self.id_bytes])))
                }
                SYMBOLIC => {
                    let target = BString::from(cursor.string()?).try_into();
                    Some(Target::Symbolic(target.map_err(|_| Error::Damaged)?))
                }
                _ => return Err(Error::Damaged),
            };
            if records.key == name {
                return Ok(Some(target));
            }
        }
        Ok(None)
    }

    /// The last block of refs whose first name is not after `name`.
    fn ref_block_for(&self, name: &BStr) -> Result<Option<Records<'_>>> {
        let mut found = None;
        let mut start = 0;
        while let Some((body, end)) = self.block_at(start, REF_BLOCK)? {
            let block = self.bytes.get(body..end).ok_or(Error::Damaged)?;
            let mut records = Records::of(block)?;
            records.next_key()?;
            if records.key.as_bstr() > name {
                break;
            }
            found = Some(Records::of(block)?);
            let padding = self.bytes[end..].iter().take_while(|&&byte| byte == 0).count();
            start = end + padding;
        }
        Ok(found)
    }

    /// The table's entries for the ref, each by a number that grows with its age. None deletes
    /// an entry. `room` is how many more bytes may be inflated.
    pub fn reflog(&self, name: &BStr, room: &mut usize) -> Result<Vec<(u64, Option<ObjectId>)>> {
        let mut entries = Vec::new();
        let mut start = self.log_position;
        while let Some((body, end)) = self.block_at(start, LOG_BLOCK)? {
            *room = room.checked_sub(end - body).ok_or(Error::TooLarge)?;
            let mut block = vec![0; end - body];
            let inflated = gix::zlib::Inflate::default().once(&self.bytes[body..], &mut block);
            let (_, compressed_bytes, _) = inflated.map_err(|_| Error::Damaged)?;
            let mut records = Records::of(&block)?;
            while let Some(kind) = records.next_key()? {
                let new = if kind == DELETION {
                    None
                } else {
                    Some(self.log_entry(&mut records.cursor)?)
                };
                let after_name = records.key.strip_prefix(&**name);
                if let Some(age) = after_name.and_then(|rest| rest.strip_prefix(b"\0")) {
                    entries.push((Cursor(age).integer(8)?, new));
                }
            }
            start = body + compressed_bytes;
        }
        Ok(entries)
    }

    /// Reads past one entry of a reflog, and gives its new id.
    fn log_entry(&self, cursor: &mut Cursor) -> Result<ObjectId> {
        let _old = cursor.take(self.id_bytes)?;
        let new = cursor.take(self.id_bytes)?;
        let _name = cursor.string()?;
        let _email = cursor.string()?;
        let _seconds = cursor.varint()?;
        let _time_zone = cursor.take(2)?;
        let _message = cursor.string()?;
        Ok(ObjectId::from_bytes_or_panic(new))
    }

    /// Where the records of the block begin, and where it would end if it were not compressed.
    /// None if no block of that type starts there. The first block includes the file's header.
    fn block_at(&self, start: usize, wanted: u8) -> Result<Option<(usize, usize)>> {
        let header = if start == 0 { self.header_bytes } else { start };
        if self.bytes.get(header) != Some(&wanted) {
            return Ok(None);
        }
        let body = header + BLOCK_HEADER_BYTES;
        let end = start + Cursor(&self.bytes[header + 1..]).integer(3)? as usize;
        if end <= body { Err(Error::Damaged) } else { Ok(Some((body, end))) }
    }
}

impl<'a> Records<'a> {
    /// A block ends with a list of three-byte offsets and their number, which are not needed here.
    fn of(block: &'a [u8]) -> Result<Self> {
        let (rest, count) = block.split_last_chunk::<2>().ok_or(Error::Damaged)?;
        let length = rest.len().checked_sub(3 * usize::from(u16::from_be_bytes(*count)));
        let records = &rest[..length.ok_or(Error::Damaged)?];
        Ok(Self { cursor: Cursor(records), key: BString::default() })
    }

    /// Gives the kind of the record, whose value the caller must then read.
    fn next_key(&mut self) -> Result<Option<u8>> {
        if self.cursor.0.is_empty() {
            return Ok(None);
        }
        let shared = self.cursor.varint()? as usize;
        let length_and_kind = self.cursor.varint()?;
        if shared > self.key.len() {
            return Err(Error::Damaged);
        }
        self.key.truncate(shared);
        self.key.extend(self.cursor.take((length_and_kind >> 3) as usize)?);
        Ok(Some(length_and_kind as u8 & 0b111))
    }
}

impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or(Error::Damaged)
    }

    /// Big-endian.
    fn integer(&mut self, bytes: usize) -> Result<u64> {
        Ok(self.take(bytes)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// Seven bits a byte, the highest first. Each byte after the first adds one to what is before it.
    fn varint(&mut self) -> Result<u64> {
        let mut byte = self.integer(1)?;
        let mut value = byte & 0x7f;
        while byte & 0x80 != 0 {
            byte = self.integer(1)?;
            let shifted = value.checked_add(1).and_then(|value| value.checked_mul(0x80));
            value = shifted.ok_or(Error::Damaged)? | byte & 0x7f;
        }
        Ok(value)
    }

    fn string(&mut self) -> Result<&'a [u8]> {
        let length = self.varint()?;
        self.take(length as usize)
    }
}

#[cfg(test)]
mod tests {
    use gix::hash::Kind;

    use super::super::{LogEntry, Update, write};
    use super::*;

    fn sample(hash: Kind) -> Vec<u8> {
        let id = ObjectId::empty_tree(hash);
        let entry = LogEntry {
            name: "HEAD".into(),
            old: hash.null(),
            new: id,
            committer: Default::default(),
            message: "long ".repeat(50).into(),
        };
        let refs = vec![("refs/heads/main".into(), Some(id)), ("REVERT_HEAD".into(), None)];
        write::table(Update { refs, logs: vec![entry] }, 300, hash).unwrap()
    }

    #[test]
    fn what_was_written_is_read() {
        for hash in [Kind::Sha1, Kind::Sha256] {
            let table = Table::parse(sample(hash)).unwrap();
            let id = ObjectId::empty_tree(hash);
            let find = |name: &str| table.find(name.into()).unwrap();
            assert_eq!(find("refs/heads/main"), Some(Some(Target::Object(id))));
            assert_eq!(find("REVERT_HEAD"), Some(None));
            assert_eq!(find("refs/heads/mai"), None);
            assert_eq!(table.reflog("HEAD".into(), &mut 1000).unwrap(), [(!300, Some(id))]);
        }
    }

    #[test]
    fn damage_gives_an_error_or_an_answer_and_never_a_panic() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut errors = 0;
        for _ in 0..3000 {
            let mut bytes = sample(Kind::Sha1);
            let at = random.usize(..bytes.len());
            match random.u8(..3) {
                0 => bytes.truncate(at),
                1 => bytes[at] = random.u8(..),
                _ => bytes.insert(at, random.u8(..)),
            }
            let read = |table: Table| {
                table.find("refs/heads/main".into())?;
                table.reflog("HEAD".into(), &mut 100_000)
            };
            if Table::parse(bytes).and_then(read).is_err() {
                errors += 1;
            }
        }
        assert!(errors > 1500, "{errors}");
    }
}
