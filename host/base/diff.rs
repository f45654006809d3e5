//! Unified diffs, in the form that `git apply` takes.

use std::io::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};
use memchr::{memchr_iter, memrchr_iter};

const CONTEXT: u32 = 3;

/// Its diffs read better, but its time grows with the lines times the changes.
const MAX_LINES_FOR_HISTOGRAM: usize = 5000;

/// This many unchanged lines stay at either end, for context and so that a hunk can slide.
const MARGIN: usize = 200;

/// Two texts without most of the lines that they share at either end, so that a small change to a
/// huge file costs little.
pub struct ChangedPart<'a> {
    old: &'a [u8],
    new: &'a [u8],
    lines_before: u32,
}

impl<'a> ChangedPart<'a> {
    pub fn of(old: &'a [u8], new: &'a [u8]) -> Self {
        let shared_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let start = memrchr_iter(b'\n', &old[..shared_start]).nth(MARGIN).map_or(0, |at| at + 1);
        let lines_before = memchr_iter(b'\n', &old[..start]).count() as u32;
        let old = &old[start..];
        let new = &new[start..];
        let ends =
            old[shared_start - start..].iter().rev().zip(new[shared_start - start..].iter().rev());
        let shared_end = ends.take_while(|(a, b)| a == b).count();
        let kept_end = memchr_iter(b'\n', &old[old.len() - shared_end..]).nth(MARGIN);
        let cut = kept_end.map_or(0, |at| shared_end - at - 1);
        Self { old: &old[..old.len() - cut], new: &new[..new.len() - cut], lines_before }
    }

    /// Of both sides together.
    pub fn lines(&self) -> usize {
        memchr_iter(b'\n', self.old).count() + memchr_iter(b'\n', self.new).count()
    }

    pub fn hunks(&self) -> Vec<u8> {
        hunks(self.old, self.new, self.lines_before)
    }
}

fn hunks(old: &[u8], new: &[u8], lines_before: u32) -> Vec<u8> {
    let span = |lines: &Range<u32>| span(lines_before + lines.start..lines_before + lines.end);
    let input = InternedInput::new(old, new);
    let is_long = input.before.len().min(input.after.len()) > MAX_LINES_FOR_HISTOGRAM;
    let mut diff =
        Diff::compute(if is_long { Algorithm::Myers } else { Algorithm::Histogram }, &input);
    diff.postprocess_lines(&input);
    let changes: Vec<Hunk> = diff.hunks().collect();

    let mut out = Vec::new();
    let write_lines = |out: &mut Vec<u8>, sign: u8, side: &[Token], lines: Range<u32>| {
        for &token in &side[lines.start as usize..lines.end as usize] {
            let line: &[u8] = input.interner[token];
            out.push(sign);
            out.extend_from_slice(line);
            if !line.ends_with(b"\n") {
                out.extend_from_slice(b"\n\\ No newline at end of file\n");
            }
        }
    };
    for group in changes.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
        let first = &group[0];
        let last = &group[group.len() - 1];
        let lead = CONTEXT.min(first.before.start);
        let trail = CONTEXT.min(input.before.len() as u32 - last.before.end);
        let before = first.before.start - lead..last.before.end + trail;
        let after = first.after.start - lead..last.after.end + trail;
        writeln!(out, "@@ -{} +{} @@", span(&before), span(&after)).expect("a Vec takes any write");

        let mut written = before.start;
        for change in group {
            write_lines(&mut out, b' ', &input.before, written..change.before.start);
            write_lines(&mut out, b'-', &input.before, change.before.clone());
            write_lines(&mut out, b'+', &input.after, change.after.clone());
            written = change.before.end;
        }
        write_lines(&mut out, b' ', &input.before, written..before.end);
    }
    out
}

fn span(lines: Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}
