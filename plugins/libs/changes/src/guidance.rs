//! A repository's settings, rules and knowledge, as they stood before the change.
//!
//! They come from the base revision, so a change cannot rewrite the terms of its own review.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolpen_sdk::git::Repository;
use toolpen_sdk::{Error, Result};

use crate::secrets::mask_text;
use crate::settings::{REPOSITORY_FILE, REPOSITORY_KEYS, Settings};
use crate::yaml;

const KNOWLEDGE_FILE: &str = ".ollama-review-knowledge.yaml";
const KNOWLEDGE_KEYS: [&str; 3] = ["decisions", "patterns", "rules"];
const RULES_FOLDER: &str = ".ollama-review/rules";

/// A rule applies everywhere, so it ranks as if half of its words matched.
const RULE_RELEVANCE: f64 = 0.5;

pub struct Guidance {
    pub settings: Settings,
    /// Markdown, or empty.
    pub rules: String,
    knowledge: Vec<Note>,
    raw_knowledge: Option<Value>,
    /// A file that cannot be read must not stop the review of the change that mends it.
    pub warnings: Vec<String>,
}

struct Note {
    kind: &'static str,
    title: String,
    content: String,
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
            raw_knowledge: None,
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

        if let Some((settings, _)) =
            find(REPOSITORY_FILE).and_then(|name| guidance.yaml(name, read(name), &REPOSITORY_KEYS))
        {
            guidance.settings.apply(settings);
        }
        if guidance.settings.knowledge_base.enabled
            && let Some(name) = find(KNOWLEDGE_FILE)
            && let Some((Knowledge { decisions, patterns, rules }, raw)) =
                guidance.yaml(name, read(name), &KNOWLEDGE_KEYS)
        {
            let decisions = decisions.iter().map(|entry| entry.note("decision"));
            let patterns = patterns.iter().map(|entry| entry.note("pattern"));
            let rules = rules.iter().map(|rule| Note {
                kind: "rule",
                title: String::new(),
                content: rule.clone(),
                words: None,
            });
            guidance.raw_knowledge = Some(raw);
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

    /// The file's content as a `T`, and as JSON with the keys that `T` lacks too.
    fn yaml<T: DeserializeOwned>(
        &mut self,
        name: &str,
        text: Result<Option<String>, String>,
        keys: &[&'static str],
    ) -> Option<(T, Value)> {
        let value =
            self.or_warn(name, text.and_then(|text| yaml::parse(&text.unwrap_or_default())))?;
        for (key, meant) in yaml::misspelled_keys(&value, keys) {
            self.warnings
                .push(format!("{name}: {key:?} is not a setting, and was ignored. Is it {meant}?"));
        }
        let typed = toolpen_sdk::from_value(value.clone()).map_err(|error| error.to_string());
        Some((self.or_warn(name, typed)?, value))
    }

    fn or_warn<T>(&mut self, name: &str, outcome: Result<T, String>) -> Option<T> {
        outcome
            .map_err(|problem| self.warnings.push(format!("{name} was not applied: {problem}")))
            .ok()
    }

    /// The notes that bear most on `code`, as Markdown of at most `max_bytes`. Empty if none do.
    pub fn knowledge_for(&self, code: &str, max_bytes: usize) -> String {
        let mut text = String::new();
        for (_, Note { kind, title, content, .. }) in self.ranked(code) {
            let heading = if text.is_empty() { "## Team Knowledge\n" } else { "" };
            let item = if title.is_empty() {
                format!("{heading}\n- {content}")
            } else {
                format!("{heading}\n- {title} ({kind}): {content}")
            };
            if text.len() + item.len() <= max_bytes {
                text += &item;
            }
        }
        text
    }

    /// The same notes as JSON, with the file that they came from. None if there is no such file.
    pub fn knowledge_report(&self, code: &str) -> Option<Value> {
        let describe = |(relevance, note): (f64, &Note)| json!({ "type": note.kind, "title": note.title, "content": note.content, "relevance": relevance });
        let raw = self.raw_knowledge.as_ref()?;
        Some(
            json!({ "matches": self.ranked(code).into_iter().map(describe).collect::<Value>(), "totalEntries": self.knowledge.len(), "raw": raw }),
        )
    }

    fn ranked(&self, code: &str) -> Vec<(f64, &Note)> {
        let present = if self.knowledge.is_empty() { Vec::new() } else { words(code) };
        let relevance = |note: &Note| match &note.words {
            Some(words) => {
                words.iter().filter(|word| present.binary_search(word).is_ok()).count() as f64
                    / words.len().max(1) as f64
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
        ranked.truncate(self.settings.knowledge_base.max_entries);
        ranked
    }
}

impl Entry {
    fn note(&self, kind: &'static str) -> Note {
        let content =
            format!("{} {}", self.decision.trim(), self.context.trim()).trim_end().to_owned();
        let words = words(&format!("{} {content} {}", self.title, Value::from(&*self.tags)));
        Note { kind, title: self.title.clone(), content, words: Some(words) }
    }
}

/// Sorted and distinct. Very short words match anything, and are left out.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3);
    words.map(str::to_lowercase).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
