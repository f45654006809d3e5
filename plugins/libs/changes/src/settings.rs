//! The user's `[plugins.review]` table, with the repository's `.ollama-review.yaml` on top.

use serde::{Deserialize, Serialize};
use toolpen_sdk::{Result, bail, user};

pub const REPOSITORY_FILE: &str = ".ollama-review.yaml";
pub const REPOSITORY_KEYS: [&str; 12] = [
    "prompts",
    "commit_message",
    "frameworks",
    "diff_filter",
    "ignore_paths",
    "ignore_patterns",
    "max_file_lines",
    "ignore_formatting_only",
    "context_gathering",
    "ignore_context_paths",
    "secret_scanner",
    "exclude_patterns",
];

#[derive(Deserialize)]
#[serde(default)]
pub struct Settings {
    pub temperature: f64,
    /// The window to review in. None fits it to the model.
    pub num_ctx: Option<u32>,
    pub profile: String,
    pub custom_profiles: Vec<Profile>,
    pub frameworks: Vec<String>,
    pub default_base_branch: String,
    pub prompts: Prompts,
    pub diff_filter: DiffFilter,
    pub context_gathering: ContextGathering,
    pub knowledge_base: KnowledgeBase,
    pub secret_scanner: SecretScanner,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Prompts {
    pub review: Option<String>,
    pub commit_message: Option<String>,
}

/// The lists add to the built-in ones. A glob that starts with `!` keeps the files that it matches.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DiffFilter {
    pub ignore_paths: Vec<String>,
    pub ignore_patterns: Vec<String>,
    pub max_file_lines: Option<usize>,
    pub ignore_formatting_only: Option<bool>,
}

#[derive(Deserialize, Serialize)]
#[serde(default, rename_all(serialize = "camelCase"))]
pub struct ContextGathering {
    pub enabled: bool,
    pub max_files: usize,
    pub include_tests: bool,
    pub include_type_definitions: bool,
    pub ignore_context_paths: Vec<String>,
    char_budget: Budget,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "expected \"auto\" or a number")]
enum Budget {
    Chars(usize),
    Named(Auto),
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Auto {
    Auto,
}

#[derive(Deserialize, Serialize)]
#[serde(default, rename_all(serialize = "camelCase"))]
pub struct KnowledgeBase {
    pub enabled: bool,
    pub max_entries: usize,
}

#[derive(Deserialize)]
#[serde(default)]
pub struct SecretScanner {
    pub enabled: bool,
    /// Globs for files whose credentials are no finding. They are still masked.
    pub exclude_patterns: Vec<String>,
}

#[derive(Clone, Deserialize)]
pub struct Profile {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub focus_areas: Vec<String>,
    #[serde(default)]
    pub severity: Strictness,
    pub include_explanations: Option<bool>,
    pub group: Option<String>,
    pub compliance_context: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Strictness {
    Lenient,
    #[default]
    Balanced,
    Strict,
}

/// What a repository may set. Its file has other keys too, for other tools.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RepositorySettings {
    prompts: Prompts,
    frameworks: Option<Vec<String>>,
    diff_filter: DiffFilter,
    context_gathering: ContextGathering,
    /// Only its `exclude_patterns` count: a repository cannot turn masking off.
    secret_scanner: SecretScanner,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            temperature: 0.0,
            num_ctx: None,
            profile: "general".into(),
            custom_profiles: Vec::new(),
            frameworks: Vec::new(),
            default_base_branch: String::new(),
            prompts: Prompts::default(),
            diff_filter: DiffFilter::default(),
            context_gathering: ContextGathering::default(),
            knowledge_base: KnowledgeBase::default(),
            secret_scanner: SecretScanner::default(),
        }
    }
}

impl Default for ContextGathering {
    fn default() -> Self {
        Self {
            enabled: true,
            max_files: 10,
            include_tests: true,
            include_type_definitions: true,
            ignore_context_paths: Vec::new(),
            char_budget: Budget::Named(Auto::Auto),
        }
    }
}

impl ContextGathering {
    pub fn budget(&self) -> usize {
        if let Budget::Chars(chars) = self.char_budget { chars } else { 32_000 }
    }

    /// For code that goes to the client. Unless the user gives a number, it leaves a part of the page free.
    pub fn budget_in_result(&self) -> usize {
        match self.char_budget {
            Budget::Chars(chars) => chars,
            Budget::Named(_) => self.budget().min((user::page_size() as usize / 3 * 2).max(2000)),
        }
    }
}

impl Default for KnowledgeBase {
    fn default() -> Self {
        Self { enabled: true, max_entries: 10 }
    }
}

impl Default for SecretScanner {
    fn default() -> Self {
        Self { enabled: true, exclude_patterns: Vec::new() }
    }
}

impl Settings {
    pub fn of_user() -> Result<Self> {
        toolpen_sdk::settings("review")
    }

    pub fn apply(&mut self, repository: RepositorySettings) {
        let RepositorySettings {
            prompts,
            frameworks,
            diff_filter,
            context_gathering,
            secret_scanner,
        } = repository;
        self.secret_scanner.exclude_patterns.extend(secret_scanner.exclude_patterns);
        self.context_gathering.ignore_context_paths.extend(context_gathering.ignore_context_paths);
        let given =
            |template: Option<String>| template.filter(|template| !template.trim().is_empty());
        self.prompts.review = given(prompts.review).or(self.prompts.review.take());
        self.prompts.commit_message =
            given(prompts.commit_message).or(self.prompts.commit_message.take());
        self.frameworks = frameworks.unwrap_or(std::mem::take(&mut self.frameworks));
        let filter = &mut self.diff_filter;
        filter.ignore_paths.extend(diff_filter.ignore_paths);
        filter.ignore_patterns.extend(diff_filter.ignore_patterns);
        filter.max_file_lines = diff_filter.max_file_lines.or(filter.max_file_lines);
        filter.ignore_formatting_only =
            diff_filter.ignore_formatting_only.or(filter.ignore_formatting_only);
    }
}

/// The branch to compare with, for a caller that names none.
pub fn default_base() -> Result<String> {
    match Settings::of_user()?.default_base_branch {
        base if base.is_empty() => bail!(
            "the branch scope needs base_ref, or the setting plugins.review.default_base_branch"
        ),
        base => Ok(base),
    }
}
