//! Small ids, used again as soon as they are free, so that the lines of a loop repeat.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Hands out the lowest id that is not in use.
#[derive(Default)]
pub(super) struct Ids {
    unused_from: u32,
    released: BinaryHeap<Reverse<u32>>,
}

impl Ids {
    pub fn take(&mut self) -> u32 {
        self.released.pop().map_or_else(
            || {
                self.unused_from += 1;
                self.unused_from - 1
            },
            |Reverse(id)| id,
        )
    }

    pub fn release(&mut self, id: u32) {
        self.released.push(Reverse(id));
    }
}
