//! `toolpen:plugin/file-kinds`.

use super::wit::file_kinds as wit;
use crate::base::file_kind::{self, Language, Role};

pub struct State;

impl wit::Host for State {
    fn classify(&mut self, path: String) -> wit::FileKind {
        let language = Language::of(&path);
        wit::FileKind {
            language: language.map(|language| language.name.into()),
            family: language
                .and_then(|language| language.family)
                .map(|family| family.name().into()),
            is_source: language.is_some_and(|language| language.is_source),
            role: Role::of(&path).into(),
            tested_name: file_kind::tested_name(&path).map(Into::into),
            is_generated: file_kind::has_generated_name(&path),
        }
    }
}

convert_enum!(Role => wit::Role { Product, Test, TestSupport, Example, Vendored });
