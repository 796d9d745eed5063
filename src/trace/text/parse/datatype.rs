//! Datatypes, as the sizes of their elements.

use super::Line;
use crate::trace::error::TraceError;
use crate::trace::size::known_unit;
use crate::trace::text::fields::{Field, Keyword, expected};
use crate::units::Bytes;

/// Bytes in an element of each of SimGrid's datatypes, by id.
const DATATYPE_BYTES: [u8; 60] = [
    8, 4, 1, 2, 8, 4, 1, 8, 1, 1, // 0: double, int, char, short, long, float, byte...
    2, 4, 8, 8, 16, 4, 1, 1, 2, 4, // 10: unsigned short...
    8, 1, 2, 4, 8, 8, 16, 32, 8, 8, // 20: int64...
    8, 16, 16, 8, 8, 8, 16, 16, 4, 4, // 30: float-int...
    8, 16, 8, 16, 16, 4, 2, 4, 8, 16, // 40: real8...
    32, 1, 8, 16, 32, 0, 0, 1, 8, 8, // 50: long-double-int...
];

/// The last datatype of the classic dialect.
const LAST_CLASSIC_ID: i64 = 6;

impl Line<'_> {
    /// The bytes in an element that this option gives, if the line has it.
    #[inline]
    pub(super) fn unit_option(&mut self, keyword: Keyword) -> Result<Option<u64>, TraceError> {
        match self.fields.option(keyword) {
            None => Ok(None),
            Some(Field::Integer(unit @ 1..)) => Ok(Some(unit as u64)),
            other => Err(expected("a number of bytes from 1 after `unit=`", other)),
        }
    }

    /// The bytes in an element of the datatype that the next field names, or else the `stated` ones,
    /// or else the rank's default. It is `None` for a derived datatype, whose size SimGrid does not
    /// record.
    #[inline]
    pub(super) fn unit(&mut self, stated: Option<u64>) -> Result<Option<u64>, TraceError> {
        let has_all_ids = self.parser.dialect.has_tags();
        match self.fields.optional() {
            Some(Field::Integer(id @ 0..60)) if has_all_ids || id <= LAST_CLASSIC_ID => {
                Ok(Some(DATATYPE_BYTES[id as usize].into()))
            }
            Some(Field::Integer(-1)) if has_all_ids => Ok(None),
            Some(Field::Integer(_)) if !has_all_ids => Ok(Some(self.scope.default_unit())),
            None => Ok(Some(stated.unwrap_or_else(|| self.scope.default_unit()))),
            other => Err(expected("a datatype id from 0 to 59", other)),
        }
    }

    #[inline]
    pub(super) fn bytes(&mut self, count: u64, unit: Option<u64>) -> Result<Bytes, TraceError> {
        Ok(Bytes(count * known_unit(count, unit, self.parser.options, &mut self.doubts)?))
    }

    /// `COUNT [TYPE]`, as the size of what is sent.
    #[inline]
    pub(super) fn sent_bytes(&mut self) -> Result<Bytes, TraceError> {
        let stated = self.unit_option(Keyword::Unit)?;
        let count = self.fields.count("a count from 0")?;
        let unit = self.unit(stated)?;
        self.bytes(count, unit)
    }
}
