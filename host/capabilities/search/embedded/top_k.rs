//! Keeps the highest scores of a stream, at the cost of one comparison for most of them.

pub struct TopK {
    limit: usize,
    floor: f32,
    kept: Vec<(f32, usize)>,
}

impl TopK {
    /// `most` is at least 1. Scores of zero or less are never kept.
    pub fn new(limit: usize) -> Self {
        Self { limit, floor: 0.0, kept: Vec::with_capacity(2 * limit) }
    }

    /// `is_wanted` is asked only if the score is high enough.
    #[inline]
    pub fn offer_if(&mut self, score: f32, item: usize, is_wanted: impl FnOnce() -> bool) {
        if score > self.floor && is_wanted() {
            self.kept.push((score, item));
            if self.kept.len() == 2 * self.limit {
                self.trim();
            }
        }
    }

    /// Only a higher score can still be kept.
    pub fn floor(&self) -> f32 {
        self.floor
    }

    pub fn into_vec(mut self) -> Vec<usize> {
        self.trim();
        self.kept.into_iter().map(|(_, item)| item).collect()
    }

    fn trim(&mut self) {
        if self.kept.len() > self.limit {
            self.floor =
                self.kept.select_nth_unstable_by(self.limit, |a, b| b.0.total_cmp(&a.0)).1.0;
            self.kept.truncate(self.limit);
        }
    }
}
