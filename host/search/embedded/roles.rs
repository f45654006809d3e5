//! What a file is for, judged by its path. Whoever asks about code mostly wants the product's own.

use super::words;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Product,
    /// It mostly declares or re-exports what other files implement.
    Facade,
    Test,
    Example,
    /// Another project's code, a build's output, or a version that is on its way out.
    Aside,
}

impl Role {
    pub fn of(path: &str) -> Self {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let mut parts = Vec::new();
        words::identifiers(stem)
            .for_each(|word| words::for_each_part(word, |part| parts.push(part)));
        let is_test_word = |word: &&str| Self::named_by(&words::fold(word)) == Some(Self::Test);
        let is_test = parts.len() > 1 && parts.last().is_some_and(is_test_word)
            || stem.starts_with("test_")
            || matches!(stem, "tests" | "conftest");
        // `Project.Tests` and `integration-tests` are named by their last word.
        let mut roles = folders.split('/').filter_map(|folder| {
            let last = folder.trim_matches('_').rsplit(['.', '-', '_']).next()?;
            Self::named_by(&words::fold(folder)).or(Self::named_by(&words::fold(last)))
        });
        match roles.next() {
            _ if is_test => Self::Test,
            Some(role) => role,
            None if matches!(stem, "__init__" | "package-info" | "module-info") => Self::Facade,
            None if stem.ends_with(".d") || name.ends_with(".pyi") => Self::Facade,
            None => Self::Product,
        }
    }

    /// Its role in a repository for which [`headers_declare`] holds.
    pub fn among_declaring_headers(self, path: &str) -> Self {
        if self == Self::Product && is_header(path) { Self::Facade } else { self }
    }

    /// The role that a folded word stands for, in a path or in a question.
    pub fn named_by(word: &str) -> Option<Self> {
        match word {
            "test" | "tests" | "spec" | "specs" | "unittest" | "unittests" | "testdata"
            | "fixtures" | "mocks" | "e2e" => Some(Self::Test),
            "example" | "examples" | "samples" | "demo" | "demos" | "docs" | "bench"
            | "benches" | "benchmark" | "benchmarks" => Some(Self::Example),
            "vendor" | "vendored" | "thirdparty" | "3rdparty" | "legacy" | "deprecated" => {
                Some(Self::Aside)
            }
            _ => None,
        }
    }

    /// What its score is multiplied by, unless the question asks for that role.
    pub fn weight(self) -> f32 {
        match self {
            Self::Product => 1.0,
            Self::Facade => 0.75,
            Self::Test | Self::Example | Self::Aside => 0.5,
        }
    }
}

/// Whether the headers only declare, as opposed to being the whole library.
pub fn headers_declare<'a>(paths: impl Iterator<Item = &'a str>) -> bool {
    let is_body = |path: &str| {
        [".c", ".cc", ".cpp", ".cxx", ".m"].iter().any(|end| path.ends_with(end))
            && Role::of(path) == Role::Product
    };
    paths.map(|path| 2 * i32::from(is_body(path)) - i32::from(is_header(path))).sum::<i32>() > 0
}

fn is_header(path: &str) -> bool {
    [".h", ".hh", ".hpp"].iter().any(|end| path.ends_with(end))
}
