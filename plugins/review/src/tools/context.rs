//! `get_review_context`.

use changes::change::Change;
use changes::context::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::git::Scope;
use toolpen_sdk::{Json, Result};

use crate::profiles;

/// Get what a reviewer of the staged change needs: the definitions around it and those it uses, its
/// callers and tests, and the team's rules.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetReviewContext {
    repository_path: Option<String>,
}

pub fn get_review_context(arguments: GetReviewContext) -> Result<Json<Value>> {
    let change = Change::of_scope(arguments.repository_path.as_deref(), &Scope::Staged)?;
    if change.files.is_empty() {
        return Ok(Json(json!({ "error": change.explained("No changes are staged.") })));
    }
    let guidance = &change.guidance;
    let settings = &guidance.settings;
    let chosen = profiles::choose(None, settings)?;
    let related = settings.context_gathering.enabled.then(|| match change.context() {
        Ok(context) => related_files(&change, context),
        Err(error) => json!({ "error": error.to_string() }),
    });
    let parts = [
        ("relatedFiles", related),
        ("knowledgeBase", guidance.knowledge_report(&change.patch())),
        ("rules", (!guidance.rules.is_empty()).then(|| guidance.rules.as_str().into())),
        (
            "profile",
            Some(json!({
                "name": chosen.profile.name,
                "description": chosen.profile.description,
                "focusAreas": chosen.profile.focus_areas,
                "severity": chosen.profile.severity,
                "includeExplanations": chosen.profile.include_explanations != Some(false),
                "promptContext": chosen.text,
            })),
        ),
        ("frameworks", Some(json!(settings.frameworks))),
        ("skills", Some(json!([]))),
        (
            "warnings",
            Some(change.warnings()).filter(|warnings| !warnings.is_empty()).map(Into::into),
        ),
    ];
    Ok(Json(parts.into_iter().filter_map(|(name, part)| Some((name, part?))).collect()))
}

fn related_files(change: &Change, context: Context) -> Value {
    let count = |reason| context.files.iter().filter(|file| file.reason == reason).count();
    let chars: usize = context.files.iter().map(|file| file.char_count).sum();
    json!({
        "files": context.files,
        "summary": format!("{} related files, {chars} characters. {} more did not fit.", context.files.len(), context.left_out),
        "stats": {
            "changedFiles": change.included().count(),
            "importsFound": context.imports_found,
            "filesIncluded": context.files.len(),
            "filesSkipped": context.left_out,
            "testFilesFound": count("test"),
            "typeDefFilesFound": count("type-definition"),
            "totalChars": chars,
        },
    })
}
