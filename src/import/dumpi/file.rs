//! The file of one rank: an index at its end, a few small tables, and the stream of its records.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use nom::Parser;
use nom::bytes::complete::{tag, take};
use nom::combinator::cond;
use nom::multi::{count, length_data, many0};
use nom::number::complete::{be_u16, be_u32};
use rustc_hash::FxHashMap;

use super::fields::{Mask, Parsed, byte, int, ints, long, several};
use super::function::Function;
use super::record::Record;
use super::{arguments, layout};
use crate::import::error::{ImportProblem, cut_off, damaged};
use crate::input::InputError;
use crate::trace::TraceError;

pub(in crate::import) const MAGIC: &[u8] = b"\xff\xaa\xddDUMPI";
/// The magic, then the clocks' two bases.
const FIRST_RECORD: u64 = 16;
const END_OF_RECORDS: u16 = 293;
const COUNTED_CALLS: usize = 291;
/// Four layouts were different before this version.
const OLDEST_VERSION: [u8; 3] = [0, 6, 9];
const BLOCK_BYTES: u64 = 256 << 10;
/// No record comes near this, even with lists for millions of ranks, and nor do the tables.
const LARGEST_PART: u64 = 256 << 20;

pub(super) struct RankFile<'p> {
    path: &'p Path,
    file: File,
    /// Where the records end at the latest.
    body_end: u64,
    pub tables: Tables,
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    pub version: [u8; 3],
    /// By id. It has only the first datatype that had each.
    pub datatype_sizes: Vec<i32>,
    /// The program's functions, by address.
    pub functions: FxHashMap<u64, String>,
    /// The calls that a replay needs, and that were left out at times.
    pub untraced: Vec<Function>,
}

/// A record, and when its call was made.
pub(super) struct Timed<'a> {
    pub offset: u64,
    pub thread: u16,
    /// The start and the stop on the wall clock, or else on the CPU clock.
    pub times: Option<[Stamp; 2]>,
    pub record: Record<'a>,
}

/// A time whose seconds wrap round after 18 hours.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stamp {
    pub seconds: u16,
    pub nanoseconds: i32,
}

impl<'p> RankFile<'p> {
    pub fn open(path: &'p Path) -> Result<Self, TraceError> {
        let file = File::open(path).map_err(InputError::of(path))?;
        let length = file.metadata().map_err(InputError::of(path))?.len();
        let mut this = Self { path, file, body_end: length, tables: Tables::default() };
        if !MAGIC.starts_with(&this.read_at(0, MAGIC.len() as u64)?) {
            return Err(damaged(path, 0, "it does not start as a DUMPI file does"));
        }
        let index_start = length.saturating_sub(64);
        let offsets =
            index(&this.read_at(index_start, 64)?).ok_or_else(|| cut_off(path, length))?;
        let [sizes, functions, _counters, header, _body, footer, _notes] = offsets;
        let parts = [sizes, functions, header, footer].into_iter().filter(|offset| *offset > 0);
        this.body_end = parts.clone().min().unwrap_or(length);
        let is_placed =
            |offset| (FIRST_RECORD..length).contains(&offset) && length - offset <= LARGEST_PART;
        if header == 0 || !parts.into_iter().all(is_placed) {
            return Err(damaged(path, index_start, "the index points where no table can be"));
        }
        this.tables = this.read_tables([sizes, functions, header, footer])?;
        if this.tables.version < OLDEST_VERSION {
            let what = "from a DUMPI older than version 0.6.9".to_owned();
            return Err(ImportProblem::Unsupported { file: path.to_owned(), what }.into());
        }
        Ok(this)
    }

    /// Fewer bytes if the file ends first.
    fn read_at(&mut self, offset: u64, length: u64) -> Result<Vec<u8>, InputError> {
        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(offset)).map_err(InputError::of(self.path))?;
        self.append(&mut bytes, length)?;
        Ok(bytes)
    }

    fn append(&mut self, bytes: &mut Vec<u8>, length: u64) -> Result<usize, InputError> {
        self.file.by_ref().take(length).read_to_end(bytes).map_err(InputError::of(self.path))
    }

    fn read_tables(&mut self, offsets: [u64; 4]) -> Result<Tables, TraceError> {
        let (bytes, mut tables) = (self.read_at(self.body_end, LARGEST_PART)?, Tables::default());
        let readers = [Tables::sizes, Tables::functions, Tables::header, Tables::footer];
        for (offset, read) in offsets.into_iter().zip(readers).filter(|(offset, _)| *offset > 0) {
            let part = bytes.get((offset - self.body_end) as usize..).unwrap_or_default();
            read(&mut tables, part)
                .map_err(|_| damaged(self.path, offset, "the table cannot be decoded"))?;
        }
        Ok(tables)
    }

    /// Calls `visit` with each record, holding a block of the file at a time.
    #[inline]
    pub fn for_each_record<E: From<TraceError>>(
        &mut self,
        mut visit: impl FnMut(Timed<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut offset = FIRST_RECORD;
        let mut block = self.read_at(offset, 0).map_err(TraceError::from)?;
        loop {
            // Records state no length, so one that fails to parse may only lack its end.
            let held = block.len() as u64;
            let wanted = held.max(BLOCK_BYTES).min(self.body_end.saturating_sub(offset + held));
            if held > LARGEST_PART
                || self.append(&mut block, wanted).map_err(TraceError::from)? == 0
            {
                return Err(damaged(self.path, offset, "the record cannot be decoded").into());
            }
            let mut input = &block[..];
            loop {
                match timed(offset, input) {
                    Ok((_, None)) => return Ok(()),
                    Ok((rest, Some(record))) => {
                        offset += (input.len() - rest.len()) as u64;
                        input = rest;
                        visit(record)?;
                    }
                    Err(nom::Err::Failure(())) => {
                        return Err(damaged(self.path, offset, "no call has this id").into());
                    }
                    Err(_) => break,
                }
            }
            block.drain(..block.len() - input.len());
        }
    }
}

/// The offsets of the seven parts; 0 for one that is absent. Early writers lack the first few.
fn index(tail: &[u8]) -> Option<[u64; 7]> {
    (4..=7).rev().find_map(|parts: usize| {
        let input = &tail[tail.len().checked_sub(8 * (parts + 1))?..];
        let (_, (_, offsets)) = (tag::<_, _, ()>(MAGIC), many0(long)).parse(input).ok()?;
        [vec![0; 7 - parts], offsets].concat().try_into().ok()
    })
}

impl Tables {
    fn sizes<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        ints.map(|sizes| self.datatype_sizes = sizes.iter().collect()).parse(input)
    }

    fn functions<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        let name = || length_data(be_u16).map(|name| String::from_utf8_lossy(name).into_owned());
        several(|input| (long, name()).parse(input))
            .map(|names| self.functions.extend(names))
            .parse(input)
    }

    fn header<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        (byte, byte, byte).map(|version| self.version = version.into()).parse(input)
    }

    fn footer<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        let (rest, (_magic, _made, left_out)) =
            (long, take(4 * COUNTED_CALLS), count(be_u32, COUNTED_CALLS)).parse(input)?;
        let ids = (0..).zip(left_out).filter(|(_, times)| *times > 0).map(|(id, _)| id);
        self.untraced = ids.filter_map(Function::from_repr).collect();
        Ok((rest, ()))
    }
}

/// Nothing at the end of the records. An unknown call is a failure, since no more input mends it.
#[inline]
fn timed(offset: u64, input: &[u8]) -> Parsed<'_, Option<Timed<'_>>> {
    let (input, id) = be_u16(input)?;
    if id == END_OF_RECORDS {
        return Ok((input, None));
    }
    let (input, mask) = byte.map(Mask).parse(input)?;
    let stamp = || (be_u16, int).map(|(seconds, nanoseconds)| Stamp { seconds, nanoseconds });
    let times = |clock| cond(mask.has(clock), (stamp(), stamp()));
    let counters = byte.flat_map(|counters| take(16 * usize::from(counters)));
    let (input, (thread, cpu, wall, _counters)) = (
        cond(mask.has(Mask::THREAD), be_u16),
        times(Mask::CPU_TIMES),
        times(Mask::WALL_TIMES),
        cond(mask.has(Mask::COUNTERS), counters),
    )
        .parse(input)?;
    let (input, record) = match Function::from_repr(id) {
        Some(function) => arguments::parse(function, mask, input)?,
        None => {
            let fields = layout::of_local_call(id).ok_or(nom::Err::Failure(()))?;
            (layout::skip(fields, mask, input)?.0, Record::Local)
        }
    };
    let (thread, times) = (thread.unwrap_or(0), wall.or(cpu).map(Into::into));
    Ok((input, Some(Timed { offset, thread, times, record })))
}
