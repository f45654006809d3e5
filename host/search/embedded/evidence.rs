//! What the words of a question say about each chunk and each file.

use anyhow::Result;

use super::question::{Idea, Question};
use super::rank::w;
use super::snapshot::Snapshot;
use super::stored::{DEFINED, FILE_NAME, FOLDERS, NAMES, WORDS};
use super::words;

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
    /// The share of the question that its name holds.
    pub in_name: f32,
    /// The share of its name that the question holds. It may exceed 1.
    pub of_name: f32,
    /// The share of the question that its folders hold.
    pub in_folders: f32,
}

/// The uses of one idea, counted by chunk or by file.
struct Tally {
    counts: Vec<f32>,
    touched: Vec<usize>,
}

impl Evidence {
    pub fn gather(snapshot: &Snapshot, question: &Question) -> Result<Self> {
        let (chunks, files) = (snapshot.chunks.len(), snapshot.files.len());
        let mut evidence = Self {
            chunks: vec![0.0; chunks],
            files: vec![FileEvidence::default(); files],
            definitions: Vec::new(),
        };
        let mut tallies = [Tally::new(chunks), Tally::new(files), Tally::new(files)];
        let mut whole = f32::EPSILON;
        for idea in &question.ideas {
            let weight = evidence.add_text(snapshot, idea, &mut tallies)?;
            evidence.add_path(snapshot, idea, weight)?;
            whole += weight;
        }
        for file in &mut evidence.files {
            file.in_name /= whole;
            file.in_folders /= whole;
        }
        for (name, sureness) in &question.symbols {
            evidence.add_definitions(snapshot, name, *sureness)?;
        }
        Ok(evidence)
    }

    /// Returns how much the idea matters in the question: nothing, if no file has it.
    fn add_text(
        &mut self,
        snapshot: &Snapshot,
        idea: &Idea,
        [by_chunk, by_file, names]: &mut [Tally; 3],
    ) -> Result<f32> {
        let name_use = w("name_use", 2.0);
        for (term, worth) in &idea.spellings {
            snapshot.for_each_use(WORDS, term, |number, chunk, count| {
                by_chunk.add(number, worth * count);
                by_file.add(chunk.file as usize, worth * count);
            })?;
            snapshot.for_each_use(NAMES, term, |number, chunk, count| {
                by_chunk.add(number, worth * count * name_use);
                names.add(chunk.file as usize, worth * count);
            })?;
        }
        let (chunks, files) = (snapshot.chunk_count as f32, snapshot.files.len() as f32);
        let (in_chunks, in_files) = (by_chunk.rarity(chunks), by_file.rarity(files));
        let weight = if by_chunk.touched.is_empty() {
            0.0
        } else {
            idea.weight * (in_chunks * (1.0 - w("mix", 0.5)) + in_files * w("mix", 0.5))
        };

        let per_term = 1.0 / snapshot.term_count as f32;
        let (ck, cb, fk, fb, nk, nb) =
            (w("ck", 1.5), w("cb", 0.5), w("fk", 3.0), w("fb", 0.5), w("nk", 1.0), w("nb", 0.3));
        by_chunk.drain(|number, count| {
            let terms = snapshot.chunks[number].map_or(0, |chunk| chunk.terms.get());
            self.chunks[number] +=
                weight * saturated(count, terms as f32 * per_term * chunks, (ck, cb));
        });
        let length = |file: usize| snapshot.files[file].terms as f32 * per_term * files;
        by_file.drain(|file, count| {
            self.files[file].text += weight * saturated(count, length(file), (fk, fb))
        });
        names.drain(|file, count| {
            self.files[file].names += weight * saturated(count, length(file), (nk, nb))
        });
        Ok(weight)
    }

    fn add_path(&mut self, snapshot: &Snapshot, idea: &Idea, weight: f32) -> Result<()> {
        for (term, worth) in &idea.spellings {
            let worth = worth.powf(w("path_pow", 0.5));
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

    fn add_definitions(&mut self, snapshot: &Snapshot, name: &str, sureness: f32) -> Result<()> {
        const STRONGEST: f32 = super::definitions::Kind::Type as u8 as f32;
        let folded = words::fold(name);
        snapshot.for_each_use(DEFINED, name, |number, chunk, strength| {
            let path = &snapshot.files[chunk.file as usize].path;
            let is_its_file = words::fold(super::stored::file_stem(path)) == folded;
            let bonus = if is_its_file { w("own_file", 0.3) } else { 0.0 };
            self.definitions
                .push((number, sureness * (strength.min(STRONGEST) / STRONGEST + bonus)));
        })
    }
}

/// BM25's curve. `length` is relative to the average.
fn saturated(count: f32, length: f32, (k1, b): (f32, f32)) -> f32 {
    count / (count + k1 * (1.0 - b + b * length))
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
