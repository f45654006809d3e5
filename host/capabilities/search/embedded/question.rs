//! What to look for: the concepts in a question, each with the ways in which code may spell it.

use std::collections::BTreeMap;

use anyhow::Result;
use frostem::{Algorithm, Stemmer};

use super::roles::Role;
use super::snapshot::Snapshot;
use super::words;

/// A longer text is represented by its most telling terms.
const MAX_CONCEPTS: usize = 32;

// What these count for, where a word as it was typed counts for 1.
const A_PART: f32 = 0.6;
const A_PAIR: f32 = 0.3;
const THE_OTHER_NUMBER: f32 = 0.9;
const AN_INFLECTION: f32 = 0.35;
const A_SHORT_FORM: f32 = 0.1;

const ENDINGS: [&str; 20] = [
    "", "e", "s", "es", "ed", "ing", "er", "ers", "or", "ors", "ion", "ions", "ation", "ations",
    "ate", "ator", "ment", "ments", "ize", "ization",
];

#[derive(Default)]
pub struct Question {
    pub concepts: Vec<Concept>,
    /// Names whose definitions are wanted, and with what confidence.
    pub symbols: Vec<(String, f32)>,
    pub roles: Vec<Role>,
    /// What the model is shown.
    pub embedded_text: String,
}

pub struct Concept {
    pub weight: f32,
    /// Each with how much one use of it counts.
    pub spellings: BTreeMap<String, f32>,
}

impl Question {
    pub fn asked(text: &str, snapshot: &Snapshot) -> Result<Self> {
        let text = words::normalized(text);
        let identifiers: Vec<_> = words::identifiers(&text).collect();
        let mut telling: Vec<_> = identifiers.iter().filter(|word| !is_stop_word(word)).collect();
        if telling.is_empty() {
            telling = identifiers.iter().collect();
        }
        if telling.len() > MAX_CONCEPTS || text.len() > MAX_CONCEPTS * words::MAX_TERM_BYTES {
            return Self::sample(&text, snapshot);
        }

        let is_lone_name = !text.trim().contains(char::is_whitespace);
        let mut question = Self::default();
        let mut weights = BTreeMap::new();
        let mut add = |word: &str, weight: f32| {
            let known = weights.entry(words::fold(word)).or_insert(weight);
            *known = known.max(weight);
        };
        for (position, identifier) in telling.iter().enumerate() {
            let mut parts = Vec::new();
            words::for_each_part(identifier, |part| parts.push(part));
            parts.iter().for_each(|part| add(part, if parts.len() > 1 { A_PART } else { 1.0 }));
            add(identifier, 1.0);
            let is_capitalised = identifier.starts_with(char::is_uppercase);
            let confidence = if is_lone_name && position + 1 == telling.len() {
                1.0
            } else if parts.len() > 1 {
                0.3
            } else if is_capitalised {
                0.25
            } else {
                continue;
            };
            question.symbols.push((identifier.to_string(), confidence));
        }
        // Code writes "thread pool" as one name.
        for pair in
            identifiers.windows(2).filter(|pair| !pair.iter().any(|word| is_stop_word(word)))
        {
            add(&pair.concat(), A_PAIR);
        }
        let terms: Vec<_> = telling.iter().map(|word| words::terms(word)).collect();
        question.embedded_text = words::distinct_parts(terms.iter().map(String::as_str));
        question.roles = weights.keys().filter_map(|word| Role::named_by(word)).collect();
        let concept =
            |(word, weight): (String, f32)| Concept { weight, spellings: spellings(word) };
        question.concepts = weights.into_iter().map(concept).collect();
        Ok(question)
    }

    /// For a piece of code, whose like is wanted.
    pub fn sample(text: &str, snapshot: &Snapshot) -> Result<Self> {
        let terms = words::terms(text);
        let mut counts = BTreeMap::<_, f32>::new();
        terms.split_ascii_whitespace().for_each(|term| *counts.entry(term).or_default() += 1.0);
        let mut ranked = Vec::new();
        for (term, count) in counts {
            let weight = 1.0 + count.ln();
            let frequency = snapshot.frequency(term)?;
            let rarity = (1.0 + snapshot.chunk_count as f32 / frequency as f32).ln();
            if frequency > 0 {
                ranked.push((weight * rarity, weight, term));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let concept = |(_, weight, term): (f32, f32, &str)| Concept {
            weight,
            spellings: [(term.into(), 1.0)].into(),
        };
        let concepts = ranked.into_iter().take(MAX_CONCEPTS).map(concept).collect();
        Ok(Self {
            concepts,
            embedded_text: words::distinct_parts([&*terms].into_iter()),
            ..Self::default()
        })
    }
}

/// The index holds words as they are written, so that indexing stems nothing and an exact use
/// can count for more.
fn spellings(word: String) -> BTreeMap<String, f32> {
    let mut spellings = BTreeMap::new();
    if word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        // `config` for "configuration".
        let short_forms =
            (3..word.len().saturating_sub(2).min(8)).map(|end| word[..end].to_owned());
        spellings.extend(short_forms.map(|short| (short, A_SHORT_FORM)));

        let stem = Stemmer::new(Algorithm::English).stem(&word).into_owned();
        let (body, last) = stem.split_at(stem.len() - 1);
        let root = if last == "e" { body } else { &stem };
        let mut forms: Vec<_> = ENDINGS.iter().map(|ending| [root, ending].concat()).collect();
        forms.extend(["ed", "er", "ing"].map(|ending| [&stem, last, ending].concat()));
        if last == "i" {
            forms.push([body, "y"].concat());
        }
        // "handlers" is also met as `handle`.
        forms.extend(
            stem.strip_suffix("er").filter(|verb| verb.len() > 3).map(|verb| [verb, "e"].concat()),
        );
        let is_related = |form: &String| form.len() >= stem.len();
        spellings.extend(forms.into_iter().filter(is_related).map(|form| (form, AN_INFLECTION)));
        let other_number = word.strip_suffix('s').map_or_else(|| format!("{word}s"), Into::into);
        spellings.insert(other_number, THE_OTHER_NUMBER);
    }
    spellings.insert(word, 1.0);
    spellings
}

fn is_stop_word(word: &str) -> bool {
    const STOP_WORDS: [&str; 54] = [
        "a", "about", "an", "and", "are", "as", "at", "be", "been", "between", "by", "can", "did",
        "do", "does", "during", "each", "for", "from", "has", "have", "how", "i", "if", "in",
        "into", "is", "it", "its", "like", "of", "on", "or", "that", "the", "their", "them",
        "these", "this", "through", "to", "used", "using", "via", "was", "we", "were", "what",
        "when", "where", "which", "why", "with", "without",
    ];
    STOP_WORDS.iter().any(|stop_word| stop_word.eq_ignore_ascii_case(word))
}
