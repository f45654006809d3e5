//! What the words of a question say about each chunk and each file.

use anyhow::Result;

use super::question::{Concept, Question};
use super::snapshot::Snapshot;
use super::stored::{DEFINED, FILE_NAME, FOLDERS, NAMES, NOTES, WORDS};
use super::words;

/// BM25's parameters. Code repeats its words, so they saturate late.
struct Bm25 {
    k1: f32,
    b: f32,
}

const CHUNK: Bm25 = Bm25 { k1: 3.5, b: 0.55 };
const TEXT: Bm25 = Bm25 { k1: 6.0, b: 0.6 };
const FILE_NOTES: Bm25 = Bm25 { k1: 2.0, b: 0.3 };
const FILE_NAMES: Bm25 = Bm25 { k1: 1.2, b: 0.3 };

// How many further uses a word counts for there.
const IN_A_NOTE: f32 = 0.3;
const IN_A_NAME: f32 = 1.7;

/// For a definition in a file of the same name.
const IN_ITS_OWN_FILE: f32 = 0.3;

pub struct Evidence {
    /// BM25, by chunk.
    pub chunks: Vec<f32>,
    pub files: Vec<FileEvidence>,
    /// The chunks that define a name in the question, and how strongly.
    pub definitions: Vec<(usize, f32)>,
}

#[derive(Clone, Default)]
pub struct FileEvidence {
    /// BM25 of the whole text.
    pub text: f32,
    /// BM25 of the names that it defines.
    pub names: f32,
    /// BM25 of its comments.
    pub notes: f32,
    /// The share of the question that its text holds.
    pub in_text: f32,
    /// The share of the question that its name holds.
    pub in_name: f32,
    /// The share of its name that the question holds. It may exceed 1.
    pub of_name: f32,
    /// The share of the question that its folders hold.
    pub in_folders: f32,
}

/// The uses of one concept: by chunk, and in three ways by file.
struct Tallies {
    chunks: Tally,
    text: Tally,
    notes: Tally,
    names: Tally,
}

/// Counts by index. `touched` lists those that are not zero, so that resetting it is quick.
struct Tally {
    counts: Vec<f32>,
    touched: Vec<usize>,
}

impl Evidence {
    pub fn gather(snapshot: &Snapshot, question: &Question) -> Result<Self> {
        let chunks = snapshot.chunks.len();
        let files = snapshot.files.len();
        let mut evidence = Self {
            chunks: vec![0.0; chunks],
            files: vec![FileEvidence::default(); files],
            definitions: Vec::new(),
        };
        let [text, notes, names] = [files; 3].map(Tally::new);
        let mut tallies = Tallies { chunks: Tally::new(chunks), text, notes, names };
        let mut whole = f32::EPSILON;
        for concept in &question.concepts {
            let weight = evidence.add_text(snapshot, concept, &mut tallies)?;
            evidence.add_path(snapshot, concept, weight)?;
            whole += weight;
        }
        for file in &mut evidence.files {
            file.in_text /= whole;
            file.in_name /= whole;
            file.in_folders /= whole;
        }
        for (name, confidence) in &question.symbols {
            evidence.add_definitions(snapshot, name, *confidence)?;
        }
        Ok(evidence)
    }

    /// Returns how much the concept matters in the question: nothing, if no file has it.
    fn add_text(
        &mut self,
        snapshot: &Snapshot,
        concept: &Concept,
        tallies: &mut Tallies,
    ) -> Result<f32> {
        let Tallies { chunks, text, notes, names } = tallies;
        for (term, worth) in &concept.spellings {
            for (field, in_chunk, by_file) in
                [(WORDS, 1.0, &mut *text), (NAMES, IN_A_NAME, names), (NOTES, IN_A_NOTE, notes)]
            {
                let is_known = snapshot.for_each_use(field, term, |number, chunk, count| {
                    chunks.add(number, worth * count * in_chunk);
                    by_file.add(chunk.file as usize, worth * count);
                })?;
                // Most spellings occur nowhere, and the other fields hold only what this one does.
                if field == WORDS && !is_known {
                    break;
                }
            }
        }
        if chunks.touched.is_empty() {
            return Ok(0.0);
        }
        let chunk_count = snapshot.chunk_count as f32;
        let file_count = snapshot.files.len() as f32;
        let weight =
            concept.weight * (0.7 * chunks.rarity(chunk_count) + 0.3 * text.rarity(file_count));

        let per_term = 1.0 / snapshot.term_count as f32;
        chunks.drain(|number, count| {
            let terms = snapshot.chunks[number].map_or(0, |chunk| chunk.terms.get());
            self.chunks[number] += weight * CHUNK.of(count, terms as f32 * per_term * chunk_count);
        });
        let length = |file: usize| snapshot.files[file].terms as f32 * per_term * file_count;
        text.drain(|file, count| {
            self.files[file].text += weight * TEXT.of(count, length(file));
            self.files[file].in_text += weight * count.min(1.0);
        });
        notes.drain(|file, count| {
            self.files[file].notes += weight * FILE_NOTES.of(count, length(file))
        });
        names.drain(|file, count| {
            self.files[file].names += weight * FILE_NAMES.of(count, length(file))
        });
        Ok(weight)
    }

    fn add_path(&mut self, snapshot: &Snapshot, concept: &Concept, weight: f32) -> Result<()> {
        for (term, worth) in &concept.spellings {
            // Names are short, so a loose spelling is seldom chance.
            let worth = worth.sqrt();
            snapshot.for_each_use(FILE_NAME, term, |_, chunk, _| {
                let file = chunk.file as usize;
                self.files[file].in_name += weight * worth;
                self.files[file].of_name +=
                    worth * term.len() as f32 / snapshot.files[file].name_length as f32;
            })?;
            snapshot.for_each_use(FOLDERS, term, |_, chunk, _| {
                self.files[chunk.file as usize].in_folders += weight * worth;
            })?;
        }
        Ok(())
    }

    fn add_definitions(&mut self, snapshot: &Snapshot, name: &str, confidence: f32) -> Result<()> {
        const STRONGEST: f32 = crate::base::text::definitions::Kind::Type as u8 as f32;
        let folded = words::fold(name);
        snapshot.for_each_use(DEFINED, name, |number, chunk, strength| {
            let path = &snapshot.files[chunk.file as usize].path;
            let is_its_file = words::fold(super::terms::file_stem(path)) == folded;
            let bonus = if is_its_file { IN_ITS_OWN_FILE } else { 0.0 };
            self.definitions
                .push((number, confidence * (strength.min(STRONGEST) / STRONGEST + bonus)));
        })?;
        Ok(())
    }
}

impl Bm25 {
    /// `length` is relative to the average.
    fn of(&self, count: f32, length: f32) -> f32 {
        count / (count + self.k1 * (1.0 - self.b + self.b * length))
    }
}

impl Tally {
    fn new(size: usize) -> Self {
        Self { counts: vec![0.0; size], touched: Vec::new() }
    }

    #[inline]
    fn add(&mut self, index: usize, count: f32) {
        if self.counts[index] == 0.0 {
            self.touched.push(index);
        }
        self.counts[index] += count;
    }

    /// BM25's inverse document frequency.
    fn rarity(&self, total: f32) -> f32 {
        ((total + 1.0) / (self.touched.len() as f32 + 0.5)).ln()
    }

    fn drain(&mut self, mut visit: impl FnMut(usize, f32)) {
        for index in self.touched.drain(..) {
            visit(index, std::mem::take(&mut self.counts[index]));
        }
    }
}
