//! Finds the tests of a file: by their names, by their imports, and by what they use of it.

use std::collections::BTreeMap;

use super::imports::offered_names;
use crate::base::file_kind::{Language, Role};
use crate::base::skip::Skip;
use crate::capabilities::code::graph::{Graph, Use};
use crate::capabilities::code::project::FileId;
use crate::capabilities::code::{Project, Result};

#[derive(Clone, Default)]
pub struct Test {
    pub path: String,
    /// Whether it is named after the file.
    pub is_named: bool,
    pub imports_it: bool,
    /// The file's top-level definitions that it surely uses, however it came by them.
    pub names_used: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Tests {
    /// Sorted by path.
    pub tests: Vec<Test>,
    pub skipped: Vec<Skip>,
}

impl Project {
    /// The file need not exist. It then has only the tests that are named after it.
    pub fn find_tests(&self, path: &str) -> Result<Tests> {
        self.answer(|| {
            Ok((*self.remember(format!("tests of {path}"), || self.tests_of(path))).clone())
        })
    }

    fn tests_of(&self, path: &str) -> Tests {
        let layout = self.layout();
        let is_test = |id: &FileId| layout.role_of(*id) == Role::Test && self.path_of(*id) != path;
        let family = |path| Language::of(path).and_then(|language| language.family);
        let mut tests = BTreeMap::<FileId, Test>::new();
        for id in layout.tests_named_after(path).iter().copied().filter(is_test) {
            if family(self.path_of(id)) == family(path) {
                tests.entry(id).or_default().is_named = true;
            }
        }
        let mut skipped = self.unlisted();
        if let Some(target) = self.id_of(path) {
            let dependents = self.dependents(target);
            for id in dependents.files.iter().copied().filter(is_test) {
                tests.entry(id).or_default().imports_it = true;
            }
            skipped.extend(dependents.skipped.iter().cloned());

            let (graph, target) = (Graph::new(self), self.file(target));
            for name in offered_names(target) {
                let ids: Vec<_> =
                    self.holding(name, target.family()).iter().copied().filter(is_test).collect();
                let means_it = |used| {
                    graph.meaning(used).sure.iter().any(|it| it.file == target && it.is_top_level())
                };
                for file in self.files(&ids).into_iter().take_while(|_| !self.is_cancelled()) {
                    if Use::named(file, name).any(means_it) {
                        tests.entry(file.id).or_default().names_used.push(name.into());
                    }
                    skipped.extend(file.skip());
                }
            }
        }
        let tests =
            tests.into_iter().map(|(id, test)| Test { path: self.path_of(id).into(), ..test });
        Tests { tests: tests.collect(), skipped }
    }
}
