//! The way back from every change.
//!
//! Before a call changes a file, what was there goes into that call's record in the state folder.
//! A call that fails is rolled back from it, and `toolpen undo` reverts one that succeeded.

mod journal;
mod record;
mod revert;
mod step;

pub use self::journal::Journal;
pub use self::record::Record;
pub use self::step::Content;
