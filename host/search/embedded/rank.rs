//! Weighs the evidence. A chunk's score is its own match plus its file's, since the file that is
//! about a subject is usually wanted more than a passage that mentions it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::best::Best;
use super::evidence::{Evidence, FileEvidence};
use super::question::Question;
use super::snapshot::Snapshot;
use crate::search::{Candidate, Wanted};

pub static TUNED: std::sync::LazyLock<std::sync::Mutex<std::collections::HashMap<String, f32>>> =
    std::sync::LazyLock::new(Default::default);
pub fn w(name: &str, default: f32) -> f32 {
    TUNED.lock().unwrap().get(name).copied().unwrap_or(default)
}

/// How many files the words nominate, and how many chunks the model does.
const FILES_BY_WORDS: usize = 30;
const CHUNKS_BY_MEANING: usize = 20;

/// Each kind of evidence is scaled so that its best is 1, and then counts this much.
struct Weights {
    chunk: f32,
    file: FileEvidence,
    definition: f32,
    meaning: f32,
    file_meaning: f32,
    /// What each further chunk of one file is multiplied by.
    repeat: f32,
}

pub fn rank(
    snapshot: &Snapshot,
    question: &Question,
    vector: Option<&[i8]>,
    wanted: &Wanted,
) -> Result<Vec<Candidate>> {
    let weights = &Weights {
        chunk: w("chunk", 1.0),
        file: FileEvidence {
            text: w("text", 1.0),
            names: w("names", 0.4),
            in_name: w("in_name", 0.8),
            of_name: w("of_name", 0.3),
            in_folders: w("in_folders", 0.4),
        },
        definition: w("definition", 2.0),
        meaning: w("meaning", 0.5),
        file_meaning: w("file_meaning", 0.5),
        repeat: w("repeat", 0.5),
    };
    let (chunk_scores, file_scores) = weigh(Evidence::gather(snapshot, question)?, weights);
    let role_weight = |file: usize| {
        let role = snapshot.files[file].role;
        if question.is_sample || question.roles.contains(&role) { 1.0 } else { role.weight() }
    };

    let mut best = Best::new(FILES_BY_WORDS.max(wanted.most));
    for (number, file) in snapshot.files.iter().enumerate() {
        let score =
            highest(chunk_scores[file.chunks.clone()].iter().copied()) + file_scores[number];
        best.offer_if(score * role_weight(number), number, || wanted.allows_file(&file.path));
    }
    let mut files: BTreeSet<_> = best.into_vec().into_iter().collect();
    if let Some(vector) = vector {
        let file_of = |number: usize| snapshot.chunks[number].map(|chunk| chunk.file as usize);
        let is_wanted = |number| {
            file_of(number).is_some_and(|file| wanted.allows_file(&snapshot.files[file].path))
        };
        let nearest = snapshot.vectors.nearest(vector, CHUNKS_BY_MEANING, is_wanted);
        files.extend(nearest.into_iter().filter_map(file_of));
    }

    let mut ranked = Vec::new();
    for number in files {
        let file = &snapshot.files[number];
        let cosine =
            |chunk| vector.map_or(0.0, |vector| snapshot.vectors.cosine(chunk, vector).max(0.0));
        let cosines: Vec<_> = file.chunks.clone().map(cosine).collect();
        let file_score = file_scores[number]
            + weights.file_meaning * cosines.iter().sum::<f32>() / cosines.len() as f32;
        let own_scores = file.chunks.clone().zip(cosines).filter_map(|(chunk, cosine)| {
            let lines = snapshot.chunks[chunk]?.lines;
            let score = chunk_scores[chunk] + weights.meaning * cosine;
            wanted.allows_lines(&file.path, lines).then_some((score, lines))
        });
        let mut own_scores: Vec<_> = own_scores.collect();
        own_scores.sort_by(|a, b| b.0.total_cmp(&a.0));
        // A file that matches only as a whole is shown once, from its start.
        let matching = own_scores
            .partition_point(|(score, _)| *score > 0.0)
            .max(usize::from(!question.is_sample));
        let mut factor = role_weight(number);
        for (score, lines) in own_scores.into_iter().take(matching.min(wanted.most)) {
            ranked.push(((score + file_score) * factor, file, lines));
            factor *= weights.repeat;
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.path.cmp(&b.1.path)));
    let candidate = |(score, file, lines): (f32, &super::snapshot::File, _)| Candidate {
        path: file.path.clone(),
        lines,
        score,
        hash: Some(file.hash),
    };
    Ok(ranked.into_iter().take(wanted.most).map(candidate).collect())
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
    let score = |file: FileEvidence| {
        file.text * per_text
            + file.names * per_name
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
