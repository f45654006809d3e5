//! `search_code` and `find_related_code`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::page::Room;
use toolpen_sdk::search::{self, Found, Hit, Passage, Seed};
use toolpen_sdk::user::{self, Level};
use toolpen_sdk::{Json, Result, bail};

use crate::{add_note, registry, repository};

/// Find source code by what it does, or a definition by its name. The index is made on first use
/// and follows edits. For exact text, or docs and config files, use search_text.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchCode {
    query: String,
    #[serde(flatten)]
    options: Options,
}

/// Find code that resembles a snippet, or lines of a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindRelatedCode {
    snippet: Option<String>,
    /// Used if there is no snippet. Relative to the repository.
    file_path: Option<String>,
    start_line: Option<f64>,
    end_line: Option<f64>,
    #[serde(flatten)]
    options: Options,
}

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// Default 5.
    #[schemars(range(min = 1, max = 20))]
    top_k: Option<f64>,
    /// Default: the first root.
    repository_path: Option<String>,
}

pub fn search_code(SearchCode { query, options }: SearchCode) -> Result<Json<Value>> {
    if query.trim().is_empty() {
        bail!("query is empty: say what the code does, or give a name");
    }
    options.find(("query", json!(query)), |path, limit| search::query(path, &query, limit))
}

pub fn find_related_code(arguments: FindRelatedCode) -> Result<Json<Value>> {
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let (seed, shown) = match (given(arguments.snippet), given(arguments.file_path)) {
        (Some(snippet), _) => (Seed::Text(snippet), json!({ "source": "snippet" })),
        (None, Some(path)) => {
            let [start_line, end_line] =
                [arguments.start_line, arguments.end_line].map(|line| line.map(|line| line as u32));
            let mut shown = json!({ "source": "file", "filePath": path });
            for (key, line) in [("startLine", start_line), ("endLine", end_line)] {
                if let Some(line) = line {
                    shown[key] = line.into();
                }
            }
            (Seed::Passage(Passage { path, start_line, end_line }), shown)
        }
        (None, None) => bail!("give a snippet or a file_path to compare with"),
    };
    arguments.options.find(("seed", shown), |path, limit| search::related(path, &seed, limit))
}

impl Options {
    fn find(
        &self,
        (key, asked): (&str, Value),
        search: impl FnOnce(&str, u32) -> Result<Found, String>,
    ) -> Result<Json<Value>> {
        let limit = self.top_k.unwrap_or(5.0);
        if !(1.0..=20.0).contains(&limit) {
            bail!("top_k must be from 1 to 20");
        }
        let path = repository(self.repository_path.as_deref())?;
        let Found { mut hits, chunks, note } = search(&path, limit as u32)?;
        // The answer is worth having even if the disk is full.
        if let Err(error) = registry::record_use(&path, chunks) {
            user::log(Level::Warning, &format!("the list of indexes was not updated: {error}"));
        }
        let notes = note.into_iter().chain(fit_to_page(&mut hits));
        let note = notes.reduce(|first, second| format!("{first}\n{second}"));
        let mut result = json!({ "repositoryPath": path, key: asked });
        result["results"] = hits.into_iter().map(describe).collect();
        add_note(&mut result, note, search::last_skipped());
        Ok(Json(result))
    }
}

/// Empties the content of the hits that do not fit a page, and says so.
fn fit_to_page(hits: &mut [Hit]) -> Option<String> {
    let mut room = Room::page();
    // As JSON, with its other fields.
    let fits = |hit: &&Hit| room.take(&format!("{:#}", describe((*hit).clone())));
    let whole = hits.iter().take_while(fits).count();
    let rest = &mut hits[whole..];
    rest.iter_mut().for_each(|hit| hit.content.clear());
    (!rest.is_empty()).then(|| {
        format!(
            "The content of the last {} results did not fit: read their lines from the files.",
            rest.len()
        )
    })
}

fn describe(hit: Hit) -> Value {
    json!({
        "filePath": hit.path,
        "startLine": hit.start_line,
        "endLine": hit.end_line,
        "content": hit.content,
        "score": (f64::from(hit.score) * 1e4).round() / 1e4,
    })
}
