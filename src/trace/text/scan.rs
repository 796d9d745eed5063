//! Puts the lines of a file in a draft, without knowing what they mean.
//!
//! Nearly every line is a computation, or the line that the dictionary predicts. `familiar` takes
//! those in a tight loop, and everything else goes through `other_line`.

use std::path::Path;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::familiar::{OpenPen, is_amount, whole_number};
use super::header::{TITLE_LINES, starts_header, words_of_header};
use super::layout::is_action;
use super::vet::Vetter;
use crate::diagnostic::SourceLine;
use crate::trace::draft::{Dictionary, Pen, Stretch};
use crate::trace::error::TraceError;
use crate::trace::limits;
use crate::trace::options::ReadOptions;
use crate::trace::source::lines::{Chunks, Owner, PADDING, split_line, split_owner};
use crate::trace::tape::{BLOCK_WORDS, Tape, WORDS_IN_MEMORY};
use crate::trace::whole::Header;

/// What one file holds.
#[derive(Debug, Default)]
pub(super) struct Scanned {
    /// In order of appearance.
    pub parts: Vec<Part>,
    pub headers: Vec<Header>,
}

/// The lines of one owner in one file.
#[derive(Debug)]
pub(super) struct Part {
    pub owner: PartOwner,
    pub stretch: Stretch,
    pub first_line: u64,
    /// How many of its first actions are on consecutive lines, once another line has come between.
    pub consecutive: Option<u32>,
    /// Its place among the open pens, if it has one.
    pen: Option<u32>,
    /// Whether another owner's lines have come between its own.
    alternates: bool,
}

#[derive(Debug)]
pub(super) enum PartOwner {
    Rank(u32),
    Name(Box<[u8]>),
}

/// Scans one file after another.
pub(super) struct Scanner<'s> {
    tape: &'s Mutex<Tape>,
    options: &'s ReadOptions,
    dictionary: Dictionary,
    vetter: Vetter,
    buffer: Vec<u8>,
    /// By rank, its part if it has one in this file. Otherwise it may hold anything.
    parts_of_ranks: Vec<u32>,
    parts_of_names: FxHashMap<Box<[u8]>, u32>,
    /// Those of the parts that alternate, and of the part at hand.
    pens: Vec<OpenPen>,
    current: Option<usize>,
    scanned: Scanned,
    /// How many lines are done.
    lines: u64,
}

impl<'s> Scanner<'s> {
    pub fn new(tape: &'s Mutex<Tape>, options: &'s ReadOptions) -> Self {
        Self {
            tape,
            options,
            dictionary: Dictionary::default(),
            vetter: Vetter::default(),
            buffer: Vec::new(),
            parts_of_ranks: Vec::new(),
            parts_of_names: FxHashMap::default(),
            pens: Vec::new(),
            current: None,
            scanned: Scanned::default(),
            lines: 0,
        }
    }

    pub fn scan(&mut self, path: &Path) -> Result<Scanned, TraceError> {
        self.dictionary.clear();
        self.parts_of_names.clear();
        self.pens.clear();
        self.current = None;
        self.scanned = Scanned::default();
        self.lines = 0;
        self.vetter.begin_file(path);

        let mut buffer = std::mem::take(&mut self.buffer);
        let mut chunks = Chunks::open(path)?;
        while let Some(chunk) = chunks.next(&mut buffer)? {
            self.chunk(path, chunk)?;
            self.vetter.pass(chunk.len(), self.options, !self.scanned.headers.is_empty())?;
        }
        self.buffer = buffer;
        for open in &mut self.pens {
            self.scanned.parts[open.part as usize].stretch = open.pen.flush(self.tape)?;
        }
        Ok(std::mem::take(&mut self.scanned))
    }

    fn chunk(&mut self, path: &Path, mut rest: &[u8]) -> Result<(), TraceError> {
        if self.lines == 0 {
            rest = self.skip_title(rest);
        }
        loop {
            if let Some(current) = self.current {
                let open = &mut self.pens[current];
                let before = open.pen.lines();
                rest = open.familiar_lines(rest, &self.dictionary);
                self.lines += open.pen.lines() - before;
                self.flush_if_full(current)?;
            }
            if rest.len() <= PADDING {
                return Ok(());
            } else if self.turns_to_other_rank(rest)? {
                continue;
            }
            let (line, after) = split_line(rest);
            self.other_line(line, &rest[..rest.len() - after.len()]).map_err(|error| {
                error.at(SourceLine::new(path, self.lines + 1, &String::from_utf8_lossy(line)))
            })?;
            self.lines += 1;
            rest = after;
        }
    }

    /// Passes over the lines above a header, if none of them is an action.
    fn skip_title<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        let (mut rest, mut lines, mut title_lines) = (text, 0, 0);
        while rest.len() > PADDING && title_lines <= TITLE_LINES {
            let (line, after) = split_line(rest);
            if words_of_header(line).is_some() {
                self.lines = lines;
                return rest;
            } else if is_action(line) {
                break;
            }
            title_lines += usize::from(split_owner(line).is_some());
            lines += 1;
            rest = after;
        }
        text
    }

    fn flush_if_full(&mut self, pen: usize) -> Result<(), TraceError> {
        // The pens together must stay small, but each piece on the tape has its cost too.
        let words = self.pens[pen].pen.words.len();
        if words >= BLOCK_WORDS || (words >= 64 && words * self.pens.len() >= WORDS_IN_MEMORY / 4) {
            self.pens[pen].pen.flush(self.tape)?;
        }
        Ok(())
    }

    /// Where ranks alternate, turns to the one that `text` starts with, unless it is at hand.
    #[inline]
    fn turns_to_other_rank(&mut self, text: &[u8]) -> Result<bool, TraceError> {
        if self.pens.len() > 1
            && let Some((rank, digits)) = whole_number(text)
            && text[digits] == b' '
            && let Some(part) = self.part_of_rank(rank)
            && self.current.is_some_and(|current| self.pens[current].part != part)
        {
            self.turn_to(part)?;
            return Ok(true);
        }
        Ok(false)
    }

    /// Takes any line. `whole` is the line with its ending.
    fn other_line(&mut self, line: &[u8], whole: &[u8]) -> Result<(), TraceError> {
        if let Some(id) = self.dictionary.find(whole) {
            let known = self.dictionary.line(id);
            let word = known.word;
            let current = self.turn_to(known.owner)?;
            self.pens[current].pen.known_line(word);
            self.pens[current].follow(id, &mut self.dictionary);
            return Ok(());
        }
        let Some((first, text)) = split_owner(line) else {
            self.interrupt();
            return Ok(());
        };
        if starts_header(first) {
            self.scanned.headers.push(Header::parse(&line[text])?);
            self.interrupt();
            return Ok(());
        }
        let owner = Owner::new(first)?;
        let part = self.part_of(owner);
        let current = self.turn_to(part)?;
        let open = &mut self.pens[current];
        if let Some(amount) = line[text.clone()].strip_prefix(b"compute")
            && let Some(blanks @ 1..) = amount.iter().position(|byte| !byte.is_ascii_whitespace())
            && let Some(flops) = fast_float2::parse(&amount[blanks..]).ok().filter(is_amount)
        {
            open.learn_compute(&line[..text.end - amount.len() + blanks]);
            open.pen.compute(flops);
            return Ok(());
        } else if line[text.clone()].starts_with(b"compute ") {
            open.learn_compute(&line[..text.start + b"compute ".len()]);
        }
        if let Owner::Rank(_) = owner {
            self.vetter.note(self.lines + 1, line);
        }
        let id = self.dictionary.add(whole, &line[text], part, &mut open.pen);
        self.pens[current].follow(id, &mut self.dictionary);
        Ok(())
    }

    fn part_of_rank(&self, rank: u32) -> Option<u32> {
        let part = *self.parts_of_ranks.get(rank as usize)?;
        let owner = &self.scanned.parts.get(part as usize)?.owner;
        matches!(owner, PartOwner::Rank(own) if *own == rank).then_some(part)
    }

    /// The part of `owner`, which is made if this is its first line.
    fn part_of(&mut self, owner: Owner<'_>) -> u32 {
        let known = match owner {
            Owner::Rank(rank) => self.part_of_rank(rank),
            Owner::Name(name) => self.parts_of_names.get(name).copied(),
        };
        known.unwrap_or_else(|| self.new_part(owner))
    }

    fn new_part(&mut self, owner: Owner<'_>) -> u32 {
        let part = self.scanned.parts.len() as u32;
        let owner = match owner {
            Owner::Rank(rank) => {
                self.parts_of_ranks.resize(self.parts_of_ranks.len().max(rank as usize + 1), 0);
                self.parts_of_ranks[rank as usize] = part;
                PartOwner::Rank(rank)
            }
            Owner::Name(name) => {
                self.parts_of_names.insert(name.into(), part);
                PartOwner::Name(name.into())
            }
        };
        self.scanned.parts.push(Part {
            owner,
            stretch: Stretch::default(),
            first_line: self.lines + 1,
            consecutive: None,
            pen: None,
            alternates: false,
        });
        part
    }

    /// Notes that the next line is not of the part at hand.
    fn interrupt(&mut self) {
        if let Some(OpenPen { part, pen, .. }) = self.current.map(|current| &self.pens[current]) {
            let lines = pen.lines().min(limits::ACTIONS.into()) as u32;
            self.scanned.parts[*part as usize].consecutive.get_or_insert(lines);
        }
    }

    /// Makes `part` the one at hand, and returns the place of its pen.
    #[inline]
    fn turn_to(&mut self, part: u32) -> Result<usize, TraceError> {
        if let Some(current) = self.current.filter(|current| self.pens[*current].part == part) {
            return Ok(current);
        }
        self.interrupt();
        // Most files have one rank after another, so a part gives up its pen until it comes back.
        let mut spare = Pen::default();
        if self.pens.last().is_some_and(|last| !self.scanned.parts[last.part as usize].alternates)
            && let Some(mut last) = self.pens.pop()
        {
            let left = &mut self.scanned.parts[last.part as usize];
            left.stretch = last.pen.flush(self.tape)?;
            left.pen = None;
            spare = last.pen;
        }
        let turned = &mut self.scanned.parts[part as usize];
        let pen = *turned.pen.get_or_insert(self.pens.len() as u32) as usize;
        if pen == self.pens.len() {
            turned.alternates = turned.stretch.lines > 0;
            self.pens.push(OpenPen::new(part, spare.resume(turned.stretch)));
            self.dictionary.serve(self.pens.len());
        }
        self.current = Some(pen);
        Ok(pen)
    }
}
