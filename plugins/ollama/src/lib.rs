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
        .closed_world()
        .tool("query_ollama", Reads, query::query_ollama)
        .title("Ask a model")
        .open_world(true)
        .long_running()
        .tool("query_ollama_with_files", Reads, compat::query_ollama_with_files)
        .title("Ask per file")
        .open_world(true)
        .start_with("have a local model read many files for you")
        .long_running()
        .tool("evaluate_prompt", Reads, evaluate::evaluate_prompt)
        .title("Compare models")
        .open_world(true)
        .long_running()
        .tool("list_ollama_connections", Reads, lists::list_ollama_connections)
        .title("Model servers")
        .tool("list_ollama_models", Reads, lists::list_ollama_models)
        .title("Models")
        .open_world(true)
);
