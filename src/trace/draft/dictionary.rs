//! The lines that were met lately, each with the line that followed it last time.
//!
//! In a loop the guess is nearly always right, and then a line costs one comparison: it is not
//! searched for its end, hashed or parsed. When the dictionary is full it starts again from nothing,
//! which bounds its memory and that of whoever reads the draft.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::pen::Pen;

/// How many bytes are compared at once.
pub(in crate::trace) const WINDOW: usize = 32;

/// The room of a dictionary that serves one rank at a time, and what each rank adds where their
/// lines alternate.
const LINES: usize = 1 << 14;
const LINES_OF_A_RANK: usize = 64;
const BYTES_OF_A_LINE: usize = 128;

/// Up to [`WINDOW`] bytes that a text may start with.
#[derive(Debug, Clone, Copy)]
pub(in crate::trace) struct Prefix {
    bytes: [u64; WINDOW / 8],
    mask: [u64; WINDOW / 8],
}

impl Prefix {
    /// No text starts with this.
    pub const NEVER: Self = Self { bytes: [1; _], mask: [0; _] };

    /// The start of `text`, as much as fits.
    #[inline]
    pub fn of(text: &[u8]) -> Self {
        let length = text.len().min(WINDOW);
        let (mut bytes, mut mask) = ([0; WINDOW], [0; WINDOW]);
        bytes[..length].copy_from_slice(&text[..length]);
        mask[..length].fill(0xff);
        Self { bytes: in_eights(&bytes), mask: in_eights(&mask) }
    }

    /// Lines mostly differ in their first bytes, so a wrong guess is cheap.
    #[inline(always)]
    pub fn starts(&self, text: &[u8; WINDOW]) -> bool {
        let text = in_eights(text);
        let agrees = |eight: usize| text[eight] & self.mask[eight] == self.bytes[eight];
        agrees(0) && agrees(1) && (self.mask[2] == 0 || (agrees(2) && agrees(3)))
    }
}

#[inline(always)]
fn in_eights(bytes: &[u8; WINDOW]) -> [u64; WINDOW / 8] {
    std::array::from_fn(|eight| u64::from_le_bytes(bytes.as_chunks().0[eight]))
}

/// A line's place in the dictionary, until that starts again. The default is no line.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::trace) struct LineId(u32);

#[derive(Debug)]
pub(in crate::trace) struct Line {
    prefix: Prefix,
    /// Where its bytes are.
    start: u32,
    pub length: u32,
    /// What stands for it in the draft.
    pub word: u32,
    /// Whose it is, in the numbers of the dictionary's user.
    pub owner: u32,
    pub successor: LineId,
}

#[derive(Debug)]
pub(in crate::trace) struct Dictionary {
    lines: Vec<Line>,
    bytes: Vec<u8>,
    /// The hash of each line, and its place.
    table: HashTable<(u64, LineId)>,
    room: usize,
    generation: u32,
}

impl Default for Dictionary {
    fn default() -> Self {
        let successor = LineId::default();
        let none =
            Line { prefix: Prefix::NEVER, start: 0, length: 0, word: 0, owner: 0, successor };
        Self {
            lines: vec![none],
            bytes: Vec::new(),
            table: HashTable::new(),
            room: LINES,
            generation: 0,
        }
    }
}

impl Dictionary {
    /// Changes whenever the dictionary starts again, which voids every [`LineId`].
    pub fn generation(&self) -> u32 {
        self.generation
    }

    pub fn clear(&mut self) {
        self.lines.truncate(1);
        self.lines[0].successor = LineId::default();
        self.bytes.clear();
        self.table.clear();
        self.generation = self.generation.wrapping_add(1);
    }

    /// Makes room for so many ranks whose lines alternate.
    pub fn serve(&mut self, ranks: usize) {
        self.room = (LINES + ranks * LINES_OF_A_RANK).min(1 << 22);
    }

    #[inline(always)]
    pub fn line(&self, id: LineId) -> &Line {
        &self.lines[id.0 as usize]
    }

    /// Whether `text`, whose first bytes are `window`, starts with `line`.
    #[inline(always)]
    pub fn starts(&self, line: &Line, window: &[u8; WINDOW], text: &[u8]) -> bool {
        line.prefix.starts(window)
            && (line.length as usize <= WINDOW || text.starts_with(self.bytes_of(line)))
    }

    #[inline]
    fn bytes_of(&self, line: &Line) -> &[u8] {
        &self.bytes[line.start as usize..][..line.length as usize]
    }

    /// Remembers that `next` followed `line`.
    #[inline(always)]
    pub fn link(&mut self, line: LineId, next: LineId) {
        self.lines[line.0 as usize].successor = next;
    }

    #[inline]
    pub fn find(&self, bytes: &[u8]) -> Option<LineId> {
        let hash = FxBuildHasher.hash_one(bytes);
        let is_it = |(_, id): &(u64, LineId)| self.bytes_of(self.line(*id)) == bytes;
        self.table.find(hash, is_it).map(|(_, id)| *id)
    }

    /// Adds the line `bytes`, and has `pen` write out `content`, the part of it that has a meaning.
    pub fn add(&mut self, bytes: &[u8], content: &[u8], owner: u32, pen: &mut Pen) -> LineId {
        if self.lines.len() > self.room || self.bytes.len() > self.room * BYTES_OF_A_LINE {
            self.clear();
        }
        let id = LineId(self.lines.len() as u32);
        self.lines.push(Line {
            prefix: Prefix::of(bytes),
            start: self.bytes.len() as u32,
            length: bytes.len() as u32,
            word: pen.new_line(content, self.generation),
            owner,
            successor: LineId::default(),
        });
        self.bytes.extend_from_slice(bytes);
        let hash = FxBuildHasher.hash_one(bytes);
        self.table.insert_unique(hash, (hash, id), |(hash, _)| *hash);
        id
    }
}
