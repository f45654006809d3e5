//! Model servers, and the tools that hand work to them.

mod evaluate;
mod ollama;
mod openai;
mod with_files;
