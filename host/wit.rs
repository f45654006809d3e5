//! The Rust side of wit/. Its records and errors are plain data, shared by the whole host.

wasmtime::component::bindgen!({
    path: "wit",
    world: "plugin",
    imports: { default: async | trappable },
    exports: { default: async },
    with: {
        "toolpen:plugin/git.repository": crate::git::Repository,
        "toolpen:plugin/models.batch": crate::models::Batch,
        "toolpen:plugin/syntax.project": crate::syntax::Project,
    },
    additional_derives: [serde::Serialize, serde::Deserialize],
});

pub use exports::toolpen::plugin::provider;
pub use toolpen::plugin::*;
