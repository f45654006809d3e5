//! The lines of a unified diff, with their numbers.

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Added,
    Removed,
    Context,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub sign: Sign,
    /// In the new file. A removed line has the number of the line that now follows it.
    pub number: u32,
    /// In the old file.
    pub old_number: u32,
    /// Without the sign and the line break.
    pub text: &'a str,
    pub starts_hunk: bool,
}

pub fn parse(hunks: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut old_number = 0;
    let mut number = 0;
    let mut starts_hunk = false;
    hunks.lines().filter_map(move |line| {
        let sign = match line.as_bytes().first() {
            Some(b'+') => Sign::Added,
            Some(b'-') => Sign::Removed,
            Some(b' ') => Sign::Context,
            Some(b'@') => {
                let start = |range: &str| range.get(1..)?.split(',').next()?.parse().ok();
                let mut starts = line.split(' ').skip(1).map(start);
                (old_number, number) = (starts.next()??, starts.next()??);
                starts_hunk = true;
                return None;
            }
            _ => return None,
        };
        let line = Line { sign, number, old_number, text: &line[1..], starts_hunk };
        if sign != Sign::Added {
            old_number += 1;
        }
        if sign != Sign::Removed {
            number += 1;
        }
        starts_hunk = false;
        Some(line)
    })
}

/// Lines for a model to read. They carry no numbers: findings are located by their quote, and a
/// text that has only moved stays the same for the cache.
pub fn render(lines: &[Line]) -> String {
    let mut text = String::new();
    for line in lines {
        let gap = if line.starts_hunk && !text.is_empty() { "@@\n" } else { "" };
        let sign = match line.sign {
            Sign::Added => "+",
            Sign::Removed => "-",
            Sign::Context => " ",
        };
        text.extend([gap, sign, line.text, "\n"]);
    }
    text
}

/// Runs of lines that each render to at most `max_bytes` bytes. A longer line is cut into several.
pub fn split<'a>(
    lines: impl IntoIterator<Item = Line<'a>>,
    max_bytes: usize,
) -> Vec<Vec<Line<'a>>> {
    const MARKUP: usize = "@@\n+\n".len();
    let longest = max_bytes.saturating_sub(MARKUP).max(4);
    let mut runs: Vec<Vec<Line>> = Vec::new();
    let mut room = 0;
    for line in lines {
        let mut rest = Some(line.text);
        while let Some(whole) = rest {
            let (text, after) = whole.split_at(whole.floor_char_boundary(longest));
            let size = text.len() + if line.starts_hunk { MARKUP } else { 2 };
            if size > room {
                runs.push(Vec::new());
                room = max_bytes;
            }
            room = room.saturating_sub(size);
            runs.last_mut().expect("the first line starts a run").push(Line { text, ..line });
            rest = Some(after).filter(|after| !after.is_empty());
        }
    }
    runs
}
