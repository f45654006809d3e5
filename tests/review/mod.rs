//! Reviews, with a model and without.

mod all_clear;
mod by_model;
mod context;
mod credentials;
mod external;
mod false_alarms;
mod scanner;
mod tools;
