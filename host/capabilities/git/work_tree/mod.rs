//! The files on disk as git sees them. They are read through the roots' handles.

mod convert;
mod reader;
mod scan;
mod stat;
mod unconverted;

pub use self::reader::Reader;
pub use self::scan::{Detail, WorkTreeChanges};
pub use self::stat::{is_racy, stat_of};
