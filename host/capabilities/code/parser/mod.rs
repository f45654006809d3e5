//! Runs tree-sitter in WebAssembly, with one module for each grammar.
//!
//! A module can reach nothing outside its own memory, and has caps on that and on its time. A text
//! that crashes it or passes a cap costs only that text.

mod grammars;
mod instance;
mod tree;

use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use anyhow::Context;
use foldhash::HashMap;
use wasmtime::{Engine, InstancePre, Linker, Module};

pub use self::grammars::Grammar;
use self::instance::{Caps, Instance};
pub use self::tree::{Node, Origin, Tree};
use crate::base::home::Home;
use crate::base::system_limits;
use crate::base::threads::{Unpoisoned, cores, in_parallel};
use crate::base::wasm::{Ticker, code_cache};

/// Only generated code is larger.
const MAX_BYTES: usize = 2 << 20;

/// Larger texts take turns, since each may have that much more memory.
const LARGE_BYTES: usize = 256 << 10;
const USUAL_MEMORY_MIB: usize = 64;
const LARGE_MEMORY_MIB: usize = 384;

const MAX_SECONDS: u64 = 10;

/// Each completes the sentence "The file was not parsed, because …".
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    #[error("it is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("that took more than {MAX_SECONDS} s")]
    TooSlow,
    #[error("that took more than {0} MiB of memory")]
    OutOfMemory(usize),
    #[error("it crashed the parser")]
    Crashed,
    #[error("the parser did not start: {0}")]
    NotStarted(String),
}

pub struct Parsers {
    home: Home,
    engine: OnceLock<Result<(Engine, Ticker), String>>,
    modules: Mutex<HashMap<&'static str, InstancePre<Caps>>>,
    pool: Mutex<Pool>,
    has_room: Condvar,
    large_turn: Mutex<()>,
}

#[derive(Default)]
struct Pool {
    running: usize,
    /// The last was used last.
    idle: Vec<(&'static str, Instance)>,
}

impl Parsers {
    pub fn new(home: Home) -> Self {
        Self {
            home,
            engine: OnceLock::new(),
            modules: Mutex::default(),
            pool: Mutex::default(),
            has_room: Condvar::new(),
            large_turn: Mutex::default(),
        }
    }

    pub fn parse<'a>(&self, grammar: &Grammar, text: &'a str) -> Result<Tree<'a>, Failure> {
        if text.len() > MAX_BYTES {
            return Err(Failure::TooLarge);
        }
        let (engine, ticker) = self
            .engine
            .get_or_init(|| start_engine().map_err(|error| format!("{error:#}")))
            .as_ref()
            .map_err(|cause| Failure::NotStarted(cause.clone()))?;
        let module = self.module(engine, grammar);
        let module = module.map_err(|error| Failure::NotStarted(format!("{error:#}")))?;

        let is_large = text.len() > LARGE_BYTES;
        let _turn = is_large.then(|| self.large_turn.locked());
        let memory_mib = if is_large { LARGE_MEMORY_MIB } else { USUAL_MEMORY_MIB };
        let _ticking = ticker.run();
        let idle = self.wait_for_room(grammar);
        let outcome = idle.map_or_else(|| Instance::new(&module), Ok).and_then(|mut instance| {
            let tree = instance.parse(text, memory_mib)?;
            Ok((tree, instance))
        });

        let mut pool = self.pool.locked();
        pool.running -= 1;
        self.has_room.notify_one();
        let (tree, instance) = outcome?;
        if instance.is_worth_keeping() {
            if pool.idle.len() == 3 * cores() {
                pool.idle.remove(0);
            }
            pool.idle.push((grammar.name, instance));
        }
        Ok(tree)
    }

    /// No more parsers run at once than there are cores, which bounds their memory together.
    fn wait_for_room(&self, grammar: &Grammar) -> Option<Instance> {
        let waited = self.has_room.wait_while(self.pool.locked(), |pool| pool.running == cores());
        let mut pool = waited.unwrap_or_else(PoisonError::into_inner);
        pool.running += 1;
        let index = pool.idle.iter().rposition(|(name, _)| *name == grammar.name)?;
        Some(pool.idle.remove(index).1)
    }

    fn module(&self, engine: &Engine, grammar: &Grammar) -> anyhow::Result<InstancePre<Caps>> {
        let mut modules = self.modules.locked();
        if let Some(module) = modules.get(grammar.name) {
            return Ok(module.clone());
        }
        let compile = || {
            let wasm = grammar.wasm()?;
            Ok(in_parallel(|| Module::from_binary(engine, &wasm))??)
        };
        // While one of rayon's threads waits for another pool, it takes up other work, which could
        // need this lock. So the waiting is done by a plain thread.
        let module = std::thread::scope(|scope| {
            let load = || code_cache::load(engine, &self.home, &grammar.code_name(), compile);
            let thread = std::thread::Builder::new().spawn_scoped(scope, load)?;
            thread.join().ok().context("the compiler failed")?
        })?;
        // The C library imports a few functions of WASI, to print a message before it aborts.
        let mut linker = Linker::new(engine);
        linker.define_unknown_imports_as_traps(&module)?;
        let module = linker.instantiate_pre(&module)?;
        modules.insert(grammar.name, module.clone());
        Ok(module)
    }
}

fn start_engine() -> anyhow::Result<(Engine, Ticker)> {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
    // Mapping the grammar's tables would mean writing them to a file first.
    config.memory_init_cow(false);
    if system_limits::address_space().is_some() {
        config.memory_reservation(0).memory_reservation_for_growth(0).memory_guard_size(64 << 10);
    }
    let engine = Engine::new(&config)?;
    let ticker = Ticker::start(&engine)?;
    Ok((engine, ticker))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A grammar whose `parse` runs that code, and then returns the tree at address 1024.
    fn faulty(name: &'static str, code: &str, tree: &[u32]) -> Grammar {
        let data: String =
            tree.iter().flat_map(|word| word.to_le_bytes()).map(|b| format!("\\{b:02x}")).collect();
        let wasm = wat::parse_str(format!(
            r#"(module
                (import "wasi_snapshot_preview1" "fd_write" (func $write))
                (memory (export "memory") 1)
                (data (i32.const 1024) "{data}")
                (func (export "kind_count") (export "field_count") (result i32) i32.const 1)
                (func (export "kind_name") (export "field_name") (export "start")
                    (param i32) (result i32) i32.const 0)
                (func $recurse call $recurse)
                (func (export "parse") (param i32 i32) (result i32) {code} i32.const 1024))"#
        ));
        Grammar::uncompressed(name, &wasm.unwrap())
    }

    #[test]
    fn a_faulty_grammar_costs_only_its_text() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_owned();
        let parsers = Parsers::new(Home { config: path.clone(), state: path.clone(), cache: path });
        let one_node = [1, 0, 0, 4, 1];
        let grow =
            "(loop (br_if 0 (i32.ne (memory.grow (i32.const 16)) (i32.const -1)))) unreachable";
        let cases: [(_, _, &[u32], _); 9] = [
            ("traps", "unreachable", &one_node, Failure::Crashed),
            ("recurses", "call $recurse", &one_node, Failure::Crashed),
            ("prints", "call $write", &one_node, Failure::Crashed),
            ("grows", grow, &one_node, Failure::OutOfMemory(USUAL_MEMORY_MIB)),
            ("spins", "(loop br 0)", &one_node, Failure::TooSlow),
            ("has no root", "", &[0], Failure::Crashed),
            ("overcounts", "", &[u32::MAX], Failure::Crashed),
            ("passes the text", "", &[1, 0, 0, 5, 1], Failure::Crashed),
            ("has a cycle", "", &[2, 0, 0, 4, 2, 0, 0, 4, 0], Failure::Crashed),
        ];
        let sound = faulty("sound", "", &one_node);
        for (name, code, tree, expected) in cases {
            assert_eq!(parsers.parse(&faulty(name, code, tree), "text").err(), Some(expected));
            assert_eq!(parsers.parse(&sound, "text").unwrap().root().text(), "text");
        }
    }
}
