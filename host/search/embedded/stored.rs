//! The index on disk: a tantivy document for each chunk, and a record of each file on its first.
//!
//! A file's documents are added and deleted together, so any commit describes whole files.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tantivy::directory::MmapDirectory;
use tantivy::indexer::{IndexWriterOptions, UserOperation};
use tantivy::schema::{
    Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{Index, IndexWriter, TantivyDocument, Term, doc};

use super::model::Model;
use super::{chunks, words};
use crate::search::sources::Source;

/// Rises with any change to the schema, the record, the chunks or the terms.
pub const FORMAT: u32 = 1;

const TOKENIZER: &str = "spaced";
const WRITER_BYTES: usize = 24 << 20;

/// The terms of the chunk.
pub const WORDS: Field = Field::from_field_id(0);
/// The terms of the names that it defines.
pub const NAMES: Field = Field::from_field_id(1);
/// Those names as they are written, each repeated by its kind's strength.
pub const DEFINED: Field = Field::from_field_id(2);
pub const FILE_NAME: Field = Field::from_field_id(3);
pub const FOLDERS: Field = Field::from_field_id(4);
const PATH: Field = Field::from_field_id(5);
pub const RECORD: Field = Field::from_field_id(6);

#[derive(Serialize, Deserialize)]
pub struct Record<'a> {
    pub path: &'a str,
    pub stamp: Option<u64>,
    pub hash: u64,
    /// Why the file has no chunks. It is kept so that it is not read at every start.
    pub unfit: Option<&'a str>,
    /// Each chunk's lines and its number of terms.
    pub chunks: Vec<((u32, u32), u32)>,
    /// One for each chunk, end to end.
    pub vectors: &'a [u8],
}

pub fn open(folder: &Path) -> Result<Index> {
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_fieldnorms(false)
        .set_index_option(IndexRecordOption::WithFreqs);
    for name in ["words", "names", "defined", "file_name", "folders"] {
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing.clone()));
    }
    schema.add_text_field("path", STRING);
    schema.add_bytes_field("record", STORED);
    let index = Index::open_or_create(MmapDirectory::open(folder)?, schema.build())?;
    ensure!(index.validate_checksum()?.is_empty(), "a checksum does not match");
    index.tokenizers().register(TOKENIZER, words::Spaced::default());
    Ok(index)
}

pub struct Writer<'a> {
    writer: IndexWriter,
    model: Option<&'a Model>,
}

impl<'a> Writer<'a> {
    pub fn new(index: &Index, model: Option<&'a Model>) -> Result<Self> {
        let options = IndexWriterOptions::builder()
            .memory_budget_per_thread(WRITER_BYTES)
            .num_worker_threads(crate::threads::cores().div_ceil(2))
            .num_merge_threads(1);
        Ok(Self { writer: index.writer_with_options(options.build())?, model })
    }

    pub fn remove(&self, path: &str) {
        self.writer.delete_term(Term::from_field_text(PATH, path));
    }

    pub fn add(&self, path: &str, stamp: Option<u64>, source: &Source) -> Result<()> {
        let chunks = source.text.as_deref().map_or(Vec::new(), chunks::of);
        let (mut documents, mut spans, mut vectors) = (Vec::new(), Vec::new(), Vec::new());
        let name = words::terms(file_stem(path));
        for chunk in &chunks {
            let terms = words::terms(chunk.text);
            let (mut names, mut defined) = (String::new(), String::new());
            for definition in &chunk.definitions {
                names += &words::terms(definition.name);
                defined += &format!("{} ", definition.name).repeat(definition.kind as usize);
            }
            spans.push((chunk.lines, memchr::memchr_iter(b' ', terms.as_bytes()).count() as u32));
            if let Some(model) = self.model {
                vectors.extend(model.embed(chunk.text).into_iter().map(i8::cast_unsigned));
            }
            documents.push(doc!(PATH => path, WORDS => terms, NAMES => names, DEFINED => defined));
        }
        let unfit = source.text.as_ref().err().map(String::as_str);
        let record =
            Record { path, stamp, hash: source.hash, unfit, chunks: spans, vectors: &vectors };
        match documents.first_mut() {
            Some(first) => {
                first.add_text(FILE_NAME, name);
                first.add_text(FOLDERS, words::terms(path.rsplit_once('/').unwrap_or_default().0));
            }
            None => documents.push(doc!(PATH => path)),
        }
        documents[0].add_bytes(RECORD, &postcard::to_stdvec(&record)?);
        // One operation goes to one segment, in order.
        self.writer.run(documents.into_iter().map(UserOperation::<TantivyDocument>::Add))?;
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        Ok(self.writer.commit().map(drop)?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.writer.wait_merging_threads()?)
    }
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
