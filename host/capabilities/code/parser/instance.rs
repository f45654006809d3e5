//! One running parser, and its caps. grammars/flatten.c is the other side of these calls.

use std::ffi::CStr;
use std::sync::Arc;
use std::time::Duration;

use cpu_time::ThreadTime;
use wasmtime::{InstancePre, Memory, ResourceLimiter, Store, TypedFunc, UpdateDeadline};

use super::tree::{NODE_BYTES, Tree, Vocabulary};
use super::{Failure, MAX_SECONDS, USUAL_MEMORY_MIB};

/// Wasm memory never shrinks, so an instance that has grown past this is dropped.
const KEPT_BYTES: usize = 24 << 20;

pub struct Instance {
    store: Store<Caps>,
    memory: Memory,
    start: TypedFunc<u32, u32>,
    parse: TypedFunc<(u32, u32), u32>,
    vocabulary: Arc<Vocabulary>,
}

pub struct Caps {
    memory_mib: usize,
    /// The thread's CPU time when the first tick of the epoch interrupted this text.
    since: Option<Duration>,
    passed: Option<Failure>,
}

impl Instance {
    pub fn new(module: &InstancePre<Caps>) -> Result<Self, Failure> {
        Self::instantiate(module).map_err(|error| Failure::NotStarted(format!("{error:#}")))
    }

    fn instantiate(module: &InstancePre<Caps>) -> wasmtime::Result<Self> {
        let mut store = Store::new(module.module().engine(), Caps::new(USUAL_MEMORY_MIB));
        store.limiter(|caps| caps);
        store.epoch_deadline_callback(|mut store| store.data_mut().check_time());
        let instance = module.instantiate(&mut store)?;
        let memory = instance.get_memory(&mut store, "memory");
        let memory = memory.ok_or_else(|| wasmtime::format_err!("it exports no memory"))?;
        let mut names = |count: &str, name: &str| -> wasmtime::Result<Vec<Box<str>>> {
            let count = instance.get_typed_func::<(), u32>(&mut store, count)?;
            let name = instance.get_typed_func::<u32, u32>(&mut store, name)?;
            let ids = 0..count.call(&mut store, ())?;
            ids.map(|id| {
                let address = name.call(&mut store, id)? as usize;
                let bytes = memory.data(&store).get(address..).unwrap_or_default();
                Ok(CStr::from_bytes_until_nul(bytes)?.to_string_lossy().into())
            })
            .collect()
        };
        let kinds = names("kind_count", "kind_name")?;
        let fields = names("field_count", "field_name")?;
        Ok(Self {
            start: instance.get_typed_func(&mut store, "start")?,
            parse: instance.get_typed_func(&mut store, "parse")?,
            vocabulary: Arc::new(Vocabulary { kinds, fields }),
            store,
            memory,
        })
    }

    pub fn parse<'a>(&mut self, text: &'a str, memory_mib: usize) -> Result<Tree<'a>, Failure> {
        *self.store.data_mut() = Caps::new(memory_mib);
        self.store.set_epoch_deadline(1);
        let tree = self.run(text).ok().and_then(|address| self.read_tree(address, text));
        tree.ok_or_else(|| self.store.data_mut().passed.take().unwrap_or(Failure::Crashed))
    }

    pub fn is_worth_keeping(&self) -> bool {
        self.memory.data_size(&self.store) <= KEPT_BYTES
    }

    /// Returns the address of the tree.
    fn run(&mut self, text: &str) -> wasmtime::Result<usize> {
        let length = text.len() as u32;
        let address = self.start.call(&mut self.store, length)?;
        self.memory.write(&mut self.store, address as usize, text.as_bytes())?;
        Ok(self.parse.call(&mut self.store, (address, length))? as usize)
    }

    fn read_tree<'a>(&self, address: usize, text: &'a str) -> Option<Tree<'a>> {
        let (count, nodes) = self.memory.data(&self.store).get(address..)?.split_first_chunk()?;
        let nodes = nodes.get(..(u32::from_le_bytes(*count) as usize).checked_mul(NODE_BYTES)?)?;
        Tree::decode(nodes, text, self.vocabulary.clone())
    }
}

impl Caps {
    fn new(memory_mib: usize) -> Self {
        Self { memory_mib, since: None, passed: None }
    }

    fn check_time(&mut self) -> wasmtime::Result<UpdateDeadline> {
        let now = ThreadTime::now().as_duration();
        if (now - *self.since.get_or_insert(now)).as_secs() < MAX_SECONDS {
            return Ok(UpdateDeadline::Continue(1));
        }
        self.passed = Some(Failure::TooSlow);
        Ok(UpdateDeadline::Interrupt)
    }
}

impl ResourceLimiter for Caps {
    fn memory_growing(
        &mut self,
        _: usize,
        bytes: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if bytes > self.memory_mib << 20 {
            self.passed = Some(Failure::OutOfMemory(self.memory_mib));
        }
        Ok(self.passed.is_none())
    }

    /// A module's one table has a fixed size.
    fn table_growing(&mut self, now: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(now == 0)
    }
}
