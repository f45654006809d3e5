//! One commit of the index, laid out for ranking. It never changes, so queries share it freely.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use tantivy::index::SegmentId;
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::{Index, InvertedIndexReader, SegmentReader, TantivyDocument};

use super::digest::{file_stem, name_key};
use super::roles::{self, Role};
use super::stored::{self, Record};
use super::vectors::Vectors;
use super::words;

/// Each segment, and its last deletion.
type Commit = Vec<(SegmentId, Option<u64>)>;

#[derive(Default)]
pub struct Snapshot {
    pub commit: Commit,
    pub files: Vec<File>,
    /// By document, across the segments. None where it is deleted, or stands for an unfit file.
    pub chunks: Vec<Option<Chunk>>,
    /// By chunk.
    pub vectors: Vectors,
    /// By file: of its name and the names that it defines.
    pub titles: Vectors,
    pub chunk_count: u32,
    pub term_count: u64,
    segments: Vec<Segment>,
}

pub struct File {
    pub path: String,
    pub stamp: Option<u64>,
    pub hash: u64,
    pub unfit: Option<String>,
    pub chunks: Range<usize>,
    pub terms: u32,
    /// It stops growing at a few thousand lines.
    pub log_length: f32,
    pub role: Role,
    /// The length of its folded name.
    pub name_length: usize,
    /// From 0 to 1: how much of the repository imports something of its name.
    pub centrality: f32,
}

#[derive(Clone, Copy)]
pub struct Chunk {
    pub file: u32,
    pub lines: (u32, u32),
    pub terms: std::num::NonZeroU32,
}

struct Segment {
    first: usize,
    /// By field.
    postings: Vec<Arc<InvertedIndexReader>>,
}

impl Snapshot {
    pub fn commit_of(index: &Index) -> Result<Commit> {
        Ok(index
            .searchable_segment_metas()?
            .iter()
            .map(|meta| (meta.id(), meta.delete_opstamp()))
            .collect())
    }

    pub fn load(index: &Index, dimensions: usize) -> Result<Self> {
        let readers = index.searchable_segments()?;
        let documents = readers.iter().map(|segment| segment.meta().max_doc() as usize).sum();
        let mut snapshot = Self {
            commit: Self::commit_of(index)?,
            chunks: vec![None; documents],
            vectors: Vectors::new(dimensions, documents),
            titles: Vectors::new(dimensions, 0),
            ..Self::default()
        };
        let (mut first, mut importers) = (0, HashMap::new());
        for segment in &readers {
            let reader = SegmentReader::open(segment)?;
            let (store, mut document) = (reader.get_store_reader(1)?, 0);
            while document < reader.max_doc() {
                if reader.is_deleted(document) {
                    document += 1;
                    continue;
                }
                let fields: TantivyDocument = store.get(document)?;
                let bytes = fields.get_first(stored::RECORD).and_then(|value| value.as_bytes());
                let record: Record = postcard::from_bytes(bytes.context("a record is missing")?)?;
                snapshot.add(first + document as usize, &record);
                record.imports.iter().for_each(|&name| *importers.entry(name).or_default() += 1);
                document += record.chunks.len().max(1) as u32;
            }
            let fields = (0..=stored::FOLDERS.field_id()).map(Field::from_field_id);
            let postings = fields.map(|field| reader.inverted_index(field));
            snapshot
                .segments
                .push(Segment { first, postings: postings.collect::<Result<_, _>>()? });
            first += reader.max_doc() as usize;
        }
        snapshot.relate_files(&importers);
        Ok(snapshot)
    }

    fn relate_files(&mut self, importers: &HashMap<u32, u32>) {
        let names: Vec<_> = self.files.iter().map(|file| name_key(file_stem(&file.path))).collect();
        let mut namesakes = HashMap::<_, f32>::new();
        names.iter().for_each(|name| *namesakes.entry(name).or_default() += 1.0);
        let headers_declare = roles::headers_declare(self.files.iter().map(|file| &*file.path));
        let all = (self.files.len() as f32).ln_1p();
        for (file, name) in self.files.iter_mut().zip(&names) {
            let importers = importers.get(name).map_or(0.0, |&count| count as f32);
            file.centrality = (importers / namesakes[name]).ln_1p() / all;
            file.role = Role::of(&file.path, headers_declare);
        }
    }

    fn add(&mut self, first: usize, record: &Record) {
        let file = self.files.len() as u32;
        for (slot, &(lines, terms)) in self.chunks[first..].iter_mut().zip(&record.chunks) {
            let terms = std::num::NonZeroU32::MIN.saturating_add(terms);
            *slot = Some(Chunk { file, lines, terms });
        }
        let (title, vectors) =
            record.vectors.split_at(record.vectors.len() / (record.chunks.len() + 1));
        self.titles.set(file as usize, title);
        self.vectors.set(first, vectors);
        let terms = record.chunks.iter().map(|(_, terms)| terms).sum();
        self.chunk_count += record.chunks.len() as u32;
        self.term_count += u64::from(terms);
        self.files.push(File {
            path: record.path.into(),
            stamp: record.stamp,
            hash: record.hash,
            unfit: record.unfit.map(Into::into),
            chunks: first..first + record.chunks.len(),
            terms,
            log_length: (terms as f32).ln_1p().min(9.0),
            role: Role::Product,
            centrality: 0.0,
            name_length: words::identifiers(file_stem(record.path))
                .map(|word| words::fold(word).len())
                .sum(),
        });
    }

    /// Visits each chunk that has the term in that field, with its number and how often.
    /// Says whether the field has the term at all.
    pub fn for_each_use(
        &self,
        field: Field,
        term: &str,
        mut visit: impl FnMut(usize, &Chunk, f32),
    ) -> Result<bool> {
        let mut is_known = false;
        for segment in &self.segments {
            let postings = &segment.postings[field.field_id() as usize];
            let Some(info) = postings.terms().get(term)? else { continue };
            is_known = true;
            let mut block =
                postings.read_block_postings_from_terminfo(&info, IndexRecordOption::WithFreqs)?;
            while !block.docs().is_empty() {
                for (&document, &count) in block.docs().iter().zip(block.freqs()) {
                    let number = segment.first + document as usize;
                    if let Some(chunk) = &self.chunks[number] {
                        visit(number, chunk, count as f32);
                    }
                }
                block.advance();
            }
        }
        Ok(is_known)
    }

    pub fn frequency(&self, term: &str) -> Result<u32> {
        let in_segment = |segment: &Segment| {
            let info = segment.postings[stored::WORDS.field_id() as usize].terms().get(term)?;
            Ok(info.map_or(0, |info| info.doc_freq))
        };
        self.segments.iter().map(in_segment).sum()
    }
}
