//! Calls as text, in the native format or in SimGrid's tagged dialect.
//!
//! A whole trace is written as its [calls](crate::trace::Trace::calls): whatever reading had to work
//! out, such as the requests of a wait or the tags of a `sendRecv`, is spelled out. A replay of it
//! gives the same times.

mod line;
mod native;
mod tagged;
mod tagged_requests;

pub use native::{NativeLines, NativeWriter};
pub use tagged::{TaggedLines, WriteError, write_tagged};
