//! The index on disk: a tantivy document for each chunk, and a record of each file on its first.
//!
//! A file's documents are added and deleted together, so any commit describes whole files.
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tantivy::indexer::{IndexWriterOptions, UserOperation};
use tantivy::schema::{
    Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{Index, IndexWriter, TantivyDocument, Term, doc};

use super::directory::UnmappedDirectory;
use super::model::Model;
use super::terms::{ChunkTerms, FileTerms, file_stem};
use super::words;
use crate::capabilities::search::source::Source;

/// Rises with any change to the schema, the record, the chunks or the terms.
pub const FORMAT: u32 = 2;

const TOKENIZER: &str = "spaced";
const WRITER_BYTES: usize = 24 << 20;

// In the schema's order. The first four are those of `ChunkTerms`.
pub const WORDS: Field = Field::from_field_id(0);
pub const NOTES: Field = Field::from_field_id(1);
pub const NAMES: Field = Field::from_field_id(2);
pub const DEFINED: Field = Field::from_field_id(3);
pub const FILE_NAME: Field = Field::from_field_id(4);
pub const FOLDERS: Field = Field::from_field_id(5);
const PATH: Field = Field::from_field_id(6);
pub const RECORD: Field = Field::from_field_id(7);

#[derive(Serialize, Deserialize)]
pub struct Record<'a> {
    pub path: &'a str,
    pub stamp: Option<u64>,
    pub hash: u64,
    /// Why the file has no chunks. It is kept so that it is not read at every start.
    pub unfit: Option<&'a str>,
    /// Each chunk's lines and its number of terms.
    pub chunks: Vec<((u32, u32), u32)>,
    /// As in `FileTerms`.
    pub vectors: &'a [u8],
    pub imports: Vec<u32>,
}

pub fn open(folder: &Path) -> Result<Index> {
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_fieldnorms(false)
        .set_index_option(IndexRecordOption::WithFreqs);
    for name in ["words", "notes", "names", "defined", "file_name", "folders"] {
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing.clone()));
    }
    schema.add_text_field("path", STRING);
    schema.add_bytes_field("record", STORED);
    let index = Index::open_or_create(UnmappedDirectory::open(folder)?, schema.build())?;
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
            .num_worker_threads(crate::base::threads::cores().div_ceil(2))
            .num_merge_threads(1);
        Ok(Self { writer: index.writer_with_options(options.build())?, model })
    }

    pub fn remove(&self, path: &str) {
        self.writer.delete_term(Term::from_field_text(PATH, path));
    }

    pub fn add(&self, path: &str, stamp: Option<u64>, source: &Source) -> Result<()> {
        let analyse = |text: &String| FileTerms::of(path, text, self.model);
        let FileTerms { chunks, vectors, imports } =
            source.text.as_ref().map(analyse).unwrap_or_default();
        let length = |words: &str| memchr::memchr_iter(b' ', words.as_bytes()).count() as u32;
        let unfit = source.text.as_ref().err().map(ToString::to_string);
        let record = Record {
            path,
            stamp,
            hash: source.hash,
            unfit: unfit.as_deref(),
            chunks: chunks.iter().map(|chunk| (chunk.lines, length(&chunk.words))).collect(),
            vectors: &vectors,
            imports: imports.into_iter().collect(),
        };
        let document = |ChunkTerms { words, notes, names, defined, .. }| doc!(PATH => path, WORDS => words, NOTES => notes, NAMES => names, DEFINED => defined);
        let mut documents: Vec<_> = chunks.into_iter().map(document).collect();
        match documents.first_mut() {
            Some(first) => {
                first.add_text(FILE_NAME, words::terms(file_stem(path)));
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
