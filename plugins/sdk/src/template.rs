//! Fills placeholders in a prompt.

/// Replaces each placeholder with its value in one pass, so a value is never expanded itself.
pub fn expand(template: &str, values: &[(&str, &str)]) -> String {
    let mut expanded = String::with_capacity(template.len());
    let mut rest = template;
    while let Some(next) = rest.chars().next() {
        if let Some((name, value)) = values.iter().find(|(name, _)| rest.starts_with(name)) {
            expanded.push_str(value);
            rest = &rest[name.len()..];
        } else {
            expanded.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    expanded
}
