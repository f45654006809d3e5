//! The parsers' modules, as `scripts/build-grammars` leaves them.

use std::io::{self, Read};

pub struct Grammar {
    pub name: &'static str,
    /// In the xz format.
    compressed: &'static [u8],
}

macro_rules! grammars {
    ($($constant:ident: $name:literal),* $(,)?) => {
        impl Grammar {
            $(pub const $constant: &Self = &Self {
                name: $name,
                compressed: include_bytes!(concat!("../../../builtin/grammars/", $name, ".wasm.xz")),
            };)*
        }
    };
}

grammars! {
    BASH: "bash", C: "c", C_SHARP: "c_sharp", CPP: "cpp", DART: "dart", ELIXIR: "elixir", GO: "go",
    JAVA: "java", JAVASCRIPT: "javascript", KOTLIN: "kotlin", LUA: "lua", PHP: "php",
    PYTHON: "python", RUBY: "ruby", RUST: "rust", SCALA: "scala", SWIFT: "swift", TSX: "tsx",
    TYPESCRIPT: "typescript",
}

impl Grammar {
    pub(super) fn wasm(&self) -> io::Result<Vec<u8>> {
        let mut wasm = Vec::new();
        lzma_rust2::XzReader::new(self.compressed, false).read_to_end(&mut wasm)?;
        Ok(wasm)
    }

    /// What its compiled code is stored under.
    pub(super) fn code_name(&self) -> String {
        format!("grammar-{}-{:032x}", self.name, xxhash_rust::xxh3::xxh3_128(self.compressed))
    }

    #[cfg(test)]
    pub(super) fn uncompressed(name: &'static str, wasm: &[u8]) -> Self {
        use std::io::Write;
        let mut writer = lzma_rust2::XzWriter::new(Vec::new(), Default::default()).unwrap();
        writer.write_all(wasm).unwrap();
        Self { name, compressed: writer.finish().unwrap().leak() }
    }
}
