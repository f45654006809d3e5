//! Finds the code in a file that is not code from end to end.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag, TagEnd};
use regex::Regex;
use serde::Deserialize;
use serde_json::value::RawValue;

/// What is parsed of a file, and what is known of the rest. Ranges are bytes of the file.
#[derive(Default)]
pub struct Code<'a> {
    pub text: Cow<'a, str>,
    /// The place in the file of each byte of `text` and of its end, unless the two are alike.
    pub places: Option<Vec<u32>>,
    /// The words of a template, which may name what the code defines.
    pub words: Vec<Range<usize>>,
    /// The macros that were hidden from the parser, and whether each has arguments.
    pub macros: Vec<(Range<usize>, bool)>,
    pub headings: Vec<Heading>,
    /// Why the code could not be found.
    pub failure: Option<String>,
}

pub struct Heading {
    pub title: String,
    pub level: usize,
    /// Its whole section.
    pub bytes: Range<usize>,
}

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    /// One string, or a list of them.
    #[serde(borrow)]
    source: &'a RawValue,
}

impl<'a> Code<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The text with spaces in place of some parts, so that all else keeps its place.
    pub fn without(text: &str, parts: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut bytes = text.as_bytes().to_vec();
        for part in parts {
            bytes[part].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        Self { text: String::from_utf8_lossy(&bytes).into_owned().into(), ..Self::default() }
    }

    /// The scripts of a Vue or Svelte component.
    pub fn component(text: &'a str) -> Self {
        static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
            let script = r#"<script(?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?>(?<code>.*?)</script\s*>"#;
            Regex::new(&format!(r"(?is)<!--.*?-->|<style\b.*?</style\s*>|{script}"))
                .expect("it is valid")
        });
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[\w$]+").expect("it is valid"));
        let mut markup = Vec::new();
        let mut words = Vec::new();
        let mut add_words = |part: Range<usize>| {
            let found = WORD.find_iter(&text[part.clone()]);
            words.extend(found.map(|word| part.start + word.start()..part.start + word.end()));
        };
        let (mut after_code, mut after_element) = (0, 0);
        for element in SCRIPT.captures_iter(text) {
            add_words(after_element..element.get_match().start());
            after_element = element.get_match().end();
            if let Some(code) = element.name("code") {
                markup.push(after_code..code.start());
                after_code = code.end();
            }
        }
        add_words(after_element..text.len());
        markup.push(after_code..text.len());
        Self { words, ..Self::without(text, markup) }
    }

    /// The code cells of a Jupyter notebook, one after the other.
    pub fn notebook(text: &'a str) -> Self {
        let notebook: Notebook = match serde_json::from_str(text) {
            Ok(notebook) => notebook,
            Err(error) => {
                return Self {
                    failure: Some(format!("it is no notebook: {error}")),
                    ..Self::default()
                };
            }
        };
        let mut code = String::new();
        let mut places = Vec::new();
        for cell in notebook.cells.iter().filter(|cell| cell.cell_type == "code") {
            let start = code.len();
            let strings = serde_json::from_str(cell.source.get()).unwrap_or(vec![cell.source]);
            for string in strings {
                let place = string.get().as_ptr().addr() - text.as_ptr().addr();
                append_json_string(string.get(), place, &mut code, &mut places);
            }
            // A cell that starts so is in another language.
            if code[start..].starts_with("%%") && !code[start..].starts_with("%%time") {
                code.truncate(start);
                places.truncate(start);
            }
            code.push('\n');
            places.push(places.last().map_or(0, |last| last + 1));
        }
        places.push(places.last().copied().unwrap_or_default());
        static MAGIC: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^[%!].*").expect("it is valid"));
        let magics = MAGIC.find_iter(&code).map(|line| line.range());
        Self { places: Some(places), ..Self::without(&code, magics) }
    }

    pub fn markdown(text: &'a str) -> Self {
        let mut headings: Vec<Heading> = Vec::new();
        // The sections that have not ended, from the outermost to the innermost.
        let mut open: Vec<usize> = Vec::new();
        let mut is_in_heading = false;
        let options = pulldown_cmark::Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        for (event, bytes) in pulldown_cmark::Parser::new_ext(text, options).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    let level = level as usize;
                    while let Some(ended) = open.pop_if(|index| headings[*index].level >= level) {
                        headings[ended].bytes.end = bytes.start;
                    }
                    open.push(headings.len());
                    headings.push(Heading {
                        title: String::new(),
                        level,
                        bytes: bytes.start..text.len(),
                    });
                    is_in_heading = true;
                }
                Event::End(TagEnd::Heading(_)) => is_in_heading = false,
                Event::Text(words) | Event::Code(words) if is_in_heading => {
                    if let Some(heading) = headings.last_mut() {
                        heading.title += &words;
                    }
                }
                _ => {}
            }
        }
        Self { headings, ..Self::default() }
    }
}

/// Decodes a JSON string that stands at `place`, and notes where each byte came from.
fn append_json_string(json: &str, place: usize, code: &mut String, places: &mut Vec<u32>) {
    let Ok(decoded) = serde_json::from_str::<String>(json) else { return };
    let mut at = 1;
    for character in decoded.chars() {
        places.extend(std::iter::repeat_n((place + at) as u32, character.len_utf8()));
        at += match json.as_bytes()[at..] {
            [b'\\', b'u', ..] => 6 * character.len_utf16(),
            [b'\\', ..] => 2,
            _ => character.len_utf8(),
        };
    }
    code.push_str(&decoded);
}
