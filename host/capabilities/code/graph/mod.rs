//! Follows a use of a name to its definitions.
//!
//! Nothing is worked out ahead. A [`Graph`] evaluates the expressions that one question touches, and
//! remembers their values until that question is answered. Whatever it cannot settle is
//! [`Value::Unknown`], which makes a use a possible one.

mod calls;
mod definition;
mod evaluate;
mod families;
mod generics;
mod inheritance;
mod library;
mod members;
mod modules;
mod overloads;
mod scopes;
mod value;

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

pub use self::definition::Definition;
use self::inheritance::Ancestry;
pub use self::scopes::Use;
pub use self::value::{Meaning, Value};
use super::facts::{ExprId, ScopeId};
use super::project::{File, FileId, Project};

/// How deeply one evaluation may rest on others.
const MAX_DEPTH: u32 = 300;

/// How much work one use may take. Types can be written so that they double with each step.
const STEPS_PER_USE: u32 = 50_000;

pub struct Graph<'p> {
    project: &'p Project,
    values: Memo<(FileId, ExprId), Value<'p>>,
    targets: Memo<(FileId, ExprId), Value<'p>>,
    aliases: Memo<Definition<'p>, Value<'p>>,
    variables: Memo<Definition<'p>, Value<'p>>,
    ancestries: Memo<Definition<'p>, Rc<Ancestry<'p>>>,
    /// For each name that is being looked for through wildcards, the scopes that have been tried.
    searches: RefCell<HashMap<&'p str, HashSet<(FileId, ScopeId)>>>,
    /// All that the files of a family define under one name.
    namesakes: Memo<(u8, &'p str), Rc<[Definition<'p>]>>,
    depth: Cell<u32>,
    steps_left: Cell<u32>,
}

/// A value of None is being worked out.
struct Memo<Key, T>(RefCell<HashMap<Key, Option<T>>>);

impl<'p> Graph<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self {
            project,
            values: Memo::new(),
            targets: Memo::new(),
            aliases: Memo::new(),
            variables: Memo::new(),
            ancestries: Memo::new(),
            searches: RefCell::default(),
            namesakes: Memo::new(),
            depth: Cell::new(0),
            steps_left: Cell::new(STEPS_PER_USE),
        }
    }

    /// The definitions that a use leads to, past any imports and exports.
    pub fn meaning(&self, used: Use<'p>) -> Meaning<'p> {
        self.start();
        Meaning::of(&self.target(used))
    }

    /// The definitions that an import or an export is another name for.
    pub fn meaning_of_alias(&self, alias: Definition<'p>) -> Meaning<'p> {
        self.start();
        Meaning::of(&self.follow_alias(alias))
    }

    /// What an expression names, or else its value.
    pub fn target_in(&self, file: File<'p>, expr: ExprId) -> Value<'p> {
        self.start();
        Use::at(file, expr).map_or_else(|| self.evaluate(file, expr), |used| self.target(used))
    }

    /// Every definition of that name in the files that `file` could use.
    pub fn namesakes(&self, file: File<'p>, name: &'p str) -> Rc<[Definition<'p>]> {
        let find = || {
            let files = self.project.files(&self.project.holding(name, file.family()));
            files.into_iter().flat_map(|file| Definition::named(file, name)).collect()
        };
        self.namesakes.get((file.dialect.unwrap_or(u8::MAX), name), find).unwrap_or_default()
    }

    fn start(&self) {
        self.steps_left.set(STEPS_PER_USE);
    }

    /// Runs one step of an evaluation, unless that has become too deep or too long.
    fn step<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() == MAX_DEPTH {
            return None;
        }
        self.steps_left.set(self.steps_left.get().checked_sub(1)?);
        self.depth.update(|depth| depth + 1);
        let outcome = work();
        self.depth.update(|depth| depth - 1);
        Some(outcome)
    }

    /// As [`Self::step`], for a value.
    fn bounded(&self, work: impl FnOnce() -> Value<'p>) -> Value<'p> {
        self.step(work).unwrap_or(Value::Unknown)
    }
}

impl<Key: Eq + Hash + Copy, T: Clone> Memo<Key, T> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    /// None if the outcome depends on itself.
    fn get(&self, key: Key, work: impl FnOnce() -> T) -> Option<T> {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key, None);
        let outcome = Some(work());
        self.0.borrow_mut().insert(key, outcome.clone());
        outcome
    }
}
