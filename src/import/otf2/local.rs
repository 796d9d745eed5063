//! The local definitions of a location: what its ids stand for, and how far its clock is off.

use nom::Parser;
use nom::multi::count;
use nom::number::complete::u8 as byte;
use rustc_hash::FxHashMap;

use super::anchor::Anchor;
use super::encoding::{Order, for_each_definition};
use crate::trace::TraceError;

#[derive(Debug, Default)]
pub(super) struct LocalDefinitions {
    pub regions: IdMap,
    pub groups: IdMap,
    pub communicators: IdMap,
    pub windows: IdMap,
    pub contexts: IdMap,
    /// Times at which the location's clock was compared with the job's, and what it lacked.
    offsets: Vec<(u64, i64)>,
}

/// From the ids in events to those of the global definitions.
#[derive(Debug, Default)]
pub(super) struct IdMap(FxHashMap<u32, u32>);

impl IdMap {
    #[inline]
    pub fn global(&self, local: u32) -> u32 {
        self.0.get(&local).copied().unwrap_or(local)
    }
}

impl LocalDefinitions {
    /// A location without the file has none.
    pub fn read(anchor: &Anchor, location: u64) -> Result<Self, TraceError> {
        let (path, mut definitions) = (anchor.local_definitions(location), Self::default());
        if path.exists() {
            for_each_definition(&path, anchor.definition_chunk_bytes, |order, record, fields| {
                definitions.define(order, record, fields)
            })?;
        }
        Ok(definitions)
    }

    fn define(&mut self, order: Order, record: u8, fields: &[u8]) -> Result<(), nom::Err<()>> {
        const DENSE: u8 = 0;
        let (id, number) = (|input| order.id(input), |input| order.number(input));
        match record {
            5 => {
                let (entries, (kind, length, mode)) = (byte, id, byte).parse(fields)?;
                let map = match kind {
                    3 => &mut self.regions,
                    4 => &mut self.groups,
                    6 => &mut self.communicators,
                    8 => &mut self.windows,
                    10 => &mut self.contexts,
                    _ => return Ok(()),
                };
                match mode {
                    DENSE => map.0.extend((0..).zip(count(id, length as usize).parse(entries)?.1)),
                    _ => map.0.extend(count((id, id), length as usize).parse(entries)?.1),
                }
            }
            6 => {
                let (_, (time, offset)) = (|input| order.plain(input), number).parse(fields)?;
                self.offsets.push((time, offset as i64));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn clock(&self, ticks_per_second: u64) -> Clock<'_> {
        Clock {
            later_offsets: &self.offsets,
            seconds_per_tick: 1.0 / ticks_per_second as f64,
            stretch: None,
        }
    }
}

/// Turns the ticks of a location into seconds since the first that it is asked about.
///
/// The offset from the job's clock changes linearly between two comparisons. Only durations matter
/// to a replay, so the correction is a rate for each stretch.
pub(super) struct Clock<'d> {
    later_offsets: &'d [(u64, i64)],
    seconds_per_tick: f64,
    stretch: Option<Stretch>,
}

#[derive(Clone, Copy)]
struct Stretch {
    first_tick: u64,
    last_tick: u64,
    first_second: f64,
    seconds_per_tick: f64,
}

impl Stretch {
    /// Ticks pass 2^53, so they are subtracted as integers.
    #[inline]
    fn seconds(&self, tick: u64) -> f64 {
        self.first_second + tick.wrapping_sub(self.first_tick) as i64 as f64 * self.seconds_per_tick
    }
}

impl Clock<'_> {
    #[inline]
    pub fn seconds(&mut self, tick: u64) -> f64 {
        loop {
            self.stretch = Some(match self.stretch {
                Some(stretch) if tick <= stretch.last_tick => return stretch.seconds(tick),
                Some(past) => self.next_stretch(past.last_tick, past.seconds(past.last_tick)),
                None => self.next_stretch(tick, 0.0),
            });
        }
    }

    #[cold]
    fn next_stretch(&mut self, first_tick: u64, first_second: f64) -> Stretch {
        let (mut drift, mut last_tick) = (0.0, u64::MAX);
        if let [(from, before), (to, after), later @ ..] = self.later_offsets {
            if to > from {
                drift = after.wrapping_sub(*before) as f64 / (to - from) as f64;
            }
            if !later.is_empty() {
                last_tick = first_tick.max(*to);
            }
            self.later_offsets = &self.later_offsets[1..];
        }
        let seconds_per_tick = self.seconds_per_tick * (1.0 + drift);
        Stretch { first_tick, last_tick, first_second, seconds_per_tick }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offset_is_interpolated_between_comparisons_and_extended_beyond_them() {
        let offsets = vec![(1000, 0), (2000, 100), (4000, -100)];
        let definitions = LocalDefinitions { offsets, ..LocalDefinitions::default() };
        let mut clock = definitions.clock(1);
        // With their offsets of -50, 50, 0 and -200, these are 450, 1550, 3000 and 4800.
        let seconds = [500, 1500, 3000, 5000].map(|tick| clock.seconds(tick).round());
        assert_eq!(seconds, [0.0, 1100.0, 2550.0, 4350.0]);
    }
}
