//! What has been worked out from each file of a view, kept for as long as the file stays the same.

use std::sync::Arc;

use super::View;

pub struct PerFile<T> {
    view: Option<Arc<View>>,
    values: Arc<[Arc<T>]>,
}

impl<T> Default for PerFile<T> {
    fn default() -> Self {
        Self { view: None, values: Arc::default() }
    }
}

impl<T: Default> PerFile<T> {
    /// A value for each file of `view`. That of a new or changed file starts afresh.
    pub fn follow(&mut self, view: &Arc<View>) -> Arc<[Arc<T>]> {
        if !self.view.as_ref().is_some_and(|old| Arc::ptr_eq(old, view)) {
            let value = |index| self.unchanged(view, index).unwrap_or_default();
            self.values = (0..view.files.len()).map(value).collect();
            self.view = Some(view.clone());
        }
        self.values.clone()
    }

    fn unchanged(&self, new: &View, index: usize) -> Option<Arc<T>> {
        let old = self.view.as_ref()?;
        let old_index = if Arc::ptr_eq(&old.names, &new.names) {
            index
        } else {
            old.names.index_of(&new.names.paths[index])?
        };
        let is_same = old.files[old_index].version == new.files[index].version;
        is_same.then(|| self.values[old_index].clone())
    }
}
