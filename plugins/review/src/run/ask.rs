//! Splits a change into parts that fit the model, and gets the model's claims about each.

use changes::change::{Change, File};
use changes::context::{Context, Gatherer};
use changes::lines::{self, Line, Sign};
use changes::model::{Model, json_in};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toolpen_sdk::markdown::fence;
use toolpen_sdk::models::{self, Reply, Request};
use toolpen_sdk::store::{self, Shelf};
use toolpen_sdk::{Error, Result, user};

use super::consult::Consulted;
use super::locate::{self, Claim};
use crate::prompt;

/// How often a part is halved when it proves too much for the model.
const MAX_SPLITS: u32 = 3;

/// A part of this many bytes is not split again.
const MIN_SPLIT_BYTES: usize = 200;

/// The fence around a part, and the line breaks between its sections.
const MARKUP_BYTES: usize = 28;

/// A finding at the schema's longest, and the most that one reply may hold.
const TOKENS_PER_FINDING: u32 = 280;
const MAX_FINDINGS: u32 = 10;

/// Lines of one file. A file never shares a part, so editing one leaves the others cached.
#[derive(Clone)]
pub struct Part<'a> {
    /// An index into the change's files.
    pub file: usize,
    pub lines: Vec<Line<'a>>,
    splits: u32,
}

pub struct Outcome<'a> {
    pub part: Part<'a>,
    /// An error says why the part was not reviewed.
    pub claims: Result<Vec<Claim>, String>,
}

pub struct Reviewer<'a, 'm> {
    change: &'a Change,
    model: &'m Model,
    instructions: String,
    schema: Value,
    max_findings: usize,
    /// The bytes that one part may take, with its title and notes.
    room: usize,
    /// The related code of each file, in Markdown.
    related: Vec<String>,
}

/// Why a reply gave no claims.
enum Failure {
    /// A smaller part may succeed.
    TooMuch(String),
    Final(String),
}

impl<'a, 'm> Reviewer<'a, 'm> {
    pub fn new(
        change: &'a Change,
        model: &'m Model,
        profile: &str,
        consulted: &Consulted,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut instructions = prompt::shared(change, profile);
        let looked_up = consulted.to_markdown(model.room_beside(&instructions)? / 4);
        if !looked_up.is_empty() {
            instructions = prompt::join([instructions, looked_up]);
        }
        let max_findings = (model.reply_tokens / TOKENS_PER_FINDING).clamp(1, MAX_FINDINGS);
        // The message comes first: asked for a quote first, a small model copies the top line.
        // The limits make even a model that rambles close its JSON within the room for the reply.
        let text = |max: u32| json!({ "type": "string", "maxLength": max });
        let filled = |max: u32| json!({ "type": "string", "minLength": 1, "maxLength": max });
        let finding = json!({
            "type": "object",
            "properties": {
                "message": filled(300),
                "quote": filled(160),
                "severity": { "enum": ["critical", "high", "medium", "low", "info"] },
                "suggestion": text(200),
            },
            "required": ["message", "quote", "severity", "suggestion"],
        });
        let findings = json!({ "type": "array", "items": finding, "maxItems": max_findings });
        let room = model.room_beside(&instructions)?;
        let related = related_code(change, room / 4).unwrap_or_else(|error| {
            warnings.push(format!("the related code could not be gathered: {error}"));
            vec![String::new(); change.files.len()]
        });
        Ok(Self {
            room,
            related,
            schema: json!({ "type": "object", "properties": { "findings": findings }, "required": ["findings"] }),
            max_findings: max_findings as usize,
            change,
            model,
            instructions,
        })
    }

    pub fn review_all(&self) -> Result<Vec<Outcome<'a>>> {
        let included =
            self.change.files.iter().enumerate().filter(|(_, file)| file.dropped.is_none());
        let mut waiting: Vec<Part> = Vec::new();
        for (index, file) in included {
            let notes = self.change.guidance.knowledge_for(file.hunks(), self.room_for_notes());
            let mut reserved = file.title().len() + self.related[index].len() + MARKUP_BYTES;
            if !notes.is_empty() {
                reserved += self.room_for_notes();
            }
            waiting.extend(parts(
                index,
                file.lines(),
                self.room.saturating_sub(reserved).max(self.room / 4),
                0,
            ));
        }

        let mut outcomes = Vec::new();
        let mut done = 0;
        while !waiting.is_empty() {
            let round = std::mem::take(&mut waiting);
            let replies = self.ask_all(&round, done)?;
            done += round.len();
            for (part, reply) in round.into_iter().zip(replies) {
                let is_too_much = match &reply {
                    // A reply that is full of real findings may have had no room for more.
                    Ok(claims) => locate::count_places(claims, &part) >= self.max_findings,
                    Err(failure) => matches!(failure, Failure::TooMuch(_)),
                };
                let is_split =
                    is_too_much && part.splits < MAX_SPLITS && part.size() > MIN_SPLIT_BYTES;
                if is_split {
                    waiting.extend(parts(
                        part.file,
                        part.lines.iter().copied(),
                        part.size() * 3 / 5,
                        part.splits + 1,
                    ));
                }
                match reply {
                    Ok(claims) => outcomes.push(Outcome { part, claims: Ok(claims) }),
                    Err(_) if is_split => {}
                    Err(Failure::TooMuch(problem) | Failure::Final(problem)) => {
                        outcomes.push(Outcome { part, claims: Err(problem) })
                    }
                }
            }
        }
        Ok(outcomes)
    }

    /// The claims about each part, from the cache where it has them.
    fn ask_all(
        &self,
        parts: &[Part],
        done_before: usize,
    ) -> Result<Vec<Result<Vec<Claim>, Failure>>> {
        let keys: Vec<_> = parts.iter().map(|part| self.cache_key(&self.request(part))).collect();
        let cached = |key: &String| {
            Claim::parse_all(&serde_json::from_slice(&store::get(Shelf::Cache, key).ok()??).ok()?)
        };
        let mut replies: Vec<_> = keys.iter().map(|key| cached(key).map(Ok)).collect();
        let missing: Vec<_> = (0..parts.len()).filter(|&index| replies[index].is_none()).collect();

        let mut done = done_before + parts.len() - missing.len();
        let requests = missing.iter().map(|&index| (index as u32, self.request(&parts[index])));
        models::chat_all(self.model.connection.as_deref(), requests, |id, reply| {
            let index = id as usize;
            replies[index] = Some(parse_reply(reply).map(|(claims, json)| {
                if let Err(problem) =
                    store::set(Shelf::Cache, &keys[index], json.to_string().as_bytes())
                {
                    user::log(user::Level::Warning, &format!("a review was not cached: {problem}"));
                }
                claims
            }));
            done += 1;
            user::progress(
                done as u32,
                (done_before + parts.len()) as u32,
                &self.change.files[parts[index].file].path,
            );
        })?;
        Ok(replies.into_iter().map(|reply| reply.expect("every request has an outcome")).collect())
    }

    fn request(&self, part: &Part) -> Request {
        let code = lines::render(&part.lines);
        let notes = self.change.guidance.knowledge_for(&code, self.room_for_notes());
        let text = prompt::join([
            notes,
            self.related[part.file].clone(),
            format!("{}\n{}", self.change.files[part.file].title(), fence("diff", &code)),
        ]);
        self.model.request(&self.instructions, text, Some(&self.schema), self.model.reply_tokens)
    }

    fn room_for_notes(&self) -> usize {
        self.room / 4
    }

    fn cache_key(&self, request: &Request) -> String {
        let texts = request.messages.iter().map(|message| &message.content);
        let texts = texts
            .chain([&self.model.identity, &request.model])
            .chain(&request.format)
            .chain(&request.options);
        let hash = texts.fold(Sha256::new(), |hash, text| {
            hash.chain_update(text.len().to_le_bytes()).chain_update(text)
        });
        hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Outcome<'_> {
    /// One failure for each file that the model should have read.
    pub fn all_failed(change: &Change, problem: &str) -> Vec<Self> {
        let files = change.files.iter().enumerate();
        let unread = files.filter(|(_, file)| file.dropped.is_none() && !file.hunks().is_empty());
        let failure = |(file, _)| Self {
            part: Part { file, lines: Vec::new(), splits: 0 },
            claims: Err(problem.into()),
        };
        unread.map(failure).collect()
    }
}

impl Part<'_> {
    fn size(&self) -> usize {
        lines::render(&self.lines).len()
    }
}

/// Each file has a budget of its own, so that a change to one leaves the others' prompts as they were.
fn related_code(change: &Change, budget: usize) -> Result<Vec<String>> {
    let settings = &change.guidance.settings.context_gathering;
    let mut gatherer =
        (settings.enabled && change.has_context()).then(|| Gatherer::new(change)).transpose()?;
    let related = |file: &File| {
        let gatherer = gatherer
            .as_mut()
            .filter(|gatherer| file.dropped.is_none() && gatherer.knows(&file.path));
        let snippets = gatherer.map(|gatherer| gatherer.dependencies(file)).unwrap_or_default();
        Context::within(snippets, budget.min(settings.budget()), settings.max_files).to_markdown()
    };
    Ok(change.files.iter().map(related).collect())
}

/// A run that holds only unchanged lines has nothing to review.
fn parts<'a>(
    file: usize,
    lines: impl Iterator<Item = Line<'a>>,
    max: usize,
    splits: u32,
) -> impl Iterator<Item = Part<'a>> {
    let runs = lines::split(lines, max)
        .into_iter()
        .filter(|run| run.iter().any(|line| line.sign != Sign::Context));
    runs.map(move |lines| Part { file, lines, splits })
}

fn parse_reply(reply: Result<Reply, models::Error>) -> Result<(Vec<Claim>, Value), Failure> {
    let reply = reply.map_err(|error| match error {
        models::Error::TooLong(problem) => Failure::TooMuch(problem),
        // Ollama ends a reply that repeats itself, and a smaller part leads the model elsewhere.
        models::Error::Unfinished(problem) => Failure::TooMuch(problem),
        other => Failure::Final(Error::from(other).to_string()),
    })?;
    match json_in(&reply.text).and_then(|json| Some((Claim::parse_all(&json)?, json))) {
        Some(parsed) => Ok(parsed),
        None if reply.cut => {
            Err(Failure::TooMuch("the model's reply ran too long, and was cut".into()))
        }
        None => Err(Failure::Final("the model's reply is not the JSON that was asked for".into())),
    }
}
