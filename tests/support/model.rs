//! A real Model2Vec model, tiny enough to make on the spot. It knows which words mean the same.

use serde_json::{Map, json};

const DIMENSIONS: usize = 64;

/// The words in each row share a vector.
const MEANINGS: [&[&str]; 3] = [&["automobile", "car"], &["feline", "cat"], &["purchase", "buy"]];

/// Each file's name and content.
pub fn files() -> [(&'static str, Vec<u8>); 3] {
    let (mut vocabulary, mut table) = (Map::new(), vec![0f32; DIMENSIONS]);
    vocabulary.insert("[UNK]".into(), 0.into());
    for (meaning, words) in MEANINGS.iter().enumerate() {
        for word in *words {
            vocabulary.insert((*word).into(), vocabulary.len().into());
            let mut random = fastrand::Rng::with_seed(meaning as u64);
            table.extend((0..DIMENSIONS).map(|_| random.f32() - 0.5));
        }
    }
    let shape = [vocabulary.len(), DIMENSIONS];
    let header = json!({ "embeddings": { "dtype": "F32", "shape": shape, "data_offsets": [0, table.len() * 4] } }).to_string();
    let numbers = table.into_iter().flat_map(f32::to_le_bytes);
    let tensors =
        (header.len() as u64).to_le_bytes().into_iter().chain(header.into_bytes()).chain(numbers);
    let tokenizer = json!({
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": { "type": "Whitespace" },
        "model": { "type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]" },
    });
    [
        ("tokenizer.json", tokenizer.to_string().into_bytes()),
        ("model.safetensors", tensors.collect()),
        ("config.json", b"{}".to_vec()),
    ]
}
