//! A file as a commit has it.

use changes::place::Place;
use changes::secrets::mask_file;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::workspace::{Encoding, Location, Page, PageRange};
use toolpen_sdk::{Result, bail, page};

/// As `workspace::read_page`. Credentials are masked: one that has since been removed may still work.
pub fn read_page(path: &str, revision: &str, range: PageRange) -> Result<Page> {
    let place = Place::open(None, Some(path))?;
    let inner = place.in_repository(path)?;
    let shown = place.in_workspace(inner.trim_start_matches("./"));
    let Some(text) = place.repository.read_text(revision, &inner)? else {
        bail!("{} does not exist at {}", one_line(&shown), one_line(revision));
    };
    let text = mask_file(&inner, &text);
    let lines = text.split_inclusive('\n').zip(1..);
    let wanted = lines.filter(|(_, number)| (range.start_line..=range.end_line).contains(number));
    let wanted: String = wanted.map(|(line, _)| line).collect();
    let passed = page::first_chars(&wanted, range.offset.try_into().unwrap_or(usize::MAX));
    let rest = if passed.contains('\n') { "" } else { &wanted[passed.len()..] };
    let kept = page::first_chars(rest, range.most_chars as usize);
    Ok(Page {
        location: Location { root: 0, relative: inner, path: shown },
        text: kept.into(),
        is_cut: kept.len() < rest.len(),
        lines: page::count_lines(&text) as u64,
        encoding: Encoding::Utf8,
        sha256: None,
    })
}
