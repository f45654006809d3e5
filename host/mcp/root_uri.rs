//! From the many ways in which clients spell a root to a path.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;

/// What is not a local folder comes back as a relative path, which is never accepted as a root.
///
/// This is no job for a URL parser: clients leave `#`, `?` and spaces unescaped.
pub fn to_path(uri: &str) -> PathBuf {
    let Some(rest) = strip_ignoring_case(uri, "file:") else {
        return uri.into();
    };
    let path = match rest.strip_prefix("//") {
        Some(rest) => strip_ignoring_case(rest, "localhost")
            .filter(|path| path.starts_with('/'))
            .unwrap_or(rest),
        None => rest,
    };
    let path = percent_decode_str(path).decode_utf8_lossy();
    let has_drive = |path: &str| path.get(1..2) == Some(":");
    match path.strip_prefix('/') {
        Some(local) if cfg!(windows) && has_drive(local) => local.into(),
        None if cfg!(windows) && !has_drive(&path) => format!("//{path}").into(),
        _ => path.into_owned().into(),
    }
}

fn strip_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
