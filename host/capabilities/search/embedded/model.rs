//! A static embedding model.

use std::path::Path;

use anyhow::{Context, Result};
use model2vec_rs::model::StaticModel;
use xxhash_rust::xxh3::xxh3_64;

use super::vectors;

pub const FILES: [&str; 3] = ["tokenizer.json", "model.safetensors", "config.json"];

pub struct Model {
    model: StaticModel,
    /// Vectors from two models cannot be compared, so each has indexes of its own.
    pub identity: u64,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let [tokenizer, table, config] =
            FILES.map(|name| crate::base::home::map(&folder.join(name)));
        let tokenizer = tokenizer?;
        let table = table?;
        let identity = xxh3_64(&tokenizer) ^ xxh3_64(&table);
        let model = StaticModel::from_bytes(tokenizer, table, config?, None)
            .with_context(|| format!("{} is not a Model2Vec model", folder.display()))?;
        Ok(Self { model: model.with_max_length(None), identity })
    }

    pub fn dimensions(&self) -> usize {
        self.model.dim()
    }

    pub fn embed(&self, text: &str) -> Vec<i8> {
        vectors::quantize(&self.model.encode_single(text))
    }
}
