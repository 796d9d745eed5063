//! A file as chunks of whole lines, so that its text is never held at once, and whose each line is.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use crate::input::{self, BYTE_ORDER_MARK, InputError};
use crate::trace::error::{TraceError, TraceProblem, expected};
use crate::trace::limits;

/// Small enough to stay in a core's cache between reading and scanning.
const CHUNK_BYTES: usize = 64 << 10;
/// How many zeros follow a chunk, so that a scanner may look past its last line.
pub(in crate::trace) const PADDING: usize = 64;

/// What follows this at the start of a line is a comment to SimGrid, but a line to mpireplay.
pub(in crate::trace) const HIDDEN_LINE: &str = "#mpireplay ";

pub(in crate::trace) struct Chunks<'p> {
    path: &'p Path,
    stream: Box<dyn Read + Send>,
    /// The start of a line that the last chunk did not finish.
    carried: Vec<u8>,
    block: usize,
    ended: bool,
}

impl<'p> Chunks<'p> {
    pub fn open(path: &'p Path) -> Result<Self, TraceError> {
        // Rank files are often tiny, and a buffer costs its size to prepare.
        let block = 8 << 10;
        Ok(Self { path, stream: input::open(path)?, carried: Vec::new(), block, ended: false })
    }

    /// The next chunk, which is put in `buffer` and followed by [`PADDING`]. Its last line has an
    /// ending, whether or not the file's does.
    pub fn next<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<Option<&'b [u8]>, TraceError> {
        if self.ended {
            return Ok(None);
        }
        let mut length = self.fill(buffer)?;
        if length == 0 {
            return Ok(None);
        }
        buffer.resize(buffer.len().max(length + 1 + PADDING), 0);
        if !matches!(buffer[length - 1], b'\n' | b'\r') {
            buffer[length] = b'\n';
            length += 1;
        }
        buffer[length..][..PADDING].fill(0);
        Ok(Some(&buffer[..length + PADDING]))
    }

    fn fill(&mut self, chunk: &mut Vec<u8>) -> Result<usize, TraceError> {
        let mut filled = self.carried.len();
        chunk.resize(chunk.len().max(filled), 0);
        chunk[..filled].copy_from_slice(&self.carried);
        self.carried.clear();
        let cut = loop {
            chunk.resize(chunk.len().max(filled + self.block), 0);
            let room = &mut chunk[filled..][..CHUNK_BYTES.min(self.block)];
            let length = self.stream.read(room).map_err(InputError::of(self.path))?;
            let (start, fresh) = (filled, &chunk[filled..filled + length]);
            filled += length;
            self.block = (self.block + 2 * length).min(CHUNK_BYTES);
            if length == 0 {
                self.ended = true;
                break filled;
            } else if memchr::memchr(0, fresh).is_some() {
                return Err(InputError::Binary(self.path.to_owned()).into());
            }
            // A carriage return at the very end may be half of a line ending.
            let end = memchr::memrchr(b'\n', fresh)
                .or_else(|| memchr::memrchr(b'\r', &fresh[..length - 1]));
            match end {
                Some(end) => break start + end + 1,
                None if filled > limits::LINE_BYTES => {
                    let help = format!("it is in {}", self.path.display());
                    return Err(TraceProblem::LongLine.help(help));
                }
                None => {}
            }
        };
        self.carried.extend_from_slice(&chunk[cut..filled]);
        Ok(cut)
    }
}

/// Calls `visit` with the number and text of each line of a file, until it returns false.
pub(in crate::trace) fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(u64, &[u8]) -> bool,
) -> Result<(), TraceError> {
    let (mut chunks, mut buffer, mut number) = (Chunks::open(path)?, Vec::new(), 0);
    while let Some(mut rest) = chunks.next(&mut buffer)? {
        while rest.len() > PADDING {
            let line;
            (line, rest) = split_line(rest);
            number += 1;
            if !visit(number, line) {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// The first line of `text` without its ending, and what follows.
#[inline]
pub(in crate::trace) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memchr2(b'\n', b'\r', text) {
        Some(end) if text[end..].starts_with(b"\r\n") => (&text[..end], &text[end + 2..]),
        Some(end) => (&text[..end], &text[end + 1..]),
        None => (text, &[]),
    }
}

/// The first word of a line and the place of the rest, less any comment. `None` if there is none.
pub(in crate::trace) fn split_owner(line: &[u8]) -> Option<(&[u8], Range<usize>)> {
    // Files that were joined with `cat` keep their marks.
    let text = line.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(line);
    let text = text.strip_prefix(HIDDEN_LINE.as_bytes()).unwrap_or(text).trim_ascii_start();
    let content = text[..comment_start(text)].trim_ascii_end();
    let first = content.split(u8::is_ascii_whitespace).next().filter(|word| !word.is_empty())?;
    let end = line.len() - text.len() + content.len();
    Some((first, end - content[first.len()..].trim_ascii_start().len()..end))
}

/// Where the first `#` outside quotes is, or else the end.
fn comment_start(text: &[u8]) -> usize {
    let mut start = 0;
    while let Some(offset) = memchr::memchr2(b'#', b'"', &text[start..]) {
        start += offset;
        if text[start] == b'#' {
            return start;
        }
        match quoted_length(&text[start..]) {
            Some(length) => start += length,
            None => {
                return memchr::memchr(b'#', &text[start..]).map_or(text.len(), |at| start + at);
            }
        }
    }
    text.len()
}

/// The length of the quoted word that `text` starts with, if its quotes are closed.
pub(in crate::trace) fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut end = 1;
    loop {
        end += memchr::memchr2(b'"', b'\\', text.get(end..)?)?;
        if text[end] == b'"' {
            return Some(end + 1);
        }
        end += 2;
    }
}

/// What the first word of a line says about whose it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::trace) enum Owner<'l> {
    Rank(u32),
    Name(&'l [u8]),
}

impl<'l> Owner<'l> {
    #[inline]
    pub fn new(first: &'l [u8]) -> Result<Self, TraceError> {
        let digits = first.strip_prefix(b"+").filter(|rest| !rest.is_empty()).unwrap_or(first);
        if digits.iter().all(u8::is_ascii_digit) {
            let append = |rank: u32, digit: &u8| {
                Some(rank * 10 + u32::from(digit - b'0')).filter(|rank| *rank < limits::RANKS)
            };
            let rank = digits.iter().try_fold(0, append);
            rank.map(Self::Rank).ok_or_else(|| TraceProblem::TooManyRanks.into())
        } else if first[0].is_ascii_digit() || first[0] == b'-' {
            Err(expected("a rank", Some(&String::from_utf8_lossy(first))))
        } else {
            Ok(Self::Name(first))
        }
    }
}
