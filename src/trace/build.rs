//! Makes a trace from calls, with no file.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::assemble::{Assembler, Decoded, Decoder, Scope};
use super::call::{Call, CallSink};
use super::draft::{Dictionary, Draft, LARGEST_NUMBER, Pen, Stretch};
use super::error::{Fault, TraceError, TraceProblem, expected, no_such_rank};
use super::limits;
use super::options::{Dialect, ReadOptions};
use super::source::Source;
use super::tape::{BLOCK_WORDS, Tape, WORDS_IN_MEMORY};
use super::whole::{Header, Trace};
use crate::units::{Flops, Speed};

/// Collects the calls of every rank, and makes a trace of them. Ranks may be built in any order, and
/// on several threads at once.
///
/// ```
/// use mpireplay::trace::{Call, CallSink, ReadOptions, TraceBuilder};
/// use mpireplay::units::Flops;
///
/// let builder = TraceBuilder::new(2, &ReadOptions::default());
/// for rank in 0..2 {
///     let mut calls = builder.rank(rank);
///     calls.push(&Call::Compute(Flops(1e6)))?;
///     calls.finish()?;
/// }
/// assert_eq!(builder.build()?.actions(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct TraceBuilder {
    ranks: u32,
    options: ReadOptions,
    format: &'static str,
    speed: Option<Speed>,
    files: Vec<PathBuf>,
    tape: Mutex<Tape>,
    stretches: Mutex<Vec<(u32, Stretch)>>,
}

impl TraceBuilder {
    /// A trace of so many ranks. Of the options, those about calls apply: `derived_bytes` and
    /// `skip_unmodelled`.
    pub fn new(ranks: u32, options: &ReadOptions) -> Self {
        Self {
            ranks,
            options: options.to_owned(),
            format: Dialect::Native.into(),
            speed: None,
            files: Vec::new(),
            tape: Mutex::new(Tape::new(WORDS_IN_MEMORY)),
            stretches: Mutex::default(),
        }
    }

    /// Names the format that the calls come from, and the files that were read for them.
    pub fn origin(&mut self, format: &'static str, files: Vec<PathBuf>) {
        self.format = format;
        self.files = files;
    }

    /// States the speed at which measured time was turned into flops.
    pub fn speed(&mut self, speed: Speed) {
        self.speed = Some(speed);
    }

    /// Starts the calls of a rank. A rank that is never finished has no actions.
    pub fn rank(&self, rank: u32) -> RankBuilder<'_> {
        RankBuilder {
            builder: self,
            rank,
            pen: Pen::default(),
            dictionary: Dictionary::default(),
            line: Vec::new(),
        }
    }

    /// The trace, or its first error. A trace whose ranks disagree on a collective is refused.
    pub fn build(self) -> Result<Trace, TraceError> {
        let trace = self.finish().map_err(|mut faults| faults.swap_remove(0).error)?;
        trace.check_collectives().map(|()| trace)
    }

    /// The trace, with its collectives unchecked, or else its bad calls: at least one. The index of
    /// a call counts those that its rank made before it.
    pub fn finish(self) -> Result<Trace, Vec<Fault>> {
        let refuse = |error: TraceError| Err(vec![error.into()]);
        let mut stretches = self.stretches.into_inner().unwrap_or_else(PoisonError::into_inner);
        stretches.sort_by_key(|(rank, _)| *rank);
        if self.ranks == 0 {
            return refuse(expected("a number of ranks from 1", Some("0")));
        } else if self.ranks > limits::RANKS {
            return refuse(TraceProblem::TooManyRanks.into());
        } else if let Some((rank, _)) = stretches.last().filter(|(rank, _)| *rank >= self.ranks) {
            return refuse(no_such_rank(rank, self.ranks));
        }
        let tape = self.tape.into_inner().unwrap_or_else(PoisonError::into_inner);
        let draft = Draft { tape, ranks: self.ranks, stretches };
        let header = Header { speed: self.speed, ..Header::default() };
        let mut assembler = Assembler::new(&draft, &Calls, Dialect::Native, header, &self.options);
        let trace = assembler.run()?;
        let trace = assembler.decide_sources(trace)?;
        Ok(Trace { format: self.format, source: Source::without_lines(self.files), ..trace })
    }
}

/// Takes the calls of one rank. They count only once it is finished.
#[derive(Debug)]
pub struct RankBuilder<'b> {
    builder: &'b TraceBuilder,
    rank: u32,
    pen: Pen,
    dictionary: Dictionary,
    line: Vec<u8>,
}

impl RankBuilder<'_> {
    /// Adds the calls to the trace, after any that the rank has there already.
    pub fn finish(mut self) -> io::Result<()> {
        let stretch = self.pen.flush(&self.builder.tape).map_err(io::Error::other)?;
        let stretches = &self.builder.stretches;
        stretches.lock().unwrap_or_else(PoisonError::into_inner).push((self.rank, stretch));
        Ok(())
    }

    fn other_call(&mut self, call: &Call, site: Option<u32>) -> io::Result<()> {
        self.line.clear();
        postcard::to_io(&(call, site), &mut self.line).map_err(io::Error::other)?;
        if self.line.len() > limits::LINE_BYTES {
            return Err(io::Error::other(TraceProblem::LongLine));
        }
        match self.dictionary.find(&self.line) {
            Some(line) => self.pen.known_line(self.dictionary.line(line).word),
            None => _ = self.dictionary.add(&self.line, &self.line, self.rank, &mut self.pen),
        }
        Ok(())
    }
}

/// The only errors are those of a full disk. Bad calls are reported when the trace is finished.
impl CallSink for RankBuilder<'_> {
    #[inline]
    fn put(&mut self, call: &Call, site: Option<u32>) -> io::Result<()> {
        match (call, site) {
            (
                &Call::Compute(Flops(flops @ 0.0..=limits::AMOUNT)),
                None | Some(..=LARGEST_NUMBER),
            ) => {
                site.inspect(|site| self.pen.site(*site));
                self.pen.compute(flops);
            }
            _ => self.other_call(call, site)?,
        }
        if self.pen.words.len() >= BLOCK_WORDS {
            self.pen.flush(&self.builder.tape).map_err(io::Error::other)?;
        }
        Ok(())
    }
}

/// Reads back the lines that a [`RankBuilder`] has written.
struct Calls;

impl Decoder for Calls {
    fn decode(&self, line: &[u8], _scope: &mut dyn Scope) -> Result<Decoded, TraceError> {
        let (call, site) = postcard::from_bytes(line).expect("the draft holds what was written");
        Ok(Decoded { site, ..Decoded::new(call) })
    }
}
