//! Drives the real binary, with its real components, from outside.
#![expect(clippy::disallowed_methods, reason = "tests set up files and start the binary")]
#![cfg_attr(not(unix), expect(unused_imports, reason = "some tests need links or a shell"))]

mod all_clear;
mod batch;
mod boundary;
mod cli;
mod code_search;
mod code_search_registry;
mod commit;
mod config;
mod context;
mod docs;
mod edit;
mod encodings;
mod evaluate;
mod every_tool;
mod external;
mod false_alarms;
mod files;
mod fuzz;
mod git_agreement;
#[cfg(unix)]
mod git_property;
mod git_shapes;
#[cfg(unix)]
mod git_traps;
mod guidance;
mod http;
mod imports;
mod jobs;
mod listing;
#[cfg(unix)]
mod loss;
mod models;
mod openai;
#[cfg(target_os = "linux")]
mod overload;
#[cfg(unix)]
mod path_property;
mod plugins;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod protected;
mod protocol;
mod review;
mod review_cli;
mod review_tools;
mod rights;
mod roots;
mod sandbox;
mod scanner;
mod search;
mod secrets;
mod secrets_files;
mod setup;
mod shared_home;
mod support;
#[cfg(unix)]
mod undo;
