//! How much a file's role counts. Whoever asks about code mostly wants the product's own.

use crate::base::file_kind;
use crate::base::paths::name_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Product,
    /// It mostly declares or re-exports what other files implement.
    Facade,
    Test,
    Example,
    Vendored,
}

impl From<file_kind::Role> for Role {
    fn from(role: file_kind::Role) -> Self {
        match role {
            file_kind::Role::Product => Self::Product,
            file_kind::Role::Test | file_kind::Role::TestSupport => Self::Test,
            file_kind::Role::Example => Self::Example,
            file_kind::Role::Vendored => Self::Vendored,
        }
    }
}

impl Role {
    pub fn of(path: &str) -> Self {
        let name = name_of(path);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let only_declares = matches!(stem, "__init__" | "package-info" | "module-info")
            || stem.ends_with(".d")
            || name.ends_with(".pyi");
        match file_kind::Role::of(path).into() {
            Self::Product if only_declares => Self::Facade,
            role => role,
        }
    }

    /// Its role in a repository for which [`headers_declare`] holds.
    pub fn among_declaring_headers(self, path: &str) -> Self {
        if self == Self::Product && is_header(path) { Self::Facade } else { self }
    }

    /// The role that a folded word of a question asks for.
    pub fn named_by(word: &str) -> Option<Self> {
        file_kind::Role::named_by(word).map(Into::into)
    }

    /// What its score is multiplied by, unless the question asks for that role.
    pub fn weight(self) -> f32 {
        match self {
            Self::Product => 1.0,
            Self::Facade => 0.75,
            Self::Test | Self::Example | Self::Vendored => 0.5,
        }
    }
}

/// Whether the headers only declare, as opposed to being the whole library.
pub fn headers_declare<'a>(paths: impl Iterator<Item = &'a str>) -> bool {
    let is_body = |path: &str| {
        [".c", ".cc", ".cpp", ".cxx", ".m"].iter().any(|end| path.ends_with(end))
            && Role::of(path) == Role::Product
    };
    paths.map(|path| 2 * i32::from(is_body(path)) - i32::from(is_header(path))).sum::<i32>() > 0
}

fn is_header(path: &str) -> bool {
    [".h", ".hh", ".hpp"].iter().any(|end| path.ends_with(end))
}
