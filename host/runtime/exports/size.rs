//! The size of a result, so that one which is too large never reaches a client.

use super::{Body, Content, Description, Output, Resource};

/// About how many bytes a result puts into a message.
pub trait Size {
    fn size(&self) -> usize;
}

impl Size for Description {
    fn size(&self) -> usize {
        serde_json::to_vec(self).map_or(usize::MAX, |json| json.len())
    }
}

impl Size for Output {
    fn size(&self) -> usize {
        self.content.size() + self.structured.as_ref().map_or(0, String::len)
    }
}

impl Size for Vec<Content> {
    fn size(&self) -> usize {
        let size = |content: &Content| match content {
            Content::Text(text) => text.size(),
            Content::Image(media) | Content::Audio(media) => {
                media.mime_type.len() + in_base64(&media.bytes)
            }
            Content::Document(resource) => resource.size(),
        };
        // Even an empty item takes room.
        self.iter().map(|content| size(content) + 32).sum()
    }
}

impl Size for Resource {
    fn size(&self) -> usize {
        let body = match &self.body {
            Body::Text(text) => text.size(),
            Body::Bytes(bytes) => in_base64(bytes),
        };
        self.uri.len() + self.mime_type.len() + body
    }
}

impl Size for String {
    /// As JSON escapes it.
    fn size(&self) -> usize {
        let escaped = |byte| match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
            0..0x20 => 6,
            _ => 1,
        };
        self.bytes().map(escaped).sum()
    }
}

fn in_base64(bytes: &[u8]) -> usize {
    bytes.len().div_ceil(3) * 4
}
