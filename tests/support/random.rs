//! Seeds and awkward text, for the tests that try many cases. `just fuzz` lets them run on.

use std::time::{Duration, Instant};

use fastrand::Rng;

/// Characters that change length with their case, combine, or are easily taken for others.
const ODD: [&str; 20] = [
    "é",
    "e\u{301}",
    "İ",
    "ı",
    "ẞ",
    "ß",
    "\u{212a}",
    "語",
    "😀",
    "\u{feff}",
    "\u{2028}",
    "\u{a0}",
    "\u{85}",
    "\u{1b}",
    "\u{fffd}",
    "\r",
    "\t",
    "\\",
    "0",
    "4294967295",
];

/// The first `usual` seeds. With `FUZZ_SECONDS` set, new ones for that long.
pub fn seeds(usual: u64) -> impl Iterator<Item = u64> {
    let seconds = std::env::var("FUZZ_SECONDS").ok().map(|seconds| seconds.parse().unwrap());
    let (first, start) = (seconds.map_or(0, |_| fastrand::u32(..).into()), Instant::now());
    (first..).take_while(move |seed| {
        let Some(seconds) = seconds else { return *seed < usual };
        let goes_on = start.elapsed() < Duration::from_secs(seconds);
        if !goes_on {
            println!(
                "{}: {} seeds from {first}",
                std::thread::current().name().unwrap(),
                seed - first
            );
        }
        goes_on
    })
}

/// Up to `most` pieces: mostly of `words`, some odd, and now and then one many times over.
pub fn soup(rng: &mut Rng, words: &[&str], most: usize) -> String {
    let count = rng.usize(..=most);
    let piece = |_| {
        let piece = if rng.u8(..6) == 0 { rng.choice(ODD) } else { rng.choice(words).copied() };
        piece.unwrap().repeat(if most > 20 && rng.u8(..40) == 0 { rng.usize(..300) } else { 1 })
    };
    (0..count).map(piece).collect()
}
