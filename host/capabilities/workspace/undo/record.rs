//! The file that holds one call's changes, readable by its owner alone.
//!
//! It starts with a line of JSON, the [`Header`]. Each step follows as the length of the kept
//! content in 8 bytes, that content, and a line of JSON, the [`Step`]. A step is written before its
//! change is made, so one that a crash has cut short stands for no change.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::step::{Source, Step};
use crate::base::home::quota::{Quota, WhenFull};
use crate::base::{hash, home};
use crate::capabilities::workspace::Policy;

const FORMAT: u32 = 1;
const MAX_RECORDS: u64 = 10_000;

/// More than a step's line of JSON usually takes.
const STEP_BYTES: u64 = 1024;

pub struct Record {
    path: PathBuf,
    /// Locked for as long as its call runs, or it is being undone.
    file: File,
    header: Header,
    pub(super) steps: Vec<Step>,
    /// Where each step starts, and then where the last ends.
    bounds: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    tool: String,
    unix_seconds: i64,
}

impl Record {
    /// All that are kept, the newest first.
    pub fn all(policy: &Policy) -> Result<impl Iterator<Item = Self>> {
        let max_age = max_age(policy);
        let read = move |path: PathBuf| {
            let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
            if age > max_age {
                let _ = home::remove(&path);
                return None;
            }
            Self::read(path).ok().filter(|record| !record.steps.is_empty())
        };
        Ok(home::list(&folder(policy))?.into_iter().rev().filter_map(read))
    }

    pub(super) fn create(policy: &Policy, tool: &str) -> Result<Self> {
        // Names sort by time.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let path =
            folder(policy).join(format!("{:020}-{}", now.as_nanos(), &hash::random_id()[..8]));
        let file = home::create_private(&path)?;
        // Where the file system has no locks, `toolpen undo` does without them too.
        let _ = file.try_lock();
        let header =
            Header { format: FORMAT, tool: tool.into(), unix_seconds: now.as_secs().cast_signed() };
        Ok(Self { path, file, header, steps: Vec::new(), bounds: vec![0] })
    }

    fn read(path: PathBuf) -> Result<Self> {
        let file = home::open_existing(&path)?;
        let mut reader = BufReader::new(&file);
        let header: Header = read_line(&mut reader)?;
        ensure!(header.format == FORMAT, "it was written by a newer toolpen");
        let mut steps = Vec::new();
        let mut bounds = vec![0];
        while let Ok(step) = read_step(&mut reader) {
            steps.push(step);
            bounds.push(reader.stream_position()?);
        }
        Ok(Self { path, file, header, steps, bounds })
    }

    /// What `toolpen undo` calls it.
    pub fn id(&self) -> &str {
        self.path.to_str().and_then(|path| path.rsplit('-').next()).unwrap_or_default()
    }

    pub fn tool(&self) -> &str {
        &self.header.tool
    }

    pub fn time(&self) -> jiff::Timestamp {
        jiff::Timestamp::from_second(self.header.unix_seconds).unwrap_or_default()
    }

    pub(super) fn size(&self) -> u64 {
        *self.bounds.last().expect("the first step's start is always there")
    }

    pub(super) fn is_in_use(&self) -> bool {
        matches!(self.file.try_lock(), Err(std::fs::TryLockError::WouldBlock))
    }

    /// Keeps `old`, and adds the step with it as its `before`.
    pub(super) fn push(
        &mut self,
        policy: &Policy,
        mut step: Step,
        old: Option<Source>,
    ) -> Result<()> {
        let size = old.as_ref().map_or(0, |old| old.size);
        // The lock is not held while the bytes are copied.
        let has_room =
            quota(policy).lock(&policy.home, "undo")?.reserve(&self.path, size + STEP_BYTES)?;
        ensure!(has_room, "there is no room (limits.undo_mib)");
        let mut out = BufWriter::new(&self.file);
        out.seek(SeekFrom::Start(self.size()))?;
        let mut position = self.size();
        if self.steps.is_empty() {
            position += write_line(&mut out, &self.header)?;
        }
        out.write_all(&size.to_le_bytes())?;
        step.kept_at = position + size_of::<u64>() as u64;
        if let Some(old) = old {
            let attributes = old.attributes.clone();
            step.before = Some((old.copy_to(&mut out)?, attributes));
        }
        let end = step.kept_at + size + write_line(&mut out, &step)?;
        out.flush()?;
        drop(out);
        self.bounds.push(end);
        self.steps.push(step);
        Ok(())
    }

    /// Forgets all steps but the first `count`, and whatever a failed `push` has left.
    pub(super) fn truncate(&mut self, count: usize) -> Result<()> {
        self.steps.truncate(count);
        self.bounds.truncate(count + 1);
        Ok(self.file.set_len(self.size())?)
    }

    pub(super) fn delete(self) -> Result<()> {
        home::remove(&self.path)
    }

    /// The bytes of a step's `before`.
    pub(super) fn kept(&self, step: &Step) -> io::Result<Source<'_>> {
        let (content, attributes) = step.before.clone().ok_or(io::ErrorKind::NotFound)?;
        (&self.file).seek(SeekFrom::Start(step.kept_at))?;
        let bytes = Box::new((&self.file).take(content.size));
        Ok(Source { bytes, size: content.size, is_link: content.is_link, attributes })
    }
}

fn folder(policy: &Policy) -> PathBuf {
    policy.home.state.join("undo")
}

fn max_age(policy: &Policy) -> Duration {
    Duration::from_hours(24) * policy.limits.undo_days.get()
}

fn quota(policy: &Policy) -> Quota {
    Quota {
        folder: folder(policy),
        max_bytes: policy.limits.undo_mib.as_bytes() as u64,
        max_files: MAX_RECORDS,
        when_full: WhenFull::DeleteOldest { max_age: max_age(policy) },
    }
}

/// Returns the line's length.
fn write_line(out: &mut impl Write, value: &impl Serialize) -> Result<u64> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    out.write_all(&line)?;
    Ok(line.len() as u64)
}

fn read_line<T: serde::de::DeserializeOwned>(reader: &mut impl BufRead) -> Result<T> {
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(line.strip_suffix(b"\n").context("the line is unfinished")?)?)
}

fn read_step(reader: &mut BufReader<&File>) -> Result<Step> {
    let mut size = [0; size_of::<u64>()];
    reader.read_exact(&mut size)?;
    let kept_at = reader.stream_position()?;
    reader.seek_relative(u64::from_le_bytes(size).try_into()?)?;
    Ok(Step { kept_at, ..read_line(reader)? })
}
