//! Fills placeholders in a prompt.

/// Replaces each placeholder with its value in one pass, so a value is never expanded itself.
pub fn expand(template: &str, values: &[(&str, &str)]) -> String {
    let mut expanded = String::with_capacity(template.len());
    let mut rest = template;
    while let Some(next) = rest.chars().next() {
        let placeholder = values.iter().find(|(name, _)| rest.starts_with(name));
        let taken = placeholder.map_or(next.len_utf8(), |(name, _)| name.len());
        expanded.push_str(placeholder.map_or(&rest[..taken], |(_, value)| value));
        rest = &rest[taken..];
    }
    expanded
}
