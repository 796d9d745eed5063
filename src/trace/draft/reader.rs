//! Reads the lines of a draft back, one rank at a time.

use super::pen::{Piece, Stretch};
use super::{FLOPS, KNOWN, LARGEST_NUMBER, NEW, SITE};
use crate::trace::tape::{BLOCK_WORDS, Reader, Tape};
use crate::units::Flops;

#[derive(Debug)]
pub(in crate::trace) enum Item<'r> {
    /// A computation that fits one word.
    WholeFlops(u32),
    Compute(Flops),
    /// The line of this number, again.
    Known(usize),
    /// The line that gets the next number.
    New(&'r [u8]),
    /// No line: the next one is a computation at the site with this id.
    Site(u32),
    /// No line: numbers start from 0 again.
    Forget,
}

/// A line that needs no more than its word.
#[derive(Debug, Clone, Copy)]
pub(in crate::trace) enum Repeat {
    /// A computation, and the id of its site.
    WholeFlops(u32, Option<u32>),
    Known(usize),
}

pub(in crate::trace) struct DraftReader<'d> {
    tape: &'d Tape,
    reader: Reader<'d>,
    /// The pieces to come, the last first.
    pieces: Vec<Piece>,
    is_in_pieces: bool,
    /// How many lines are left of the piece at hand.
    lines: u64,
}

impl<'d> DraftReader<'d> {
    pub fn new(tape: &'d Tape) -> Self {
        let reader = Reader::new(tape, 0, BLOCK_WORDS);
        Self { tape, reader, pieces: Vec::new(), is_in_pieces: false, lines: 0 }
    }

    /// Goes to the start of `stretch`, where no line has a number yet.
    pub fn open(&mut self, stretch: &Stretch) {
        self.lines = 0;
        self.pieces.clear();
        if stretch.lines == 0 || stretch.list_pieces(self.tape, &mut self.pieces).is_none() {
            self.pieces.clear();
        }
        self.is_in_pieces = self.pieces.len() > 1;
    }

    /// `None` at the end of the stretch, or if the tape fails.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Item<'_>> {
        if self.lines == 0 {
            self.next_piece()?;
        }
        let word = self.reader.word()?;
        if word >= NEW {
            return self.rare(word);
        }
        self.lines -= 1;
        Some(if word < KNOWN {
            Item::WholeFlops(word)
        } else {
            Item::Known((word - KNOWN) as usize)
        })
    }

    /// Offers `take` the next lines, up to a block of them, until one is no repeat or is refused.
    #[inline(always)]
    pub fn take_repeats(&mut self, mut take: impl FnMut(Repeat) -> bool) {
        // No line has less than a word, so these cannot run past the piece.
        let words = self.reader.ahead(self.lines.min(BLOCK_WORDS as u64) as usize);
        let (mut taken, mut sites) = (0, 0);
        while let Some(word) = words.get(taken).copied().map(u32::from_le_bytes) {
            if word < KNOWN {
                if !take(Repeat::WholeFlops(word, None)) {
                    break;
                }
            } else if word < NEW {
                if !take(Repeat::Known((word - KNOWN) as usize)) {
                    break;
                }
            } else if (SITE..FLOPS).contains(&word)
                && let Some(flops @ ..KNOWN) = words.get(taken + 1).copied().map(u32::from_le_bytes)
                && take(Repeat::WholeFlops(flops, Some(word - SITE)))
            {
                sites += 1;
                taken += 1;
            } else {
                break;
            }
            taken += 1;
        }
        self.reader.skip(taken);
        self.lines -= (taken - sites) as u64;
    }

    #[inline(always)]
    fn rare(&mut self, word: u32) -> Option<Item<'_>> {
        let number = word & LARGEST_NUMBER;
        Some(match word - number {
            NEW => {
                self.lines -= 1;
                Item::New(self.reader.bytes(number as usize)?)
            }
            FLOPS => {
                self.lines -= 1;
                Item::Compute(Flops(f64::from_le_bytes(self.reader.eight_bytes()?)))
            }
            SITE => Item::Site(number),
            _ => Item::Forget,
        })
    }

    #[cold]
    fn next_piece(&mut self) -> Option<()> {
        let piece = self.pieces.pop()?;
        // What follows a whole stretch is the next rank's, and so is worth reading ahead.
        let wanted = if self.is_in_pieces { 2 * piece.lines as usize } else { BLOCK_WORDS };
        self.reader.seek(piece.start, wanted.min(BLOCK_WORDS));
        self.lines = piece.lines;
        Some(())
    }
}
