//! Keeps the highest scores of a stream, at the cost of one comparison for most of them.

pub struct Best {
    most: usize,
    floor: f32,
    kept: Vec<(f32, usize)>,
}

impl Best {
    /// `most` is at least 1. Scores of zero or less are never kept.
    pub fn new(most: usize) -> Self {
        Self { most, floor: 0.0, kept: Vec::with_capacity(2 * most) }
    }

    /// `is_wanted` is asked only if the score is high enough.
    #[inline]
    pub fn offer_if(&mut self, score: f32, item: usize, is_wanted: impl FnOnce() -> bool) {
        if score > self.floor && is_wanted() {
            self.kept.push((score, item));
            if self.kept.len() == 2 * self.most {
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
        if self.kept.len() > self.most {
            self.floor =
                self.kept.select_nth_unstable_by(self.most, |a, b| b.0.total_cmp(&a.0)).1.0;
            self.kept.truncate(self.most);
        }
    }
}
