//! Lists of ranks, kept as strided ranges. Every member of a communicator declares its list, so the
//! usual ones must cost far less than their length.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Ranks in a given order, such as `0,4-7,16-30:2`. It is cheap to clone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RankList(pub(super) Arc<[RankRange]>);

/// Every `stride`-th rank from `first`, up to `last`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct RankRange {
    pub first: u32,
    pub last: u32,
    pub stride: u32,
}

impl RankList {
    /// The ranks, in order.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|range| (range.first..=range.last).step_by(range.stride as usize))
    }

    /// How many ranks it has.
    pub fn len(&self) -> usize {
        self.0.iter().map(|range| ((range.last - range.first) / range.stride) as usize + 1).sum()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<&[u32]> for RankList {
    fn from(mut ranks: &[u32]) -> Self {
        let mut ranges = Vec::new();
        while let Some(&first) = ranks.first() {
            let stride = ranks.get(1).map_or(0, |second| second.saturating_sub(first));
            let in_step =
                |pair: &&[u32]| stride > 0 && pair[1].checked_sub(pair[0]) == Some(stride);
            let steps = ranks.windows(2).take_while(in_step).count();
            // Two ranks read better as they are than as a range.
            let length = if steps >= 2 { steps + 1 } else { 1 };
            ranges.push(RankRange { first, last: ranks[length - 1], stride: stride.max(1) });
            ranks = &ranks[length..];
        }
        Self(ranges.into())
    }
}

impl FromIterator<u32> for RankList {
    fn from_iter<I: IntoIterator<Item = u32>>(ranks: I) -> Self {
        Vec::from_iter(ranks).as_slice().into()
    }
}

impl fmt::Display for RankList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, &RankRange { first, last, stride }) in self.0.iter().enumerate() {
            if position > 0 {
                out.write_str(",")?;
            }
            match stride {
                _ if first == last => write!(out, "{first}")?,
                1 => write!(out, "{first}-{last}")?,
                _ => write!(out, "{first}-{last}:{stride}")?,
            }
        }
        Ok(())
    }
}
