//! Writes the lines of one rank.

use std::sync::{Mutex, PoisonError};

use super::{FLOPS, FORGET, KNOWN, LARGEST_NUMBER, NEW, SITE};
use crate::trace::error::TraceError;
use crate::trace::store::whole_flops;
use crate::trace::tape::{Reader, Tape, Words};

/// Lines of one rank on a tape. Where other ranks' lines come between, they are in several pieces.
/// Each piece is preceded by the description of the one before, so no list of them grows in memory.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::trace) struct Stretch {
    /// In all the pieces.
    pub lines: u64,
    last: Piece,
    /// How many lines have numbers, and in which generation of the dictionary they got them.
    numbered: u32,
    generation: u32,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Piece {
    pub start: u64,
    pub lines: u64,
}

/// The words that describe a [`Piece`].
const LINK_WORDS: usize = 4;

impl Stretch {
    /// Puts its pieces in `pieces`, the last first. It stops short if the tape fails.
    pub(super) fn list_pieces(&self, tape: &Tape, pieces: &mut Vec<Piece>) -> Option<()> {
        let (mut piece, mut lines_before) = (self.last, self.lines);
        loop {
            pieces.push(piece);
            lines_before -= piece.lines;
            if lines_before == 0 {
                return Some(());
            }
            let mut link = Reader::new(tape, piece.start - LINK_WORDS as u64, LINK_WORDS);
            piece.start = u64::from_le_bytes(link.eight_bytes()?);
            piece.lines = u64::from_le_bytes(link.eight_bytes()?);
        }
    }
}

#[derive(Debug, Default)]
pub(in crate::trace) struct Pen {
    /// What is not on the tape yet, and how many lines that is.
    pub words: Words,
    held_lines: u64,
    written: Stretch,
    /// Where its last piece ends, if it has written one.
    end: Option<u64>,
}

impl Pen {
    /// A pen that goes on with `stretch`, in the buffer of this one, which holds nothing.
    pub fn resume(self, stretch: Stretch) -> Self {
        Self { words: self.words, held_lines: 0, written: stretch, end: None }
    }

    pub fn lines(&self) -> u64 {
        self.written.lines + self.held_lines
    }

    /// Writes a line again, by the word that [`Self::new_line`] gave it.
    #[inline(always)]
    pub fn known_line(&mut self, word: u32) {
        self.words.push(word);
        self.held_lines += 1;
    }

    /// Writes a line out, and returns the word that stands for it during this `generation`.
    pub(super) fn new_line(&mut self, line: &[u8], generation: u32) -> u32 {
        if std::mem::replace(&mut self.written.generation, generation) != generation {
            self.words.push(FORGET);
            self.written.numbered = 0;
        }
        self.words.push(NEW | line.len() as u32);
        self.words.push_bytes(line);
        self.held_lines += 1;
        self.written.numbered += 1;
        KNOWN | (self.written.numbered - 1)
    }

    /// Gives the site of the next line, which is a computation.
    #[inline(always)]
    pub fn site(&mut self, id: u32) {
        debug_assert!(id <= LARGEST_NUMBER);
        self.words.push(SITE | id);
    }

    /// Writes a computation of fewer than 2^31 flops.
    #[inline(always)]
    pub fn whole_flops(&mut self, flops: u32) {
        debug_assert!(flops < KNOWN);
        self.known_line(flops);
    }

    #[inline]
    pub fn compute(&mut self, flops: f64) {
        match whole_flops(flops) {
            Some(whole) => self.whole_flops(whole),
            None => {
                self.known_line(FLOPS);
                self.words.push_bytes(&flops.to_le_bytes());
            }
        }
    }

    /// Moves what it holds to the tape, and returns all that it has written.
    pub fn flush(&mut self, tape: &Mutex<Tape>) -> Result<Stretch, TraceError> {
        if self.held_lines == 0 {
            return Ok(self.written);
        }
        let mut tape = tape.lock().unwrap_or_else(PoisonError::into_inner);
        let Stretch { lines, last, .. } = &mut self.written;
        if self.end != Some(tape.len()) {
            if *lines > 0 {
                tape.tail.push_bytes(&last.start.to_le_bytes());
                tape.tail.push_bytes(&last.lines.to_le_bytes());
            }
            *last = Piece { start: tape.len(), lines: 0 };
        }
        tape.tail.append(&mut self.words);
        last.lines += self.held_lines;
        *lines += std::mem::take(&mut self.held_lines);
        self.end = Some(tape.len());
        tape.make_room().map(|()| self.written)
    }
}
