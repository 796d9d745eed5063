//! Traces as text: SimGrid's three dialects, and the native format.
//!
//! `read` strings the steps together. `layout` finds the files, and `scan` puts their lines in a
//! draft. `dialect` settles what the lines mean, and `parse` decodes each distinct one while the
//! draft is assembled. `wait_keys` and `exchange_tags` work out what SimGrid's tools wrote wrongly
//! or left out.

mod dialect;
mod exchange_tags;
mod familiar;
mod fields;
mod header;
pub(super) mod layout;
mod parse;
mod read;
mod scan;
mod verb;
mod vet;
mod wait_keys;
mod write;

pub(crate) use read::read;
pub use write::{NativeLines, NativeWriter, TaggedLines, WriteError, write_tagged};
