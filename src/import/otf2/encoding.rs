//! The numbers, records and chunks that every OTF2 file is made of.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use nom::bytes::complete::{tag, take, take_till};
use nom::number::Endianness;
use nom::number::complete::{u8 as byte, u64 as plain_u64};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use crate::import::error::{cut_off, damaged};
use crate::input::InputError;
use crate::trace::TraceError;

/// What a parser returns. The record that fails gives the offset, so the error carries nothing.
pub(super) type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// The id that refers to nothing.
pub(super) const UNDEFINED: u32 = u32::MAX;

/// A chunk starts with its byte order and the numbers of its first and last event.
const CHUNK_HEADER_BYTES: usize = 18;
const END_OF_CHUNK: u8 = 0;
const END_OF_FILE: u8 = 2;

/// The byte order of a file, and the parsers that depend on it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Order(pub Endianness);

impl Order {
    /// The two bytes that start a file or a chunk.
    pub fn mark(input: &[u8]) -> Parsed<'_, Self> {
        let little = tag(&[3, 0x42][..]).map(|_| Self(Endianness::Little));
        let big = tag(&[3, 0x23][..]).map(|_| Self(Endianness::Big));
        little.or(big).parse(input)
    }

    /// Eight plain bytes.
    #[inline(always)]
    pub fn plain(self, input: &[u8]) -> Parsed<'_, u64> {
        match (self.0, input.split_first_chunk()) {
            (Endianness::Little, Some((bytes, rest))) => Ok((rest, u64::from_le_bytes(*bytes))),
            _ => plain_u64(self.0).parse(input),
        }
    }

    /// A compressed integer: a count of bytes, then only those. A count of 255 means all ones.
    #[inline(always)]
    pub fn number(self, input: &[u8]) -> Parsed<'_, u64> {
        let (input, count) = byte(input)?;
        // Nearly all numbers are short, and cheaper to mask out of a whole word than to assemble.
        if let (Endianness::Little, 0..8, Some(word)) = (self.0, count, input.first_chunk()) {
            let value = u64::from_le_bytes(*word) & ((1 << (8 * count)) - 1);
            return Ok((&input[usize::from(count)..], value));
        }
        self.bytewise(input, count)
    }

    fn bytewise(self, input: &[u8], count: u8) -> Parsed<'_, u64> {
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        let assemble = |bytes: &[u8]| match self.0 {
            Endianness::Little => bytes.iter().rev().fold(0, append),
            _ => bytes.iter().fold(0, append),
        };
        match count {
            0..=8 => take(count).map(assemble).parse(input),
            255 => Ok((input, u64::MAX)),
            _ => Err(nom::Err::Error(())),
        }
    }

    /// A compressed integer of 32 bits, such as an id, a rank or a tag.
    #[inline(always)]
    pub fn id(self, input: &[u8]) -> Parsed<'_, u32> {
        self.number(input).map(|(rest, number)| (rest, number as u32))
    }

    /// The fields of a record that states its length. What follows them may be unknown to us.
    #[inline(always)]
    pub fn fields(self, input: &[u8]) -> Parsed<'_, &[u8]> {
        let (input, length) = match byte(input)? {
            (input, 255) => self.plain(input)?,
            (input, length) => (input, length.into()),
        };
        take(usize::try_from(length).unwrap_or(usize::MAX)).parse(input)
    }
}

/// A string that ends with a zero byte.
pub(super) fn text(input: &[u8]) -> Parsed<'_, String> {
    terminated(take_till(|byte| byte == 0), byte)
        .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
        .parse(input)
}

/// Reads the file a chunk at a time. `parse` gets the id of each record and the bytes after it, and
/// `visit` gets the result and the record's offset.
#[inline(always)]
pub(super) fn for_each_record<T, E: From<TraceError>>(
    path: &Path,
    chunk_bytes: u64,
    mut parse: impl FnMut(Order, u8, &[u8]) -> Parsed<'_, T>,
    mut visit: impl FnMut(T, u64) -> Result<(), E>,
) -> Result<(), E> {
    let unreadable = |cause| TraceError::from(InputError::of(path)(cause));
    let mut file = File::open(path).map_err(unreadable)?;
    let length = file.metadata().map_err(unreadable)?.len();
    let mut chunk = Vec::with_capacity(length.min(chunk_bytes) as usize);
    let mut end = 0;
    loop {
        let start = end;
        chunk.clear();
        end += file.by_ref().take(chunk_bytes).read_to_end(&mut chunk).map_err(unreadable)? as u64;
        let Some((header, mut input)) = chunk.split_at_checked(CHUNK_HEADER_BYTES) else {
            return Err(cut_off(path, end).into());
        };
        let (_, order) =
            Order::mark(header).map_err(|_| damaged(path, start, "no chunk starts here"))?;
        while let [id, rest @ ..] = input {
            let offset = end - input.len() as u64;
            match *id {
                END_OF_CHUNK => break,
                END_OF_FILE => return Ok(()),
                _ => {}
            }
            let Ok((rest, record)) = parse(order, *id, rest) else {
                return Err(unparsed(path, *id, offset, &chunk, end == length).into());
            };
            visit(record, offset)?;
            input = rest;
        }
    }
}

/// Gives `define` the id and the fields of each record in a file of definitions.
pub(super) fn for_each_definition(
    path: &Path,
    chunk_bytes: u64,
    mut define: impl FnMut(Order, u8, &[u8]) -> Result<(), nom::Err<()>>,
) -> Result<(), TraceError> {
    for_each_record(
        path,
        chunk_bytes,
        |order, record, input| {
            let (rest, fields) = order.fields(input)?;
            define(order, record, fields).map(|()| (rest, ()))
        },
        |(), _| Ok(()),
    )
}

/// A last chunk without the mark that ends a file explains a bad record better than damage does.
#[cold]
fn unparsed(path: &Path, id: u8, offset: u64, chunk: &[u8], is_last: bool) -> TraceError {
    match is_last && !chunk.iter().rev().take(2).any(|byte| *byte == END_OF_FILE) {
        true => cut_off(path, offset),
        false => damaged(path, offset, format_args!("a record of type {id} cannot be decoded")),
    }
}
