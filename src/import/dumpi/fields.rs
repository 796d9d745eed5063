//! The numbers and lists that DUMPI's records are made of. All are big-endian.
//!
//! A list stays in the file's bytes until it is gone through, so its length allocates nothing.

use nom::bytes::complete::take;
use nom::combinator::cond;
use nom::multi::fold_many_m_n;
pub(super) use nom::number::complete::{
    be_i32 as int, be_u16 as handle, be_u64 as long, u8 as byte,
};
use nom::{IResult, Parser};

/// What a parser returns. The record that fails gives the offset, so the error carries nothing.
pub(super) type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// The bytes of a list whose items have `N` each.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct List<'a, const N: usize>(&'a [[u8; N]]);

pub(super) type Ints<'a> = List<'a, 4>;
pub(super) type Handles<'a> = List<'a, 2>;
pub(super) type Statuses<'a> = List<'a, 14>;

#[derive(Debug, Clone, Copy)]
pub(super) struct Status {
    pub source: i32,
    pub tag: i32,
    pub cancelled: bool,
}

impl<'a, const N: usize> List<'a, N> {
    #[inline]
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        let (input, length) = count(input)?;
        take(length.saturating_mul(N)).map(|bytes: &[u8]| Self(bytes.as_chunks().0)).parse(input)
    }

    /// A list of the one item at the start of `input`.
    #[inline]
    pub fn single(input: &'a [u8]) -> Parsed<'a, Self> {
        take(N).map(|bytes: &[u8]| Self(bytes.as_chunks().0)).parse(input)
    }
}

impl<'a> Ints<'a> {
    pub fn iter(self) -> impl ExactSizeIterator<Item = i32> + Clone + 'a {
        self.0.iter().map(|bytes| i32::from_be_bytes(*bytes))
    }

    pub fn get(self, index: i32) -> Option<i32> {
        Some(i32::from_be_bytes(*self.0.get(usize::try_from(index).ok()?)?))
    }
}

impl<'a> Handles<'a> {
    pub fn iter(self) -> impl ExactSizeIterator<Item = u16> + Clone + 'a {
        self.0.iter().map(|bytes| u16::from_be_bytes(*bytes))
    }
}

impl Statuses<'_> {
    /// Nothing if the program ignored the status, or the tracer did.
    pub fn get(self, index: usize) -> Option<Status> {
        let (_, (_bytes, source, cancelled, _error, tag)) =
            (int::<_, ()>, int, byte, byte, int).parse(&self.0.get(index)?[..]).ok()?;
        Some(Status { source, tag, cancelled: cancelled != 0 })
    }
}

#[inline]
fn count(input: &[u8]) -> Parsed<'_, usize> {
    int.map_opt(|count| usize::try_from(count).ok()).parse(input)
}

#[inline]
pub(super) fn ints(input: &[u8]) -> Parsed<'_, Ints<'_>> {
    List::parse(input)
}

pub(super) fn handles(input: &[u8]) -> Parsed<'_, Handles<'_>> {
    List::parse(input)
}

pub(super) fn text(input: &[u8]) -> Parsed<'_, &[u8]> {
    count.flat_map(take).parse(input)
}

pub(super) fn flag(input: &[u8]) -> Parsed<'_, bool> {
    int.map(|flag| flag != 0).parse(input)
}

/// A count, then that many items of any length.
pub(super) fn several<'a, T>(
    item: impl Fn(&'a [u8]) -> Parsed<'a, T>,
) -> impl Fn(&'a [u8]) -> Parsed<'a, Vec<T>> {
    move |input| {
        let (input, length) = count(input)?;
        let push = |mut items: Vec<T>, item| {
            items.push(item);
            items
        };
        fold_many_m_n(length, length, &item, Vec::new, push).parse(input)
    }
}

/// Says which of the optional fields a record has.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mask(pub u8);

impl Mask {
    pub const CPU_TIMES: u8 = 0x04;
    pub const WALL_TIMES: u8 = 0x08;
    pub const THREAD: u8 = 0x40;
    pub const COUNTERS: u8 = 0x80;
    const STATUSES: u8 = 0x03;

    pub fn has(self, bits: u8) -> bool {
        self.0 & bits != 0
    }

    #[inline]
    pub fn statuses(self, input: &[u8]) -> Parsed<'_, Statuses<'_>> {
        cond(self.has(Self::STATUSES), List::parse).map(Option::unwrap_or_default).parse(input)
    }
}
