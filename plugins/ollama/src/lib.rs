//! The tools that hand work to an Ollama model.

mod compat;
mod evaluate;
mod lists;
mod prompt;
mod query;
mod request;

use toolpen_sdk::Effect::Reads;
use toolpen_sdk::Plugin;

toolpen_sdk::plugin!(
    Plugin::default()
        .tool("query_ollama", Reads, query::query_ollama)
        .long_running()
        .tool("query_ollama_with_files", Reads, compat::query_ollama_with_files)
        .long_running()
        .tool("evaluate_prompt", Reads, evaluate::evaluate_prompt)
        .long_running()
        .tool("list_ollama_connections", Reads, lists::list_ollama_connections)
        .tool("list_ollama_models", Reads, lists::list_ollama_models)
);
