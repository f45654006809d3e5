//! Images, which a client's model can look at.

use toolpen_sdk::markdown::one_line;
use toolpen_sdk::{Content, Media, Output, Result, bail, workspace};

/// In Base64 that is 5 MB, the most that some models' APIs take.
const MAX_BYTES: u64 = 3_750_000;

/// None unless the file starts as one of the formats that models take.
pub fn read(path: &str) -> Result<Option<Output>> {
    let mime_type = match &workspace::read_range(path, 0, 12)?[..] {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P'] => "image/webp",
        _ => return Ok(None),
    };
    let entry = workspace::stat(path)?;
    let shown = one_line(&entry.location.path);
    if entry.size > MAX_BYTES {
        bail!("{shown} is an image of {} bytes, and a model takes at most {MAX_BYTES}", entry.size);
    }
    let caption = format!("## {shown}\n\n{mime_type}, {} bytes", entry.size);
    let image = Media { mime_type: mime_type.into(), bytes: workspace::read(path)?.bytes };
    Ok(Some(Output {
        content: vec![Content::Text(caption), Content::Image(image)],
        structured: None,
    }))
}
