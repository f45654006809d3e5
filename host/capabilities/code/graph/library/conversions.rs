//! Which of the languages' own types convert to which.

use crate::capabilities::code::graph::overloads::Fit;

/// How wide a type of number is. None for other types.
fn width(name: &str) -> Option<u8> {
    Some(match name {
        "byte" | "Byte" => 1,
        "short" | "Short" | "char" | "Char" | "Character" => 2,
        "int" | "Int" | "Integer" => 3,
        "long" | "Long" => 4,
        "float" | "Float" => 5,
        "double" | "Double" | "number" => 6,
        _ => return None,
    })
}

/// A type whose values are never null.
pub fn is_primitive(name: &str) -> bool {
    one_of!(name, "bool" "boolean" "byte" "char" "double" "float" "int" "long" "short")
}

/// A type that has no subtypes.
pub fn is_final(name: &str) -> bool {
    width(name).is_some()
        || one_of!(name, "Array" "Boolean" "Class" "String" "bool" "boolean" "str" "string")
}

/// How well a value of one library type fits a parameter of another.
pub fn fit(wanted: &str, given: &str) -> Fit {
    match (width(wanted), width(given)) {
        _ if wanted == given => Fit::Exact,
        _ if wanted.eq_ignore_ascii_case(given) => Fit::Subtype,
        (Some(wide), Some(narrow)) if wide == narrow => Fit::Subtype,
        (Some(wide), Some(narrow)) if wide > narrow => Fit::Converts,
        _ if is_final(wanted) => Fit::No,
        (_, Some(_)) if wanted == "Number" => Fit::Maybe,
        _ if matches!((wanted, given), ("Type", "Class") | ("CharSequence", "String")) => {
            Fit::Subtype
        }
        _ if is_final(given) && given != "Array" => Fit::No,
        _ => Fit::Maybe,
    }
}
