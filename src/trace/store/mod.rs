//! The actions of a finished trace, at about four bytes each.
//!
//! Programs loop, so each distinct call becomes an *entry* of a dictionary that the ranks share, and
//! its word has the entry's number. The dictionary is bounded. A call that finds no room in it is
//! spelled out on the tape, so a trace that never repeats itself is slower to replay, but takes no
//! more memory.

mod cursor;
mod word;
mod writer;

pub use cursor::Cursor;
pub(super) use word::{Body, SMALL_SLOTS, Tag, whole_flops};
pub(super) use writer::{Place, Prepared, StoreWriter};

use super::tape::Tape;

#[derive(Debug)]
pub(super) struct Store {
    /// The words of each rank in turn.
    pub tape: Tape,
    /// Where each rank starts on the tape.
    starts: Vec<u64>,
    entries: Vec<Body>,
}

impl Store {
    pub fn ranks(&self) -> u32 {
        self.starts.len() as u32
    }
}
