//! All that the index keeps of one file's text.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64;

use super::chunks::{self, Chunk};
use super::model::Model;
use super::words;

const IMPORT_STARTS: [&str; 8] =
    ["import ", "from ", "} from ", "use ", "pub use ", "using ", "#include", "require"];

#[derive(Default)]
pub struct FileTerms {
    pub chunks: Vec<ChunkTerms>,
    /// One for the file's name and definitions, then one for each chunk. Empty without a model.
    pub vectors: Vec<u8>,
    /// The [`name_key`] of each word on its import lines.
    pub imports: BTreeSet<u32>,
}

/// As [`words::terms`] writes them.
pub struct ChunkTerms {
    pub lines: (u32, u32),
    pub words: String,
    pub notes: String,
    pub names: String,
    /// The defined names as they are written, each repeated by its kind's strength.
    pub defined: String,
}

impl FileTerms {
    pub fn of(path: &str, text: &str, model: Option<&Model>) -> Self {
        let chunks: Vec<_> = chunks::of(text).iter().map(ChunkTerms::of).collect();
        let mut vectors = Vec::new();
        if !chunks.is_empty()
            && let Some(model) = model
        {
            let name = words::terms(file_stem(path));
            let title: String = chunks.iter().map(|chunk| &*chunk.names).collect();
            for terms in [&title].into_iter().chain(chunks.iter().map(|chunk| &chunk.words)) {
                let embedded_text = words::distinct_parts([&**terms, &name].into_iter());
                vectors.extend(model.embed(&embedded_text).into_iter().map(i8::cast_unsigned));
            }
        }
        let is_import = |line: &&str| {
            IMPORT_STARTS.iter().any(|start| line.starts_with(start))
                || line.ends_with(");") && line.contains("require(")
        };
        let imports =
            text.lines().map(str::trim_ascii).filter(is_import).flat_map(words::identifiers);
        Self { chunks, vectors, imports: imports.map(name_key).collect() }
    }
}

impl ChunkTerms {
    fn of(chunk: &Chunk) -> Self {
        let mut names = String::new();
        let mut defined = String::new();
        for definition in &chunk.definitions {
            names += &words::terms(definition.name);
            defined += &format!("{} ", definition.name).repeat(definition.kind as usize);
        }
        let (words, notes) = (words::terms(chunk.text), words::terms(&chunk.notes.concat()));
        Self { lines: chunk.lines, words, notes, names, defined }
    }
}

pub fn name_key(name: &str) -> u32 {
    xxh3_64(words::fold(name).as_bytes()) as u32
}

/// What the file is called. One that only stands for its folder takes the folder's name.
pub fn file_stem(path: &str) -> &str {
    let mut names = path.rsplit('/');
    let name = names.next().unwrap_or(path);
    match name.rsplit_once('.').map_or(name, |(stem, _)| stem) {
        stem @ ("index" | "mod" | "__init__" | "init") => names.next().unwrap_or(stem),
        stem => stem,
    }
}
