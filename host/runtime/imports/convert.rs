//! Conversions between a capability's types and those of the WIT.
//!
//! They are kept apart because a record in the WIT can never gain a field, and a capability's can.

use super::wit;
use crate::base::skip::Skip;

/// Implements `From` for two records, by converting each of the named fields.
macro_rules! convert_record {
    ($from:ty => $to:ty { $($field:ident),* } $(lists { $($list:ident),* })? $(skips { $skips:ident })?) => {
        impl From<$from> for $to {
            fn from(record: $from) -> Self {
                Self {
                    $($field: record.$field.into(),)*
                    $($($list: super::convert::each(record.$list),)*)?
                    $($skips: super::convert::skipped(record.$skips),)?
                }
            }
        }
    };
}

/// Implements `From` for two enums whose cases have the same names, and no data.
macro_rules! convert_enum {
    ($from:ty => $to:ty { $($case:ident),* }) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                match value {
                    $(<$from>::$case => Self::$case,)*
                }
            }
        }
    };
}

pub fn each<From: Into<To>, To>(items: Vec<From>) -> Vec<To> {
    items.into_iter().map(Into::into).collect()
}

/// Sorted by path, with the reasons in words.
pub fn skipped(mut skips: Vec<Skip>) -> Vec<wit::workspace::Skipped> {
    skips.sort_by(|a, b| a.path.cmp(&b.path));
    let in_words =
        |Skip { path, reason }| wit::workspace::Skipped { path, reason: reason.to_string() };
    skips.into_iter().map(in_words).collect()
}
