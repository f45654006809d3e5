//! Speaking MCP: the protocol, HTTP, roots, jobs, settings and load.

mod clients;
mod config;
mod every_tool;
mod fuzz;
mod guidance;
mod http;
mod jobs;
#[cfg(target_os = "linux")]
mod overload;
mod pages;
mod protocol;
mod roots;
mod shared_home;
