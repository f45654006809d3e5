//! The values of a Kubernetes `Secret`, which are credentials whatever their names.

use std::ops::Range;

use super::assignments::quoted;
use super::range_in;
use super::values::is_stand_in;

#[derive(Clone, Copy, Default)]
pub enum ManifestTracker {
    #[default]
    Outside,
    InSecret,
    InData,
}

impl ManifestTracker {
    /// The part of the line that is such a value.
    pub fn find(&mut self, line: &str) -> Option<Range<usize>> {
        let is_top_level = line.starts_with(|c: char| !c.is_whitespace() && c != '#');
        *self = match (*self, line.trim_end()) {
            (_, "kind: Secret") => Self::InSecret,
            (Self::Outside, _) | (_, "---") => Self::Outside,
            (_, "data:" | "stringData:") => Self::InData,
            _ if is_top_level => Self::InSecret,
            (state, _) => state,
        };
        if !matches!(self, Self::InData) {
            return None;
        }
        let value = line.split_once(": ")?.1.trim();
        let value = quoted(value).unwrap_or(value);
        (!is_stand_in(value)).then(|| range_in(line, value))
    }
}
