//! Weighs the evidence. A chunk's score is its own match plus its file's, since the file that is
//! about a subject is usually wanted more than a passage that mentions it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::evidence::{Evidence, FileEvidence};
use super::question::Question;
use super::snapshot::{File, Snapshot};
use super::top_k::TopK;
use super::vectors::Vectors;
use crate::capabilities::search::{Candidate, Query};

/// How many files the words nominate, and how many chunks the model does.
const FILES_BY_WORDS: usize = 30;
const CHUNKS_BY_MEANING: usize = 20;

/// What each kind of evidence counts for. The best BM25 score of each kind stands for 1.
struct Weights {
    chunk: f32,
    file: FileEvidence,
    definition: f32,
    /// Of cosines: the chunk's, the mean of its file's chunks, and its file's title's.
    meaning: [f32; 3],
    /// How much a score grows with the file's centrality, and with the logarithm of its length.
    prior: [f32; 2],
    /// What each further chunk of one file is multiplied by.
    repeat: f32,
}

/// docs/performance.md says how these were chosen.
const FOR_A_QUESTION: Weights = Weights {
    chunk: 0.5,
    file: FileEvidence {
        text: 0.7,
        names: 0.25,
        notes: 0.2,
        in_text: 0.2,
        in_name: 0.9,
        of_name: 0.3,
        in_folders: 0.5,
    },
    definition: 1.8,
    meaning: [0.5, 0.5, 0.5],
    prior: [0.08, 0.02],
    repeat: 0.5,
};

/// A passage resembles another wherever it stands.
const FOR_A_SAMPLE: Weights = Weights {
    chunk: 1.0,
    file: FileEvidence {
        text: 0.0,
        names: 0.0,
        notes: 0.0,
        in_text: 0.0,
        in_name: 0.0,
        of_name: 0.0,
        in_folders: 0.0,
    },
    definition: 0.0,
    meaning: [1.0, 0.0, 0.0],
    prior: [0.0, 0.0],
    repeat: 0.9,
};

struct Ranking<'a> {
    snapshot: &'a Snapshot,
    question: &'a Question,
    vector: Option<&'a [i8]>,
    query: &'a Query<'a>,
    weights: &'a Weights,
    chunk_scores: Vec<f32>,
    file_scores: Vec<f32>,
}

pub fn rank(
    snapshot: &Snapshot,
    question: &Question,
    vector: Option<&[i8]>,
    query: &Query,
) -> Result<Vec<Candidate>> {
    let weights = if query.is_sample { &FOR_A_SAMPLE } else { &FOR_A_QUESTION };
    let (chunk_scores, file_scores) = weigh(Evidence::gather(snapshot, question)?, weights);
    let ranking = Ranking { snapshot, question, vector, query, weights, chunk_scores, file_scores };
    let mut ranked: Vec<_> =
        ranking.candidate_files().into_iter().flat_map(|file| ranking.chunks_of(file)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.path.cmp(&b.1.path)));
    let candidate = |(score, file, lines): Scored| Candidate {
        path: file.path.clone(),
        lines,
        score,
        hash: Some(file.hash),
    };
    Ok(ranked.into_iter().take(query.limit).map(candidate).collect())
}

type Scored<'a> = (f32, &'a File, (u32, u32));

impl<'a> Ranking<'a> {
    /// The files that deserve a close look.
    fn candidate_files(&self) -> BTreeSet<usize> {
        let Self { snapshot, query, .. } = self;
        let mut best = TopK::new(FILES_BY_WORDS.max(query.limit + 1));
        for (number, file) in snapshot.files.iter().enumerate() {
            let score = highest(self.chunk_scores[file.chunks.clone()].iter().copied())
                + self.file_scores[number];
            best.offer_if(score * self.prior(file), number, || query.allows_file(&file.path));
        }
        let file_of = |number: usize| snapshot.chunks[number].map(|chunk| chunk.file as usize);
        let is_wanted = |number| {
            file_of(number).is_some_and(|file| query.allows_file(&snapshot.files[file].path))
        };
        let nearest = self
            .vector
            .map(|vector| snapshot.vectors.nearest(vector, CHUNKS_BY_MEANING, is_wanted));
        nearest.into_iter().flatten().filter_map(file_of).chain(best.into_vec()).collect()
    }

    fn chunks_of(&self, number: usize) -> Vec<Scored<'a>> {
        let (snapshot, [of_chunk, of_file, of_title]) = (self.snapshot, self.weights.meaning);
        let file = &snapshot.files[number];
        let cosine = |vectors: &Vectors, index| {
            self.vector.map_or(0.0, |vector| vectors.cosine(index, vector).max(0.0))
        };
        let cosines: Vec<_> =
            file.chunks.clone().map(|chunk| cosine(&snapshot.vectors, chunk)).collect();
        let file_score = self.file_scores[number]
            + of_file * cosines.iter().sum::<f32>() / cosines.len() as f32
            + of_title * cosine(&snapshot.titles, number);

        let own_scores = file.chunks.clone().zip(cosines).filter_map(|(chunk, cosine)| {
            let score = self.chunk_scores[chunk] + of_chunk * cosine;
            let lines = snapshot.chunks[chunk]?.lines;
            self.query.allows_lines(&file.path, lines).then_some((score, lines))
        });
        let mut own_scores: Vec<_> = own_scores.collect();
        own_scores.sort_by(|a, b| b.0.total_cmp(&a.0));
        // A file that matches only by its path is shown once, from its start.
        let mut matching = own_scores.partition_point(|(score, _)| *score > 0.0);
        if matching == 0 && file_score > 0.0 {
            matching = 1;
        }
        let factors = std::iter::successors(Some(self.prior(file)), |factor| {
            Some(factor * self.weights.repeat)
        });
        let best = own_scores.into_iter().take(matching.min(self.query.limit)).zip(factors);
        best.map(|((score, lines), factor)| ((score + file_score) * factor, file, lines)).collect()
    }

    /// What the file's scores are multiplied by, whatever the words.
    fn prior(&self, file: &File) -> f32 {
        let [centrality, length] = self.weights.prior;
        let is_role_wanted = self.query.is_sample || self.question.roles.contains(&file.role);
        let role = if is_role_wanted { 1.0 } else { file.role.weight() };
        role * (1.0 + centrality * file.centrality) * (1.0 + length * file.log_length)
    }
}

/// The scores by chunk, and by file.
fn weigh(evidence: Evidence, weights: &Weights) -> (Vec<f32>, Vec<f32>) {
    let Evidence { mut chunks, files, definitions } = evidence;
    let scale = |weight: f32, best: f32| weight / best.max(f32::EPSILON);
    let per_chunk = scale(weights.chunk, highest(chunks.iter().copied()));
    chunks.iter_mut().for_each(|score| *score *= per_chunk);
    for (chunk, strength) in definitions {
        chunks[chunk] += weights.definition * strength;
    }
    let per_text = scale(weights.file.text, highest(files.iter().map(|file| file.text)));
    let per_name = scale(weights.file.names, highest(files.iter().map(|file| file.names)));
    let per_note = scale(weights.file.notes, highest(files.iter().map(|file| file.notes)));
    let score = |file: FileEvidence| {
        file.text * per_text
            + file.names * per_name
            + file.notes * per_note
            + file.in_text * weights.file.in_text
            + file.in_name * weights.file.in_name
            + file.of_name.min(1.0).powi(2) * weights.file.of_name
            + file.in_folders * weights.file.in_folders
    };
    (chunks, files.into_iter().map(score).collect())
}

fn highest(scores: impl Iterator<Item = f32>) -> f32 {
    // Scores are never negative, so their bits sort as they do, and integers compare faster.
    f32::from_bits(scores.map(f32::to_bits).max().unwrap_or(0))
}
