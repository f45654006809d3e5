//! Unified diffs, in the form that `git apply` takes.

use std::io::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};
use memchr::{memchr_iter, memrchr_iter};

use super::text::definitions::{self, Kind};

const CONTEXT: u32 = 3;

/// Its diffs read better, but its time grows with the lines times the changes.
const MAX_LINES_FOR_HISTOGRAM: usize = 5000;

/// This many unchanged lines stay at either end, for context and so that a hunk can slide.
const MARGIN: usize = 200;

/// How far above a change its enclosing definition is looked for.
const MAX_LINES_TO_DEFINITION: usize = 3000;
const MAX_HEADING_BYTES: usize = 80;

/// Two texts without most of the lines that they share at either end, so that a small change to a
/// huge file costs little.
pub struct ChangedPart<'a> {
    old: &'a [u8],
    new: &'a [u8],
    lines_before: u32,
    /// What comes before `old` and `new`.
    shared_start: &'a [u8],
}

impl<'a> ChangedPart<'a> {
    pub fn of(old: &'a [u8], new: &'a [u8]) -> Self {
        let shared_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let start = memrchr_iter(b'\n', &old[..shared_start]).nth(MARGIN).map_or(0, |at| at + 1);
        let lines_before = memchr_iter(b'\n', &old[..start]).count() as u32;
        let before = &old[..start];
        let old = &old[start..];
        let new = &new[start..];
        let ends =
            old[shared_start - start..].iter().rev().zip(new[shared_start - start..].iter().rev());
        let shared_end = ends.take_while(|(a, b)| a == b).count();
        let kept_end = memchr_iter(b'\n', &old[old.len() - shared_end..]).nth(MARGIN);
        let cut = kept_end.map_or(0, |at| shared_end - at - 1);
        Self {
            old: &old[..old.len() - cut],
            new: &new[..new.len() - cut],
            lines_before,
            shared_start: before,
        }
    }

    /// Of both sides together.
    pub fn lines(&self) -> usize {
        memchr_iter(b'\n', self.old).count() + memchr_iter(b'\n', self.new).count()
    }

    pub fn hunks(&self) -> Vec<u8> {
        hunks(self, false)
    }

    /// Each hunk's header ends with the function or type in which its first change lies.
    pub fn hunks_with_headings(&self) -> Vec<u8> {
        hunks(self, true)
    }
}

fn hunks(part: &ChangedPart, has_headings: bool) -> Vec<u8> {
    let ChangedPart { old, new, lines_before, shared_start } = *part;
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
        write!(out, "@@ -{} +{} @@", span(&before), span(&after)).expect("a Vec takes any write");
        if has_headings {
            let text = |token: &Token| input.interner[*token];
            let removed = &input.before[first.before.start as usize..first.before.end as usize];
            let added = &input.after[first.after.start as usize..first.after.end as usize];
            let above = input.before[..first.before.start as usize].iter().rev().map(text);
            let above = above.chain(shared_start.rsplit(|&byte| byte == b'\n'));
            if let Some(heading) = heading(removed.iter().chain(added).map(text), above) {
                out.extend([b" ", heading.as_bytes()].concat());
            }
        }
        out.push(b'\n');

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

/// The innermost function or type around the `changed` lines, found by indentation. `above` goes
/// upwards from them. It ends with the name, so that it shows no value, which may be a credential.
fn heading<'a>(
    mut changed: impl Iterator<Item = &'a [u8]>,
    above: impl Iterator<Item = &'a [u8]>,
) -> Option<&'a str> {
    let has_text = |line: &&[u8]| !line.trim_ascii().is_empty();
    let indentation = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    let mut depth = indentation(changed.find(has_text)?);
    for line in above.take(MAX_LINES_TO_DEFINITION).filter(has_text) {
        if depth == 0 {
            return None;
        }
        let code = line.trim_ascii();
        // These end a signature that starts above them, or ignore the indentation around them.
        let says_nothing = matches!(code[0], b'{' | b')' | b'#' | b'/') || code == b"where";
        if indentation(line) >= depth || says_nothing {
            continue;
        }
        depth = indentation(line);
        let code = str::from_utf8(code).ok()?;
        if let Some(found) = definitions::on_line(code, true)
            && found.kind != Kind::Value
        {
            let end = found.name.as_ptr().addr() - code.as_ptr().addr() + found.name.len();
            return Some(
                &code[code.ceil_char_boundary(end.saturating_sub(MAX_HEADING_BYTES))..end],
            );
        }
    }
    None
}

fn span(lines: Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunk_is_headed_by_the_definition_around_it() {
        let cases = [
            ("class A:\n  def f(self, key='k'):\n    if a:\n      OLD\n", " def f"),
            ("class A:\n  def f(self):\n    pass\n\n  OLD\n", " class A"),
            ("def f():\n  pass\nOLD\n", ""),
            ("impl A {\n  pub fn f(\n    a: u8,\n  ) -> u8 {\n    OLD\n", " pub fn f"),
            ("static int f(void)\n{\n#if A\n\tOLD\n", " static int f"),
            ("func (c *Context) Next() {\n\tOLD\n", " func (c *Context) Next"),
            ("const f = (a) => {\n  OLD\n", " const f"),
            ("TOKENS = [\n  OLD\n", ""),
        ];
        let far = format!("def far():\n{}  OLD\n", "  pass\n".repeat(2 * MARGIN));
        for (old, expected) in cases.into_iter().chain([(&*far, " def far")]) {
            let new = old.replace("OLD", "NEW");
            let hunks = ChangedPart::of(old.as_bytes(), new.as_bytes()).hunks_with_headings();
            let header = str::from_utf8(&hunks).unwrap().lines().next().unwrap().to_owned();
            assert_eq!(header.rsplit_once("@@").unwrap().1, expected, "{old}");
        }
    }
}
