//! The global definitions: names, locations, regions, groups and communicators.
//!
//! Ids are neither dense nor in order, so everything is kept in maps until all of it is read.

use std::collections::BTreeMap;

use nom::Parser;
use nom::combinator::opt;
use nom::multi::length_count;
use nom::number::complete::u8 as byte;
use rustc_hash::FxHashMap;

use super::anchor::Anchor;
use super::encoding::{Order, Parsed, UNDEFINED, for_each_definition, text};
use crate::diagnostic::excerpt;
use crate::trace::{Position, Site, TraceError};

const CPU_THREAD: u8 = 1;
const USER_PARADIGM: u8 = 1;
const COMPILER_PARADIGM: u8 = 2;
const MPI_PARADIGM: u8 = 4;

#[derive(Debug, Default)]
pub(super) struct Definitions {
    pub ticks_per_second: u64,
    /// The threads of the job, by id.
    pub threads: BTreeMap<u64, Thread>,
    /// The location of each rank; empty if the program does not use MPI.
    pub rank_locations: Vec<u64>,
    /// The groups of MPI.
    pub groups: FxHashMap<u32, Group>,
    /// The group of each communicator. Intercommunicators have none.
    pub communicators: BTreeMap<u32, Option<u32>>,
    /// The communicator of each window.
    pub windows: FxHashMap<u32, u32>,
    pub contexts: FxHashMap<u32, Context>,
    regions: FxHashMap<u32, Region>,
    source_lines: FxHashMap<u32, SourceLine>,
    strings: FxHashMap<u32, String>,
}

#[derive(Debug)]
pub(super) struct Thread {
    pub name: u32,
    pub process: u32,
}

#[derive(Debug)]
pub(super) enum Group {
    /// Ranks of the job, in order.
    Ranks { members: Vec<u32>, numbering: Numbering },
    /// The calling rank alone.
    Own,
}

/// How events name a member of a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbering {
    Positions,
    RanksOfTheJob,
}

/// A frame of an unwound call stack.
#[derive(Debug, Clone, Copy)]
pub(super) struct Context {
    pub region: u32,
    pub source_line: u32,
    pub parent: u32,
}

#[derive(Debug)]
struct Region {
    name: u32,
    start: Option<SourceLine>,
    paradigm: Option<u8>,
}

#[derive(Debug, Clone, Copy)]
struct SourceLine {
    file: u32,
    number: u32,
}

impl Definitions {
    pub fn read(anchor: &Anchor) -> Result<Self, TraceError> {
        let mut definitions = Self::default();
        let (path, chunk_bytes) = (anchor.global_definitions(), anchor.definition_chunk_bytes);
        for_each_definition(&path, chunk_bytes, |order, record, fields| {
            definitions.define(order, record, fields)
        })?;
        Ok(definitions)
    }

    fn define(&mut self, order: Order, record: u8, fields: &[u8]) -> Result<(), nom::Err<()>> {
        let (id, number) = (|input| order.id(input), |input| order.number(input));
        match record {
            5 => self.ticks_per_second = number(fields)?.1,
            10 => {
                let (_, (string, text)) = (id, text).parse(fields)?;
                self.strings.insert(string, text);
            }
            14 => {
                let (_, (location, name, kind, _events, process)) =
                    (number, id, byte, number, id).parse(fields)?;
                if kind == CPU_THREAD {
                    self.threads.insert(location, Thread { name, process });
                }
            }
            15 => {
                let (rest, (region, name, source)) =
                    (id, id, opt((id, byte, id, id))).parse(fields)?;
                let (_, newer) = opt((id, id, byte, byte)).parse(rest)?;
                let start =
                    source.map(|(_description, _kind, file, number)| SourceLine { file, number });
                let paradigm = newer.map(|(_end, _canonical_name, _role, paradigm)| paradigm);
                self.regions.insert(region, Region { name, start, paradigm });
            }
            18 => _ = self.define_group(order, fields)?,
            22 => {
                let (_, (communicator, _name, group)) = (id, id, id).parse(fields)?;
                self.communicators.insert(communicator, Some(group));
            }
            24 => {
                let (_, (window, _name, communicator)) = (id, id, id).parse(fields)?;
                self.windows.insert(window, communicator);
            }
            33 => {
                let (_, (line, file, number)) = (id, id, id).parse(fields)?;
                self.source_lines.insert(line, SourceLine { file, number });
            }
            34 => {
                let (_, (context, region, source_line, parent)) = (id, id, id, id).parse(fields)?;
                self.contexts.insert(context, Context { region, source_line, parent });
            }
            43 => _ = self.communicators.insert(id(fields)?.1, None),
            _ => {}
        }
        Ok(())
    }

    /// EZTrace gives one id to the group of locations and to a group of ranks, so they are kept apart.
    fn define_group<'a>(&mut self, order: Order, fields: &'a [u8]) -> Parsed<'a, ()> {
        const LOCATIONS: u8 = 4;
        const RANKS: u8 = 5;
        const OWN: u8 = 6;
        let (id, number) = (|input| order.id(input), |input| order.number(input));
        let (rest, (group, _name, old_kind, members, newer)) =
            (id, id, byte, length_count(id, number), opt((byte, byte, id))).parse(fields)?;
        // Before version 1.2 the kinds had other numbers, and only MPI had groups of them.
        let (kind, flags) = match (newer, old_kind) {
            (Some((kind, MPI_PARADIGM, flags)), _) => (kind, flags),
            (None, 6) => (LOCATIONS, 0),
            (None, 4) => (RANKS, 0),
            (None, 5) => (OWN, 0),
            _ => return Ok((rest, ())),
        };
        match kind {
            LOCATIONS => self.rank_locations = members,
            RANKS => {
                let rank = |member| u32::try_from(member).unwrap_or(UNDEFINED);
                let members = members.into_iter().map(rank).collect();
                let numbering =
                    if flags & 1 == 0 { Numbering::Positions } else { Numbering::RanksOfTheJob };
                self.groups.insert(group, Group::Ranks { members, numbering });
            }
            OWN => _ = self.groups.insert(group, Group::Own),
            _ => {}
        }
        Ok((rest, ()))
    }

    /// Empty if there is no such string.
    pub fn string(&self, id: u32) -> &str {
        self.strings.get(&id).map_or("", String::as_str)
    }

    pub fn region_name(&self, region: u32) -> Option<&str> {
        Some(self.string(self.regions.get(&region)?.name))
    }

    /// Whether the region is said to be instrumented by the user or by the compiler.
    pub fn is_instrumented(&self, region: u32) -> bool {
        let paradigm = self.regions.get(&region).and_then(|region| region.paradigm);
        matches!(paradigm, Some(USER_PARADIGM | COMPILER_PARADIGM))
    }

    /// The function of `region`, at `source_line` if that is defined, and else where it starts.
    pub fn site(&self, region: u32, source_line: u32) -> Option<Site> {
        let region = self.regions.get(&region)?;
        let line = self.source_lines.get(&source_line).copied().or(region.start);
        let position = match line.map(|line| (self.string(line.file), line.number)) {
            None | Some(("", _) | (_, 0 | UNDEFINED)) => Position::Unknown,
            Some((file, line)) => Position::Source { file: file.to_owned(), line },
        };
        Some(Site { function: Some(excerpt(self.string(region.name))), position })
    }
}
