//! One line of a trace while it is written, and the fields that both written dialects have.
//!
//! Whole numbers are formatted without `fmt`, which would take most of the time.

use std::fmt::Display;
use std::io::{self, Write};

use crate::trace::action::{Mode, Transfer};
use crate::trace::call::{Buffer, CollectiveCall};
use crate::trace::caveat::Approximation;
use crate::trace::collective_kind::CollectiveKind as Kind;
use crate::trace::limits;
use crate::trace::site::Position;

pub(super) struct Line {
    text: Vec<u8>,
    /// The length of the rank, with which every line starts.
    start: usize,
}

impl Line {
    pub fn new(rank: u32) -> Self {
        let mut text = Vec::with_capacity(64);
        text.extend_from_slice(itoa::Buffer::new().format(rank).as_bytes());
        Self { start: text.len(), text }
    }

    /// Writes the line, and starts the next.
    #[inline]
    pub fn end(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.text.push(b'\n');
        let written = out.write_all(&self.text);
        self.text.truncate(self.start);
        written
    }

    #[inline]
    pub fn word(&mut self, word: &str) -> &mut Self {
        self.text.push(b' ');
        self.join(word)
    }

    /// Adds to the last word.
    #[inline]
    pub fn join(&mut self, text: &str) -> &mut Self {
        self.text.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.word(itoa::Buffer::new().format(number))
    }

    pub fn display(&mut self, value: impl Display) -> &mut Self {
        // Writing to memory cannot fail.
        _ = write!(self.text, " {value}");
        self
    }

    /// `key`, which has its equals sign, and the values with commas between; nothing if there is none.
    #[inline]
    pub fn option<N: itoa::Integer>(
        &mut self,
        key: &str,
        values: impl IntoIterator<Item = N>,
    ) -> &mut Self {
        for (position, value) in values.into_iter().enumerate() {
            let line = if position == 0 { self.word(key) } else { self.join(",") };
            line.join(itoa::Buffer::new().format(value));
        }
        self
    }

    /// Flops or seconds, in the fewest digits that read back the same.
    #[inline]
    pub fn amount(&mut self, amount: f64) -> &mut Self {
        match amount {
            whole if whole == whole as u64 as f64 && whole < 1e19 => self.number(whole as u64),
            1e-3..1e12 => self.display(amount),
            _ => self.display(format_args!("{amount:e}")),
        }
    }

    /// Any text: as it is if it is a plain word, and else as a JSON string.
    pub fn string(&mut self, text: &str) -> &mut Self {
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"#\"=".contains(&byte);
        let reads_otherwise = text.parse::<i64>().is_ok() || text.eq_ignore_ascii_case("inplace");
        if text.bytes().all(is_plain) && !text.is_empty() && !reads_otherwise {
            self.word(text)
        } else {
            self.display(serde_json::Value::from(text))
        }
    }

    pub fn position(&mut self, position: &Position) -> &mut Self {
        match position {
            Position::Source { file, line } => self.string(file).number(*line),
            Position::Binary { library, offset } => {
                self.string(library).display(format_args!("{offset:#x}"))
            }
            Position::Unknown => self,
        }
    }

    pub fn approximation(&mut self, approximation: &Approximation) -> &mut Self {
        let Approximation { kind, message, count } = approximation;
        self.word("approximation").string(kind).number(*count).string(message)
    }

    /// The bytes of a send, or the room of a receive.
    #[inline]
    pub fn size(&mut self, transfer: &Transfer) -> &mut Self {
        match transfer.mode {
            Mode::PolledReceive => self.word("-1"),
            Mode::Receive => self.number(transfer.bytes.0.min(limits::BYTES)),
            _ => self.number(transfer.bytes.0),
        }
    }

    /// The fields of a collective before its root, with counts in elements. Lists that the call leaves
    /// out get `size` zeros, and a call that states no room gets `room`.
    pub fn counts(&mut self, call: &CollectiveCall, size: usize, room: u64) -> &mut Self {
        let CollectiveCall { sent, received, flops, .. } = call;
        let room = received.count.unwrap_or(room);
        match call.kind {
            Kind::Barrier => self,
            Kind::Bcast => self.number(sent.count.unwrap_or(0)),
            Kind::Reduce
            | Kind::Allreduce
            | Kind::Scan
            | Kind::Exscan
            | Kind::ReduceScatterBlock => self.number(sent.count.unwrap_or(0)).amount(flops.0),
            Kind::Gather | Kind::Scatter | Kind::Allgather | Kind::Alltoall => {
                self.count(sent).number(room)
            }
            Kind::Gatherv | Kind::Allgatherv => self.count(sent).list(received, size),
            Kind::Scatterv => self.list(sent, size).number(room),
            Kind::Alltoallv => {
                self.total(sent).list(sent, size).total(received).list(received, size)
            }
            Kind::ReduceScatter => self.list(sent, size).amount(flops.0),
        }
    }

    fn count(&mut self, side: &Buffer) -> &mut Self {
        match side.count {
            Some(count) => self.number(count),
            None => self.word("-1"),
        }
    }

    fn total(&mut self, side: &Buffer) -> &mut Self {
        self.number(side.counts.iter().copied().fold(0, u64::saturating_add).min(limits::BYTES))
    }

    fn list(&mut self, side: &Buffer, size: usize) -> &mut Self {
        let zeros = std::iter::repeat_n(&0, if side.counts.is_empty() { size } else { 0 });
        side.counts.iter().chain(zeros).fold(self, |line, count| line.number(*count))
    }
}
