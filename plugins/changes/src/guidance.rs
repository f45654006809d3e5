//! A repository's settings, rules and knowledge, as they stood before the change.
//!
//! They come from the base revision, so a change cannot rewrite the terms of its own review.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolpen_sdk::git::Repository;
use toolpen_sdk::{Error, Result};

use crate::secrets::mask_text;
use crate::settings::{self, REPOSITORY_FILE, Settings};

const KNOWLEDGE_FILE: &str = ".ollama-review-knowledge.yaml";
const RULES_FOLDER: &str = ".ollama-review/rules";

/// A rule applies everywhere, so it ranks as if half of its words matched.
const RULE_RELEVANCE: f32 = 0.5;

pub struct Guidance {
    pub settings: Settings,
    /// Markdown, or empty.
    pub rules: String,
    knowledge: Vec<Note>,
    /// A file that cannot be read must not stop the review of the change that mends it.
    pub warnings: Vec<String>,
}

struct Note {
    text: String,
    /// None for a rule.
    words: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Knowledge {
    decisions: Vec<Entry>,
    patterns: Vec<Entry>,
    rules: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(alias = "name")]
    title: String,
    #[serde(alias = "description")]
    decision: String,
    #[serde(alias = "example")]
    context: String,
    tags: Vec<Value>,
}

impl Guidance {
    /// `base` is the repository and the commit to read, if there are any.
    pub fn load(base: Option<(&Repository, &str)>) -> Result<Self> {
        let mut guidance = Self {
            settings: Settings::of_user()?,
            rules: String::new(),
            knowledge: Vec::new(),
            warnings: Vec::new(),
        };
        let Some((repository, commit)) = base else {
            return Ok(guidance);
        };
        let top = repository.list_folder(commit, "")?;
        let read = |name: &str| {
            repository.read_text(commit, name).map_err(|error| Error::from(error).to_string())
        };
        // The name as it is spelled in this repository.
        let find = |name: &str| {
            top.iter().find(|found| found.to_lowercase().replace(".yml", ".yaml") == name)
        };

        if let Some(settings) =
            find(REPOSITORY_FILE).and_then(|name| guidance.yaml(name, read(name)))
        {
            guidance.settings.apply(settings);
        }
        let knowledge = find(KNOWLEDGE_FILE).filter(|_| guidance.settings.knowledge_base.enabled);
        if let Some(Knowledge { decisions, patterns, rules }) =
            knowledge.and_then(|name| guidance.yaml(name, read(name)))
        {
            let decisions = decisions.iter().map(|entry| entry.note("Decision"));
            let patterns = patterns.iter().map(|entry| entry.note("Pattern"));
            let rules =
                rules.iter().map(|rule| Note { text: format!("- Rule: {rule}"), words: None });
            guidance.knowledge = decisions.chain(patterns).chain(rules).collect();
        }
        if find(".ollama-review").is_some() {
            let names = repository
                .list_folder(commit, RULES_FOLDER)
                .map_err(|error| Error::from(error).to_string());
            for name in guidance.or_warn(RULES_FOLDER, names).unwrap_or_default() {
                let path = format!("{RULES_FOLDER}/{name}");
                if let Some((stem, _)) =
                    name.rsplit_once('.').filter(|(_, end)| end.eq_ignore_ascii_case("md"))
                    && let Some(text) = guidance
                        .or_warn(&path, read(&path))
                        .flatten()
                        .filter(|text| !text.trim().is_empty())
                {
                    let heading = if guidance.rules.is_empty() { "## Team Rules" } else { "" };
                    guidance.rules += &format!(
                        "{heading}\n\n### {stem}\n\n{}",
                        mask_text(text.replace("\r\n", "\n").trim())
                    );
                }
            }
        }
        Ok(guidance)
    }

    fn yaml<T: DeserializeOwned>(
        &mut self,
        name: &str,
        text: Result<Option<String>, String>,
    ) -> Option<T> {
        self.or_warn(name, text.and_then(|text| settings::parse_yaml(&text.unwrap_or_default())))
    }

    fn or_warn<T>(&mut self, name: &str, outcome: Result<T, String>) -> Option<T> {
        outcome
            .map_err(|problem| self.warnings.push(format!("{name} was not applied: {problem}")))
            .ok()
    }

    /// The notes that bear most on `code`, as Markdown of at most `most_bytes`. Empty if none do.
    pub fn knowledge_for(&self, code: &str, most_bytes: usize) -> String {
        if self.knowledge.is_empty() {
            return String::new();
        }
        let present = words(code);
        let relevance = |note: &Note| match &note.words {
            Some(words) => {
                words.iter().filter(|word| present.binary_search(word).is_ok()).count() as f32
                    / words.len().max(1) as f32
            }
            None => RULE_RELEVANCE,
        };
        let mut ranked: Vec<_> = self
            .knowledge
            .iter()
            .map(|note| (relevance(note), note))
            .filter(|(relevance, _)| *relevance > 0.0)
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut text = String::new();
        for (_, note) in ranked.into_iter().take(self.settings.knowledge_base.max_entries) {
            let heading = if text.is_empty() { "## Team Knowledge\n" } else { "" };
            if text.len() + heading.len() + note.text.len() < most_bytes {
                text.extend([heading, "\n", &note.text]);
            }
        }
        text
    }
}

impl Entry {
    fn note(&self, kind: &str) -> Note {
        let text = format!("{}: {} {}", self.title, self.decision.trim(), self.context.trim());
        let words = words(&format!("{text} {}", Value::from(&*self.tags)));
        Note { text: format!("- {kind}, {}", text.trim_end()), words: Some(words) }
    }
}

/// Sorted and distinct. Very short words match anything, and are left out.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3);
    words.map(str::to_lowercase).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
