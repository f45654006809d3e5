//! What a file's path says about the values in it.

use heck::ToSnakeCase;
use toolpen_sdk::workspace::file_name;

use super::{Certainty, Found};

const CODE_EXTENSIONS: &str = "c cc cjs clj cpp cs css cts cxx dart erl ex exs fs go gradle groovy h hcl hpp hs \
    java jl js jsx kt kts less lua m mjs ml mm mts nix php pl pm proto py pyi r rb rs scala scss sql svelte swift tf \
    ts tsx vb vue zig";
const PROSE_EXTENSIONS: &str = "adoc markdown md mdx rdoc rst";
const TRANSLATION_EXTENSIONS: &str = "arb ftl po pot resx strings xlf xliff";

/// Whole folder names, or words of a file's name.
const SAMPLE_WORDS: &str = "test tests testing testdata spec specs fixture fixtures mock mocks snap snapshots e2e \
    conftest example examples sample samples demo doc docs bench benchmark benchmarks";
const TRANSLATION_WORDS: &str =
    "i18n l10n lang langs locale locales messages strings translation translations";

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// A value without quotes is the name of a variable.
    Code,
    /// A config file or a script, where values need no quotes.
    Config,
    /// Sentences and labels, or a text of which nothing is known.
    Prose,
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub syntax: Syntax,
    /// A test, an example or documentation, whose credentials are usually made up.
    pub is_sample: bool,
}

impl Origin {
    pub fn of(path: &str) -> Self {
        let name = file_name(path);
        let extension = name.rsplit_once('.').map_or("", |(_, end)| end).to_lowercase();
        let folders = path[..path.len() - name.len()].split('/');
        // `Shop.Tests` and `integration-tests` count, and `com/example` is only a Java package.
        let folders =
            folders.filter(|folder| *folder != "example" || !path.contains("com/example/"));
        let mut words: Vec<_> = name.to_snake_case().split('_').map(str::to_owned).collect();
        words.extend(
            folders
                .filter_map(|folder| Some(folder.to_snake_case().rsplit('_').next()?.to_owned())),
        );
        let has_word = |list: &str| words.iter().any(|word| is_listed(list, word));

        let is_document = is_listed(PROSE_EXTENSIONS, &extension);
        let is_translation =
            is_listed(TRANSLATION_EXTENSIONS, &extension) || has_word(TRANSLATION_WORDS);
        let syntax = if is_listed(CODE_EXTENSIONS, &extension) {
            Syntax::Code
        } else if path.is_empty() || is_document || is_translation {
            Syntax::Prose
        } else {
            Syntax::Config
        };
        Self { syntax, is_sample: is_document || has_word(SAMPLE_WORDS) }
    }

    /// A doc comment is documentation, wherever it stands.
    pub fn at_line(self, line: &str) -> Self {
        let line = line.trim_start();
        let is_doc_comment = ["///", "//!", "* ", ">>>"].iter().any(|mark| line.starts_with(mark));
        Self {
            is_sample: self.is_sample || (self.syntax == Syntax::Code && is_doc_comment),
            ..self
        }
    }

    /// In a sample, it is masked but no finding.
    pub fn doubt(self, found: Found) -> Found {
        if self.is_sample { Found { certainty: Certainty::Possible, ..found } } else { found }
    }
}

/// Whether `list`, whose words stand apart by spaces, has this one.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
