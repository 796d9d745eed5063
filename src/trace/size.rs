//! Counts of elements to bytes.

use super::caveat::{CaveatKind, Doubts};
use super::error::{TraceError, TraceProblem};
use super::limits;
use super::options::ReadOptions;
use crate::units::Bytes;

/// The bytes in each of `count` elements that are sent. `unit` is `None` for a derived datatype
/// whose size was not recorded.
#[inline]
pub(super) fn known_unit(
    count: u64,
    unit: Option<u64>,
    options: &ReadOptions,
    doubts: &mut Doubts,
) -> Result<u64, TraceError> {
    let unit = match (unit, options.derived_bytes) {
        (Some(bytes), _) => bytes,
        (None, _) if count == 0 => 1,
        (None, Some(Bytes(bytes))) => {
            doubts.insert(CaveatKind::DerivedDatatype);
            bytes
        }
        (None, None) => {
            return Err(TraceProblem::DerivedDatatype.help(
                "give its bytes an element with --derived-bytes N (1 for a recording from before \
                 SimGrid 3.29), or record the program with `mpireplay record`, which keeps sizes",
            ));
        }
    };
    match count.checked_mul(unit) {
        Some(..=limits::BYTES) => Ok(unit),
        _ => Err(TraceProblem::TooLarge.into()),
    }
}

/// The room of a receive, if it is known.
#[inline]
pub(super) fn room(count: Option<u64>, unit: Option<u64>) -> Option<Bytes> {
    Some(Bytes(count?.saturating_mul(unit?).min(limits::BYTES)))
}
