//! One commit of the index, laid out for ranking. Queries share it, and an update works on a copy
//! if one of them is still running.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use tantivy::index::SegmentId;
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::{Index, InvertedIndexReader, SegmentReader, TantivyDocument};

use super::roles::{self, Role};
use super::stored::{self, Record};
use super::terms::{file_stem, name_key};
use super::vectors::Vectors;
use super::words;
use crate::base::skip::{Reason, Skip};
use crate::capabilities::search::source::UNREAD;

/// Each segment, and its last deletion.
type Commit = Vec<(SegmentId, Option<u64>)>;

#[derive(Clone, Default)]
pub struct Snapshot {
    pub commit: Commit,
    pub files: Vec<File>,
    /// By document, across the segments. None where it is gone, or stands for an unfit file.
    pub chunks: Vec<Option<Chunk>>,
    /// By chunk.
    pub vectors: Vectors,
    /// By file: of its name and the names that it defines.
    pub titles: Vectors,
    pub chunk_count: u32,
    pub term_count: u64,
    /// The files that could not be read.
    pub unread: Vec<Skip>,
    /// In the order of their documents.
    segments: Vec<Segment>,
}

#[derive(Clone)]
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
    // What `role` and `centrality` are worked out from.
    role_by_path: Role,
    name: u32,
    imports: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Chunk {
    pub file: u32,
    pub lines: (u32, u32),
    pub terms: std::num::NonZeroU32,
}

#[derive(Clone)]
struct Segment {
    id: SegmentId,
    first: usize,
    /// By field.
    postings: Vec<Arc<InvertedIndexReader>>,
}

impl File {
    /// None if it is indexed.
    pub fn skip(&self) -> Option<Skip> {
        let cause = self.unfit.clone()?;
        let reason = if self.hash == UNREAD {
            std::io::Error::other(cause).into()
        } else {
            Reason::NotHandWritten(cause)
        };
        Some(reason.at(&self.path))
    }
}

impl Snapshot {
    pub fn commit_of(index: &Index) -> Result<Commit> {
        Ok(index
            .searchable_segment_metas()?
            .iter()
            .map(|meta| (meta.id(), meta.delete_opstamp()))
            .collect())
    }

    pub fn empty(dimensions: usize) -> Self {
        Self {
            vectors: Vectors::new(dimensions),
            titles: Vectors::new(dimensions),
            ..Self::default()
        }
    }

    /// Whether it has so many gaps that it should be loaded afresh.
    pub fn is_fragmented(&self) -> bool {
        self.chunks.len() > 2 * (self.chunk_count as usize + self.files.len())
    }

    /// Moves on to the index's last commit. Only the segments that are new are read.
    pub fn catch_up(&mut self, index: &Index) -> Result<()> {
        let segments = index.searchable_segments()?;
        let readers = segments.iter().map(SegmentReader::open).collect::<Result<Vec<_>, _>>()?;
        self.drop_deleted(&readers);
        if self.chunks.is_empty() {
            // With room for later edits, since growing would hold the vectors twice.
            let documents: usize = readers.iter().map(|reader| reader.max_doc() as usize).sum();
            self.vectors.reserve(documents + documents / 4);
        }
        for reader in &readers {
            if self.segments.iter().all(|known| known.id != reader.segment_id()) {
                self.add_segment(reader)?;
            }
        }
        self.relate_files();
        self.unread =
            self.files.iter().filter(|file| file.hash == UNREAD).filter_map(File::skip).collect();
        self.commit = Self::commit_of(index)?;
        Ok(())
    }

    fn drop_deleted(&mut self, readers: &[SegmentReader]) {
        let reader_of = |segment: &Segment| readers.iter().find(|it| it.segment_id() == segment.id);
        let known: Vec<_> = self.segments.iter().map(|it| (it.first, reader_of(it))).collect();
        for number in (0..self.files.len()).rev() {
            let document = self.files[number].chunks.start;
            let (first, reader) = known[known.partition_point(|(first, _)| *first <= document) - 1];
            if reader.is_none_or(|reader| reader.is_deleted((document - first) as u32)) {
                self.remove(number);
            }
        }
        self.segments.retain(|segment| reader_of(segment).is_some());
    }

    fn remove(&mut self, number: usize) {
        let gone = self.files.swap_remove(number);
        self.titles.swap_remove(number);
        self.chunk_count -= gone.chunks.len() as u32;
        self.term_count -= u64::from(gone.terms);
        self.chunks[gone.chunks].fill(None);
        if let Some(moved) = self.files.get(number) {
            self.chunks[moved.chunks.clone()]
                .iter_mut()
                .flatten()
                .for_each(|chunk| chunk.file = number as u32);
        }
    }

    fn add_segment(&mut self, reader: &SegmentReader) -> Result<()> {
        let first = self.chunks.len();
        self.chunks.resize(first + reader.max_doc() as usize, None);
        self.vectors.resize(self.chunks.len());
        let store = reader.get_store_reader(1)?;
        let mut document = 0;
        while document < reader.max_doc() {
            if reader.is_deleted(document) {
                document += 1;
                continue;
            }
            let fields: TantivyDocument = store.get(document)?;
            let bytes = fields.get_first(stored::RECORD).and_then(|value| value.as_bytes());
            let record: Record = postcard::from_bytes(bytes.context("a record is missing")?)?;
            let length = record.chunks.len().max(1) as u32;
            self.add(first + document as usize, record);
            document += length;
        }
        let fields = (0..=stored::FOLDERS.field_id()).map(Field::from_field_id);
        let postings =
            fields.map(|field| reader.inverted_index(field)).collect::<Result<_, _>>()?;
        self.segments.push(Segment { id: reader.segment_id(), first, postings });
        Ok(())
    }

    fn relate_files(&mut self) {
        let [mut namesakes, mut importers] = [(); 2].map(|()| HashMap::<u32, f32>::default());
        for file in &self.files {
            *namesakes.entry(file.name).or_default() += 1.0;
            file.imports.iter().for_each(|&name| *importers.entry(name).or_default() += 1.0);
        }
        let headers_declare = roles::headers_declare(self.files.iter().map(|file| &*file.path));
        let all = (self.files.len() as f32).ln_1p();
        for file in &mut self.files {
            let importers = importers.get(&file.name).unwrap_or(&0.0);
            file.centrality = (importers / namesakes[&file.name]).ln_1p() / all;
            file.role = if headers_declare {
                file.role_by_path.among_declaring_headers(&file.path)
            } else {
                file.role_by_path
            };
        }
    }

    fn add(&mut self, first: usize, record: Record) {
        let file = self.files.len() as u32;
        for (slot, &(lines, terms)) in self.chunks[first..].iter_mut().zip(&record.chunks) {
            let terms = std::num::NonZeroU32::MIN.saturating_add(terms);
            *slot = Some(Chunk { file, lines, terms });
        }
        let (title, vectors) =
            record.vectors.split_at(record.vectors.len() / (record.chunks.len() + 1));
        self.titles.resize(self.files.len() + 1);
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
            role_by_path: Role::of(record.path),
            name: name_key(file_stem(record.path)),
            imports: record.imports,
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
