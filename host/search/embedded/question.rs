//! What to look for: the ideas in a question, each with the ways in which code may spell it.

use std::collections::BTreeMap;

use anyhow::Result;
use frostem::{Algorithm, Stemmer};

use super::roles::Role;
use super::snapshot::Snapshot;
use super::words;

/// A longer text is represented by its most telling terms.
const MOST_IDEAS: usize = 32;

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
    pub ideas: Vec<Idea>,
    /// Names whose definitions are wanted, and how surely.
    pub symbols: Vec<(String, f32)>,
    pub roles: Vec<Role>,
    /// What the model is shown.
    pub gist: String,
}

pub struct Idea {
    pub weight: f32,
    /// Each with how much one use of it counts.
    pub spellings: BTreeMap<String, f32>,
}

impl Question {
    pub fn asked(text: &str, snapshot: &Snapshot) -> Result<Self> {
        let text = words::normalized(text);
        let identifiers: Vec<_> = words::identifiers(&text).collect();
        let mut telling: Vec<_> = identifiers.iter().filter(|word| !is_filler(word)).collect();
        if telling.is_empty() {
            telling = identifiers.iter().collect();
        }
        if telling.len() > MOST_IDEAS || text.len() > MOST_IDEAS * words::LONGEST_TERM {
            return Self::sample(&text, snapshot);
        }

        let is_lone_name = !text.trim().contains(char::is_whitespace);
        let (mut question, mut weights) = (Self::default(), BTreeMap::new());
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
            let sureness = match () {
                () if is_lone_name && position + 1 == telling.len() => 1.0,
                () if parts.len() > 1 => 0.3,
                () if is_capitalised => 0.25,
                () => 0.0,
            };
            question.symbols.extend((sureness > 0.0).then(|| (identifier.to_string(), sureness)));
        }
        // Code writes "thread pool" as one name.
        for pair in identifiers.windows(2).filter(|pair| !pair.iter().any(|word| is_filler(word))) {
            add(&pair.concat(), A_PAIR);
        }
        let terms: Vec<_> = telling.iter().map(|word| words::terms(word)).collect();
        question.gist = words::distinct_parts(terms.iter().map(String::as_str));
        question.roles = weights.keys().filter_map(|word| Role::named_by(word)).collect();
        let idea = |(word, weight): (String, f32)| Idea { weight, spellings: spellings(word) };
        question.ideas = weights.into_iter().map(idea).collect();
        Ok(question)
    }

    /// For a piece of code, whose like is wanted.
    pub fn sample(text: &str, snapshot: &Snapshot) -> Result<Self> {
        let (terms, mut counts) = (words::terms(text), BTreeMap::<_, f32>::new());
        terms.split_ascii_whitespace().for_each(|term| *counts.entry(term).or_default() += 1.0);
        let mut ranked = Vec::new();
        for (term, count) in counts {
            let (weight, frequency) = (1.0 + count.ln(), snapshot.frequency(term)?);
            let rarity = (1.0 + snapshot.chunk_count as f32 / frequency as f32).ln();
            ranked.extend((frequency > 0).then_some((weight * rarity, weight, term)));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let idea = |(_, weight, term): (f32, f32, &str)| Idea {
            weight,
            spellings: [(term.into(), 1.0)].into(),
        };
        let ideas = ranked.into_iter().take(MOST_IDEAS).map(idea).collect();
        Ok(Self { ideas, gist: words::distinct_parts([&*terms].into_iter()), ..Self::default() })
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
        forms.extend((last == "i").then(|| [body, "y"].concat()));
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

fn is_filler(word: &str) -> bool {
    const FILLERS: [&str; 54] = [
        "a", "about", "an", "and", "are", "as", "at", "be", "been", "between", "by", "can", "did",
        "do", "does", "during", "each", "for", "from", "has", "have", "how", "i", "if", "in",
        "into", "is", "it", "its", "like", "of", "on", "or", "that", "the", "their", "them",
        "these", "this", "through", "to", "used", "using", "via", "was", "we", "were", "what",
        "when", "where", "which", "why", "with", "without",
    ];
    FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(word))
}
