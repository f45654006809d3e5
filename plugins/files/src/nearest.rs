//! Finds the lines that an edit probably meant, when its text is not in the file.

use std::collections::HashSet;
use std::ops::Range;

/// The indexes of as many lines as `wanted` has, that share the most words with it. None unless
/// they share at least half of its letters.
pub fn lines_like(lines: &[&str], wanted: &str) -> Option<Range<usize>> {
    let known: HashSet<_> = words(wanted).collect();
    let letters = |line: &str, is_known: bool| -> isize {
        words(line)
            .filter(|word| known.contains(word) == is_known)
            .map(|word| word.len() as isize)
            .sum()
    };
    let length = wanted.trim().lines().count().min(lines.len());
    let total = letters(wanted, true);
    if total == 0 || length == 0 {
        return None;
    }
    // Running sums give any stretch's figures at once.
    let mut sums = vec![(0, 0)];
    for line in lines {
        let (shared, other) = sums[sums.len() - 1];
        sums.push((shared + letters(line, true), other + letters(line, false)));
    }
    let shared = |start: usize| sums[start + length].0 - sums[start].0;
    let distance = |start: &usize| {
        2 * (total - shared(*start)).abs() + sums[start + length].1 - sums[*start].1
    };
    let candidates = (0..=lines.len() - length).filter(|&start| 2 * shared(start) >= total);
    candidates.min_by_key(distance).map(|start| start..start + length)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_lines_are_found_or_none() {
        let lines = [
            "def total(items):",
            "\treturn sum(item.price for item in items)",
            "",
            "def count(items):",
            "\treturn len(items)",
        ];
        let cases = [
            ("def count(items):\n    return len(items)\n", Some(3..5)),
            ("return sum(item.cost for item in items)", Some(1..2)),
            ("def total(things):", Some(0..1)),
            ("import something.else", None),
            ("()", None),
        ];
        for (wanted, expected) in cases {
            assert_eq!(lines_like(&lines, wanted), expected, "{wanted}");
        }
    }
}
