//! Which names are read-only, because editors, agents or shells run them without being asked.
//!
//! New tools appear all the time, and nearly all keep their settings under a hidden name. So every
//! hidden name is protected, unless it is known to be harmless.

use std::path::Path;

use crate::base::glob::name_matches;
use crate::capabilities::workspace::git_dir::Layout;
use crate::capabilities::workspace::spelling::fold;

/// Hidden names that hold data, or what runs only when somebody builds, lints or pushes.
const HARMLESS: &str = "
    .*ignore .gitattributes .gitkeep .keep .mailmap .git-blame-ignore-revs .gitmessage .editorconfig .*.md .*.txt
    .env .env.* .env-* .*.example .*.sample .*.template .*-version .nvmrc .tool-versions
    .ollama-review .ollama-review.* .ollama-review-knowledge.*
    .github .gitlab .gitlab-ci* .gitea .forgejo .circleci .buildkite .ci .woodpecker* .drone.* .travis* .cirrus.*
    .appveyor.* .azure-pipelines* .semaphore .tekton .teamcity .readthedocs.* .codecov.* .coveragerc .coveralls.*
    .goreleaser.* .releaserc* .release-please* .renovaterc* .dependabot .mergify.* .changeset .changes .bumpversion.*
    .prettierrc* .eslintrc* .stylelintrc* .oxlintrc* .babelrc* .swcrc .browserslistrc .postcssrc* .mocharc* .nycrc*
    .c8rc* .commitlintrc* .markdownlint* .yamllint* .hadolint.* .shellcheckrc .codespellrc .cspell.* .typos.toml
    .vale.ini .flake8 .pylintrc .isort.cfg .ruff.toml .mypy.ini .rustfmt.toml .clippy.toml .taplo.toml .golangci.*
    .clang-format .clang-tidy .rubocop* .rspec .yardopts .scalafmt.conf .swiftlint.* .swift-format .swiftformat
    .stylua.toml .formatter.exs .credo.exs .php-cs-fixer* .gitleaks.toml .terraform.lock.hcl
    .storybook .vitepress .vuepress .well-known .htaccess .nojekyll .docker .sqlx .snapshots .ebextensions .tmp
    .ds_store .*.swp .coverage .*_cache .secrets.baseline .cz.*";

/// What runs on its own though its name is not hidden.
const NOT_HIDDEN: [&str; 13] = [
    "*.code-workspace",
    "*.sublime-project",
    "opencode.json*",
    "crush.json",
    "mise.toml",
    "mise.*.toml",
    "lefthook*.yml",
    "lefthook*.yaml",
    "lefthook*.toml",
    "lefthook*.json",
    "sitecustomize.py",
    "usercustomize.py",
    CACHE_MARKER,
];

/// A folder that holds this file is not searched for links, so no tool may make one.
pub const CACHE_MARKER: &str = "cachedir.tag";

/// The mark of a virtual environment, whose Python editors start.
pub const PYTHON_MARKER: &str = "pyvenv.cfg";

/// Folders that are harmless themselves, in which agents and shells keep settings too.
const SHARED_FOLDERS: [&str; 2] = [".github", ".gitlab"];

/// What is harmless directly inside one of those.
const HARMLESS_IN_SHARED: &str = "workflows actions scripts ci codeql linters codeowners *_template *_templates assets images \
    img media docs *.md *.txt *.yml *.yaml *.toml *.png *.svg *.sh *.py *.js renovate.json* *matcher.json *matchers";

const MISE_SETTINGS: [&str; 2] = ["mise/conf.d", "mise/config.toml"];

// These stand in `workspace.writable` for places that are not known by one name.
pub const GIT_HOOKS: &str = "git hooks";
pub const GIT_SETTINGS: &str = "git settings";
pub const PYTHON: &str = "python environments";

pub struct ProtectedNames {
    /// The entries of `workspace.writable`, folded.
    lifted: Vec<String>,
}

impl ProtectedNames {
    pub fn new(writable: &[String]) -> Self {
        Self { lifted: writable.iter().map(|entry| tidy(entry)).collect() }
    }

    pub fn is_lifted(&self, label: &str) -> bool {
        self.lifted.iter().any(|entry| entry == label)
    }

    /// The entry of `workspace.writable` that `path` needs, if a name below `top` protects it.
    pub fn label_for(&self, top: &Path, path: &Path) -> Option<String> {
        let depth = path.iter().count().saturating_sub(top.iter().count());
        let (level, label) =
            path.ancestors().take(depth).enumerate().find_map(|(level, place)| {
                Some((level, label_of(place).filter(|label| !self.is_lifted(label))?))
            })?;
        // Agents keep linked worktrees in their own hidden folder. Each is a project like any other.
        let mut folders_between = path.ancestors().take(level).skip(1);
        if folders_between.any(|folder| Layout::of(folder).is_linked_worktree()) {
            return None;
        }
        Some(label)
    }
}

/// The entry of `workspace.writable` that the last name of `place` needs, if it is protected.
fn label_of(place: &Path) -> Option<String> {
    let name = fold(place.file_name()?);
    if name.starts_with('.') && !name_matches(HARMLESS.split_whitespace(), &name) {
        return Some(name.into());
    }
    if matches!(&*name, "site-packages" | "dist-packages" | PYTHON_MARKER) {
        return Some(PYTHON.into());
    }
    if let Some(pattern) = NOT_HIDDEN.into_iter().find(|pattern| name_matches([*pattern], &name)) {
        return Some(pattern.into());
    }
    let folder = fold(place.parent()?.file_name()?);
    let both = format!("{folder}/{name}");
    let is_unknown_in_shared = SHARED_FOLDERS.contains(&&*folder)
        && !name.starts_with('.')
        && !name_matches(HARMLESS_IN_SHARED.split_whitespace(), &name);
    (is_unknown_in_shared || MISE_SETTINGS.contains(&&*both)).then_some(both)
}

/// The entries of `workspace.writable` that are not hidden names.
pub fn liftable_labels() -> Vec<&'static str> {
    [&NOT_HIDDEN[..], &MISE_SETTINGS, &[GIT_HOOKS, GIT_SETTINGS, PYTHON]].concat()
}

/// Whether this entry of `workspace.writable` names something that is protected and need not be.
pub fn can_be_lifted(entry: &str) -> bool {
    let entry = tidy(entry);
    let is_in_shared =
        entry.split_once('/').is_some_and(|(folder, _)| SHARED_FOLDERS.contains(&folder));
    let is_hidden_name = entry.starts_with('.') && !entry.contains(['/', '*']) && entry != ".git";
    liftable_labels().contains(&&*entry) || is_hidden_name || is_in_shared
}

fn tidy(entry: &str) -> String {
    fold(entry.trim_end_matches('/').as_ref()).into()
}
