//! What a file is for, judged by its path.

use heck::ToSnakeCase;

use crate::base::paths::{folder_of, name_of};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Product,
    Test,
    /// Fixtures, mocks and the like.
    TestSupport,
    /// Examples, documentation and benchmarks.
    Example,
    /// Another project's code, or a version that is on its way out.
    Vendored,
}

/// What a test's name adds to the name of what it tests.
const TEST_SUFFIXES: [&str; 10] =
    [".test", ".spec", "_test", "_tests", "-test", "_unittest", "_spec", "Tests", "Test", "IT"];
const TEST_PREFIXES: [&str; 2] = ["test_", "test-"];

impl Role {
    /// A test is known by its own name, or by a folder of tests at any depth. For other files, the
    /// outermost folder with a telling name decides.
    pub fn of(path: &str) -> Self {
        if tested_name(path).is_some() {
            return Self::Test;
        }
        let stem = stem_of(path).to_snake_case();
        let by_last_word = stem.rsplit_once('_').and_then(|(_, word)| Self::named_by(word));
        let mut by_folders = folder_of(path).split('/').filter_map(Self::of_folder);
        // A test is one wherever it stands, and so is whatever lies among tests.
        if by_last_word == Some(Self::Test) || by_folders.clone().any(|role| role == Self::Test) {
            Self::Test
        } else if by_last_word == Some(Self::TestSupport) || stem == "conftest" {
            Self::TestSupport
        } else {
            by_folders.next().unwrap_or(Self::Product)
        }
    }

    /// `Project.Tests` and `integration-tests` are named by their last word.
    fn of_folder(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let last_word = name.trim_matches('_').rsplit(['.', '-', '_']).next()?;
        Self::named_by(&name.replace('_', "")).or(Self::named_by(last_word))
    }

    /// The role that a word in lower case stands for.
    pub fn named_by(word: &str) -> Option<Self> {
        match word {
            "test" | "tests" | "testing" | "spec" | "specs" | "unittest" | "unittests" => {
                Some(Self::Test)
            }
            "testdata" | "fixtures" | "mocks" | "e2e" => Some(Self::TestSupport),
            "example" | "examples" | "samples" | "demo" | "demos" | "docs" | "bench"
            | "benches" | "benchmark" | "benchmarks" => Some(Self::Example),
            "vendor" | "vendored" | "thirdparty" | "3rdparty" | "legacy" | "deprecated" => {
                Some(Self::Vendored)
            }
            _ => None,
        }
    }
}

/// What a test is named after: `parser` for `test_parser.py`, `parser.spec.ts` and
/// `parser/tests.rs`. None if the name is not that of a test.
pub fn tested_name(path: &str) -> Option<&str> {
    let stem = stem_of(path);
    if stem == "tests" {
        return Some(name_of(folder_of(path)).trim_end_matches("_tests"));
    }
    if let Some(name) = TEST_SUFFIXES.iter().find_map(|suffix| stem.strip_suffix(suffix)) {
        // `IT` counts in `ParserIT`, but not in `COMMIT`.
        let is_shouted = stem.ends_with("IT") && !name.ends_with(char::is_lowercase);
        return Some(name).filter(|name| !name.is_empty() && !is_shouted);
    }
    if let Some(name) = TEST_PREFIXES.iter().find_map(|prefix| stem.strip_prefix(prefix)) {
        return Some(name);
    }
    stem.strip_prefix("Test")
        .filter(|name| path.ends_with(".java") && name.starts_with(char::is_uppercase))
}

/// The file's name without its last extension.
fn stem_of(path: &str) -> &str {
    let name = name_of(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_gives_the_role_and_what_is_tested() {
        let cases = [
            ("src/parser.py", Role::Product, None),
            ("src/contest.py", Role::Product, None),
            ("src/COMMIT.java", Role::Product, None),
            ("test_parser.py", Role::Test, Some("parser")),
            ("web/parser.spec.ts", Role::Test, Some("parser")),
            ("parser_test.go", Role::Test, Some("parser")),
            ("src/ParserIT.java", Role::Test, Some("Parser")),
            ("src/TestParser.java", Role::Test, Some("Parser")),
            ("src/parser/tests.rs", Role::Test, Some("parser")),
            ("Shop.Tests/Cart.cs", Role::Test, None),
            ("examples/__tests__/app.js", Role::Test, None),
            ("conftest.py", Role::TestSupport, None),
            ("pkg/testdata/a.go", Role::TestSupport, None),
            ("docs/conf.py", Role::Example, None),
            ("third_party/examples/a.c", Role::Vendored, None),
        ];
        for (path, role, tested) in cases {
            assert_eq!((Role::of(path), tested_name(path)), (role, tested), "{path}");
        }
    }
}
