//! A random order of the ranks that any rank can work out for any other, with no table.

use crate::random::Key;

/// All ranks on a circle, in random order.
///
/// The order is a Feistel network over the next power of four, applied again until the value is in
/// range. That is a permutation which can be run in both directions.
#[derive(Debug, Clone, Copy)]
pub(super) struct Circle {
    key: Key,
    ranks: u32,
    half_bits: u32,
}

impl Circle {
    pub fn new(key: Key, ranks: u32) -> Self {
        Self { key, ranks, half_bits: ranks.next_power_of_two().ilog2().div_ceil(2) }
    }

    /// The ranks before and after `rank`.
    pub fn around(self, rank: u32) -> (u32, u32) {
        let seat = self.permute(rank, [0, 1, 2, 3]);
        let rank_at = |seat| self.permute(seat % self.ranks, [3, 2, 1, 0]);
        (rank_at(seat + self.ranks - 1), rank_at(seat + 1))
    }

    /// The same rounds in reverse undo it.
    fn permute(self, mut value: u32, rounds: [u32; 4]) -> u32 {
        let mask = (1 << self.half_bits) - 1;
        loop {
            let (mut left, mut right) = (value >> self.half_bits, value & mask);
            for round in rounds {
                let noise = self.key.child(right << 2 | round).0 as u32 & mask;
                (left, right) = (right, left ^ noise);
            }
            value = right << self.half_bits | left;
            if value < self.ranks {
                return value;
            }
        }
    }
}
