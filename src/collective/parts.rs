//! Ways to cut a number of elements into parts.

use super::error::{CollectiveProblem, MAX_SEGMENTS};
use super::task::Task;

pub(super) const KIB: u64 = 1 << 10;
pub(super) const MIB: u64 = 1 << 20;

/// What cutting gives, unless there would be too many parts.
type Cut<T> = Result<T, Box<CollectiveProblem>>;

/// The number of powers of two below `size`: the steps of a doubling over that many ranks.
pub(super) fn doublings(size: u64) -> u64 {
    size.next_power_of_two().ilog2().into()
}

/// The largest power of two that is at most `size`.
pub(super) fn power_within(size: u64) -> u64 {
    1 << size.ilog2()
}

/// The low `bits` bits of `value`, mirrored.
pub(super) fn mirrored(value: u64, bits: u64) -> u64 {
    value.reverse_bits().unbounded_shr(64 - bits as u32)
}

/// Part `index` of `total` in `parts` parts that differ by at most one, the larger first.
pub(super) fn even(total: u64, parts: u64, index: u64) -> u64 {
    total / parts + u64::from(index < total % parts)
}

/// A vector in parts of one size, but for the last, which takes what is left.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub count: u64,
    usual: u64,
    last: u64,
}

impl Parts {
    /// Exactly `count` parts, the last one longer if need be.
    pub fn tail(task: &Task, count: u64) -> Self {
        Self::new(task, count, task.count / count)
    }

    /// `count` copies of the whole vector.
    pub fn repeated(task: &Task, count: u64) -> Self {
        Self { count, usual: task.bytes(), last: task.bytes() }
    }

    /// Segments of about `bytes`, the last one shorter. An empty vector is one empty segment.
    pub fn segments(task: &Task, bytes: u64) -> Cut<Self> {
        if task.bytes() <= bytes {
            return Ok(Self::repeated(task, 1));
        }
        let elements = elements_near(task, bytes);
        Ok(Self::new(task, segment_count(task.count.div_ceil(elements).max(1))?, elements))
    }

    /// Segments of the size that the task was given. One that holds no element means no cut.
    pub fn chosen_segments(task: &Task) -> Cut<Self> {
        Self::segments(task, if task.segment < task.element { task.bytes() } else { task.segment })
    }

    /// Segments of `elements`, the last one longer; one segment if the vector is shorter.
    pub fn long_tailed_segments(task: &Task, elements: u64) -> Cut<Self> {
        Ok(Self::new(task, segment_count((task.count / elements).max(1))?, elements))
    }

    fn new(task: &Task, count: u64, elements: u64) -> Self {
        let usual = elements * task.element;
        Self { count, usual, last: task.bytes() - (count - 1) * usual }
    }

    pub fn bytes(&self, index: u64) -> u64 {
        if index + 1 == self.count { self.last } else { self.usual }
    }
}

/// The number of elements, at least one, whose size is nearest to `bytes`.
pub(super) fn elements_near(task: &Task, bytes: u64) -> u64 {
    ((bytes + (task.element - 1) / 2) / task.element).max(1)
}

/// `count`, unless it is over the limit.
pub(super) fn segment_count(count: u64) -> Cut<u64> {
    if count > MAX_SEGMENTS {
        return Err(Box::new(CollectiveProblem::TooManySegments(count)));
    }
    Ok(count)
}
