//! The lines of a trace as they come, before anything is known of what they mean.
//!
//! What a line means can depend on lines that come later: on the dialect, on the number of ranks, on
//! how the rank's requests end. So the lines are first put on a tape, by rank. A line that is new to
//! its rank is written out and gets a number, and from then on that number stands for it.
//! Computations, whose amounts seldom repeat, are written as amounts.
//!
//! A *line* is any bytes here: text from a file, or a serialized call from a builder.

mod dictionary;
mod pen;
mod reader;

pub(super) use dictionary::{Dictionary, LineId, Prefix, WINDOW};
pub(super) use pen::{Pen, Stretch};
pub(super) use reader::{DraftReader, Item, Repeat};

use super::tape::Tape;

/// A word below this one is a computation of so many flops. From here on, it is the number of a line.
const KNOWN: u32 = 0b10 << 30;
/// The length of a new line, whose bytes follow.
const NEW: u32 = 0b1100 << 28;
/// The id of the next computation's site.
const SITE: u32 = 0b1101 << 28;
/// A computation, whose flops follow.
const FLOPS: u32 = 0b1110 << 28;
/// The numbers of lines start from 0 again.
const FORGET: u32 = 0b1111 << 28;
/// The largest length or id that fits in a word.
pub(super) const LARGEST_NUMBER: u32 = (1 << 28) - 1;

#[derive(Debug)]
pub(super) struct Draft {
    pub tape: Tape,
    pub ranks: u32,
    /// By rank, and then in order. A rank has one for each file that it has lines in.
    pub stretches: Vec<(u32, Stretch)>,
}

impl Draft {
    /// Every rank, with its stretches.
    pub fn ranks(&self) -> impl Iterator<Item = (u32, &[(u32, Stretch)])> {
        let mut rest = &self.stretches[..];
        (0..self.ranks).map(move |rank| {
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|(of, _)| *of == rank).count());
            (rank, own)
        })
    }
}
