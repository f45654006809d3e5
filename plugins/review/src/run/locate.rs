//! Checks what a model claims against the change. Its quote is the only evidence.

use std::collections::BTreeSet;

use changes::change::{Change, File};
use changes::lines::{Line, Sign};
use changes::secrets::mask_text;
use serde_json::Value;
use toolpen_sdk::git::Status;
use toolpen_sdk::page;

use super::ask::Part;
use crate::finding::{Finding, Severity, reports_nothing};

/// A shorter quote counts only if it is a whole line.
const MIN_FRAGMENT_CHARS: usize = 6;
const MAX_QUOTE_CHARS: usize = 300;

const NO_REASON: &str = "The model marked this line, and gave no reason.";

/// A finding as the model gave it.
pub struct Claim {
    severity: Severity,
    message: String,
    quote: String,
    suggestion: Option<String>,
    /// Models that ignore the schema name a file and a line. Those only break ties.
    file: Option<String>,
    line: Option<u64>,
}

impl Claim {
    /// None unless the reply is a list of findings, each with a message.
    pub fn parse_all(reply: &Value) -> Option<Vec<Self>> {
        let claims = reply.get("findings")?.as_array()?.iter().map(|finding| {
            let text = |field: &str| finding[field].as_str().map(|text| mask_text(text.trim()));
            Some(Self {
                severity: text("severity")
                    .and_then(|level| Severity::named_in(&level))
                    .unwrap_or(Severity::Medium),
                message: Some(text("message")?)
                    .filter(|message| !message.is_empty())
                    .unwrap_or(NO_REASON.into()),
                quote: text("quote").unwrap_or_default(),
                suggestion: text("suggestion").filter(|code| !code.is_empty()).map(without_signs),
                file: text("file"),
                line: finding["line"].as_u64(),
            })
        });
        let mut claims = claims.collect::<Option<Vec<_>>>()?;
        claims.retain(|claim| {
            !reports_nothing(&claim.message)
                && (claim.message != NO_REASON || !claim.quote.is_empty())
        });
        Some(claims)
    }

    /// The line that the quote starts on. A whole line wins over a piece, and then a changed one.
    fn find_in<'a>(&self, lines: &[Line<'a>]) -> Option<Line<'a>> {
        let quote: Vec<_> = self
            .quote
            .trim_matches('`')
            .lines()
            .map(squeeze)
            .filter(|line| !line.is_empty())
            .collect();
        let (first, rest) = quote.split_first()?;
        let texts: Vec<_> = lines.iter().map(|line| squeeze(line.text)).collect();
        // The model may or may not have copied the diff's sign.
        let forms = |quoted: &'_ String| {
            [quoted.clone(), quoted.strip_prefix(['+', '-']).unwrap_or(quoted).to_owned()]
        };
        let likely_sign = if first.starts_with('-') { Sign::Removed } else { Sign::Added };
        let first = forms(first);
        let candidates =
            lines.iter().zip(&texts).enumerate().filter_map(|(index, (line, text))| {
                let is_whole = !text.is_empty() && first.contains(text);
                let is_piece = first
                    .iter()
                    .any(|form| form.len() >= MIN_FRAGMENT_CHARS && text.contains(form));
                let nearby = &texts[index..texts.len().min(index + 3 * quote.len() + 3)];
                let follows = |quoted| {
                    forms(quoted).iter().any(|form| nearby.iter().any(|text| text.contains(form)))
                };
                let distance = self.line.map_or(0, |claimed| claimed.abs_diff(line.number.into()));
                let rank =
                    (!is_whole, line.sign != likely_sign, line.sign == Sign::Context, distance);
                ((is_whole || is_piece) && rest.iter().all(follows)).then_some((rank, *line))
            });
        candidates.min_by_key(|(rank, _)| *rank).map(|(_, line)| line)
    }
}

/// The claim as a finding, whose `line` is none if the quote is not in the change.
pub fn locate(claim: &Claim, part: &Part, change: &Change) -> Finding {
    let own = &change.files[part.file];
    let anywhere_in = |file: &'_ File| {
        claim
            .find_in(&file.lines().collect::<Vec<_>>())
            .map(|line| (file.path.clone(), place(file, &line), quoted(line.text)))
    };
    let named =
        claim.file.as_ref().and_then(|path| change.included().find(|file| file.path == *path));
    let in_part = claim
        .find_in(&part.lines)
        .map(|line| (own.path.clone(), place(own, &line), quoted(line.text)));
    let (file, line, quote) =
        match in_part.or_else(|| anywhere_in(own)).or_else(|| anywhere_in(named?)) {
            Some((file, line, quote)) => (file, Some(line), quote),
            None => (named.unwrap_or(own).path.clone(), None, claim.quote.clone()),
        };
    Finding {
        severity: claim.severity,
        message: claim.message.clone(),
        file: Some(file),
        line,
        suggestion: claim
            .suggestion
            .clone()
            .filter(|suggestion| squeeze(suggestion) != squeeze(&quote)),
        quote: Some(quote),
    }
}

/// On how many different lines of the part the claims are borne out.
pub fn count_places(claims: &[Claim], part: &Part) -> usize {
    claims
        .iter()
        .filter_map(|claim| claim.find_in(&part.lines))
        .map(|line| line.number)
        .collect::<BTreeSet<_>>()
        .len()
}

/// A line that exists: a removed one points at its neighbour, or into the old file if that is gone.
fn place(file: &File, line: &Line) -> u32 {
    match line.sign {
        Sign::Removed if file.status == Status::Deleted => line.old_number,
        Sign::Removed => {
            let last = file.lines().filter(|line| line.sign != Sign::Removed).last();
            line.number.min(last.map_or(1, |last| last.number)).max(1)
        }
        _ => line.number,
    }
}

pub fn quoted(line: &str) -> String {
    page::first_chars(line.trim(), MAX_QUOTE_CHARS).into()
}

/// A model that has read a diff tends to answer in one.
fn without_signs(code: String) -> String {
    let lines =
        code.lines().map(|line| line.strip_prefix('+').filter(|rest| !rest.starts_with('+')));
    lines
        .collect::<Option<Vec<_>>>()
        .map(|lines| lines.join("\n").trim().to_owned())
        .unwrap_or(code)
}

/// Models are careless with white space.
fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}
