//! The sizes of one rank's datatypes.
//!
//! Libraries use a handle again once it is freed, while the file's table keeps only the first size
//! of each. So sizes are worked out from the constructors as they come.

use super::record::{Data, Lists, Shape};
use crate::trace::limits;

/// For a file without the table: no type, the null type, then char, signed char, unsigned char, byte,
/// wchar, two shorts, two ints, two longs, three floats, three long longs, packed, the two bounds,
/// and the six pairs of `MPI_MINLOC`.
const PREDEFINED: [i32; 28] =
    [0, 0, 1, 1, 1, 1, 4, 2, 2, 4, 4, 8, 8, 4, 8, 16, 8, 8, 8, 1, 0, 0, 8, 12, 12, 6, 8, 20];

pub(super) struct Datatypes {
    /// By id.
    recorded: Vec<Option<u64>>,
    constructed: Vec<Option<u64>>,
}

/// Whether the size of a new datatype is certain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Known,
    Guessed,
}

impl Datatypes {
    pub fn new(table: &[i32]) -> Self {
        let sizes = if table.is_empty() { &PREDEFINED } else { table };
        let recorded = sizes.iter().map(|size| u64::try_from(*size).ok()).collect();
        Self { recorded, constructed: Vec::new() }
    }

    pub fn define(&mut self, new: u16, shape: Shape<'_>) -> Certainty {
        let size = match shape {
            Shape::Regular { blocks, length, old } => self.array([blocks, length], old),
            Shape::Subarray { extents, old } => self.array(extents.iter(), old),
            Shape::Blocks(blocks) => {
                self.each(blocks).and_then(|sizes| sizes.into_iter().try_fold(0, u64::checked_add))
            }
            Shape::DistributedArray => None,
        };
        let index = usize::from(new);
        self.constructed.resize(self.constructed.len().max(index + 1), None);
        let table_size = self.recorded.get(index).copied().flatten();
        let had_id_before = self.constructed[index].is_some();
        self.constructed[index] = size.or(table_size);
        if size.is_none() && had_id_before { Certainty::Guessed } else { Certainty::Known }
    }

    /// Bytes in one element.
    #[inline]
    pub fn size(&self, datatype: u16) -> Option<u64> {
        let index = usize::from(datatype);
        self.constructed.get(index).copied().flatten().or_else(|| *self.recorded.get(index)?)
    }

    /// Nothing if the datatype is not known, or the size is negative or past the limit.
    #[inline]
    pub fn bytes(&self, data: Data) -> Option<u64> {
        if data.count == 0 { Some(0) } else { self.array([data.count], data.datatype) }
    }

    /// The bytes for each member.
    pub fn each(&self, lists: Lists<'_>) -> Option<Vec<u64>> {
        let typed = lists.counts.iter().zip(lists.datatypes.iter().cycle());
        typed.map(|(count, datatype)| self.bytes(Data { count, datatype })).collect()
    }

    #[inline]
    fn array(&self, extents: impl IntoIterator<Item = i32>, datatype: u16) -> Option<u64> {
        let times = |bytes: u64, extent: i32| bytes.checked_mul(extent.try_into().ok()?);
        extents
            .into_iter()
            .try_fold(self.size(datatype)?, times)
            .filter(|size| *size <= limits::BYTES)
    }
}
