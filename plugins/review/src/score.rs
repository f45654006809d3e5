//! From findings to a score out of 100.

use serde::Serialize;

use crate::finding::{Severity, reports_nothing};

/// Beyond these, more findings of a level say nothing new.
const CAPS: [u32; 5] = [10, 10, 10, 15, 20];
const PENALTIES: [u32; 5] = [20, 10, 5, 2, 0];
const BADGES: [&str; 5] = ["🔴", "🟠", "🟡", "🟢", "ℹ"];

#[derive(Serialize)]
pub struct Score {
    pub score: u32,
    pub correctness: u32,
    pub security: u32,
    pub maintainability: u32,
    pub performance: u32,
    /// By severity, the worst first.
    #[serde(skip)]
    pub counts: [u32; 5],
}

impl Score {
    pub fn of(severities: impl Iterator<Item = Severity>) -> Self {
        let mut counts = [0; 5];
        for level in severities.map(|severity| severity as usize) {
            counts[level] = CAPS[level].min(counts[level] + 1);
        }
        let penalty: u32 =
            counts.iter().zip(PENALTIES).map(|(count, penalty)| count * penalty).sum();
        // Findings have no category, so each sub-score is only a fixed share of the one penalty.
        let less = |percent: u32| 100u32.saturating_sub((penalty * percent + 50) / 100);
        Self {
            score: less(100),
            correctness: less(35),
            security: less(30),
            maintainability: less(20),
            performance: less(15),
            counts,
        }
    }

    /// Counts the lines of a review in prose that mark a severity.
    pub fn of_text(review: &str) -> Self {
        Self::of(review.lines().filter(|line| !reports_nothing(line)).filter_map(|line| {
            let level = Severity::stated_in(line).or_else(|| Severity::named_in(line))?;
            let is_marked = line.contains("**")
                || line.contains(BADGES[level as usize])
                || line.to_lowercase().contains("severity");
            is_marked.then_some(level)
        }))
    }
}
