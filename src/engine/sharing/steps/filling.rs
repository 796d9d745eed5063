//! The levels and the ends of one step, by progressive filling.
//!
//! All levels rise together. A stream stops when a link on its way is full, at its own bound, or at
//! the level at which it just finishes within the step. Such a stream really goes faster, and ends
//! sooner: when its slowest link has carried all of the streams that end before it, and as much of
//! every stream that is still rising as of itself. On a single link that is exact.

use super::super::super::heap::Heap;
use super::{Hop, Steps};

/// A link spends at most this share of a step on repaying its debt.
const REPAYMENT: f64 = 0.5;
/// A link whose level has risen by less than this since it was queued is not queued again.
const TOLERANCE: f64 = 1e-6;

/// How a link is shared in the present step. Rates are means over the step.
#[derive(Debug, Default, Clone)]
pub(super) struct Share {
    /// The rate that it can carry, once its debt is served, and what is left of that.
    budget: f64,
    room: f64,
    /// The rate of the streams that end within the step.
    ending: f64,
    /// The level of the last stream that stopped.
    highest: f64,
    /// The weight and the number of the streams that are still rising.
    weight: f64,
    rising: u32,
    /// Where its streams are in [`Filling::members`].
    first: u32,
    end: u32,
}

/// Buffers that last from one step to the next.
#[derive(Debug, Default)]
pub(super) struct Filling {
    /// The streams of each link.
    members: Vec<u32>,
    is_rising: Vec<bool>,
    /// Links, each by a level at which it was not yet full. Such levels only rise.
    links: Heap,
    limits: Limits,
}

/// The streams by the highest level that they can use. Links stop most of them well below it, so
/// they are sorted a part at a time.
#[derive(Debug, Default)]
struct Limits {
    /// A level in single precision in the high half, and a stream in the low half.
    unsorted: Vec<u64>,
    /// The lowest comes last.
    sorted: Vec<u64>,
}

impl Steps {
    /// Gives each stream its level for the present step, and files the ends within it.
    pub(super) fn fill(&mut self) {
        let length = self.span.end - self.span.start;
        self.list_members(length);
        while let Some(id) = self.filling.limits.lowest(&self.filling.is_rising) {
            let stream = &self.streams[id];
            let finishing = stream.work / length;
            let limit = finishing.min(stream.ceiling);
            while self.filling.is_rising[id] && self.filling.links.lowest() < limit {
                self.fill_lowest_link();
            }
            if !self.filling.is_rising[id] {
                continue;
            }
            if limit < finishing {
                self.stop(id, limit);
            } else {
                self.end_within_step(id, finishing, length);
            }
        }
        for &id in &self.busy {
            let link = &mut self.links[id as usize];
            link.load += link.share.budget - link.share.room;
        }
    }

    fn list_members(&mut self, length: f64) {
        let Filling { members, is_rising, links: queue, limits } = &mut self.filling;
        queue.clear();
        let mut count = 0;
        for &id in &self.busy {
            let link = &mut self.links[id as usize];
            let share = &mut link.share;
            share.budget = link.capacity - (link.debt / length).min(REPAYMENT * link.capacity);
            share.room = share.budget;
            (share.first, share.end) = (count, count);
            count += share.rising;
            queue.push(share.room / share.weight, id, &mut ());
        }
        members.resize(count as usize, 0);
        for (id, stream) in (0..).zip(&self.streams) {
            for hop in &self.hops[stream.hops()] {
                let share = &mut self.links[hop.link as usize].share;
                members[share.end as usize] = id;
                share.end += 1;
            }
            limits.add(id, (stream.work / length).min(stream.ceiling));
        }
        is_rising.clear();
        is_rising.resize(self.streams.len(), true);
    }

    /// Stops the streams of the first link in the queue, unless it turns out to fill later.
    fn fill_lowest_link(&mut self) {
        let queued = self.filling.links.entries()[0];
        let share = &self.links[queued.id as usize].share;
        let level = share.room / share.weight;
        if share.rising > 0 && level > queued.key * (1.0 + TOLERANCE) {
            return self.filling.links.rekey(0, level, &mut ());
        }
        self.filling.links.remove(0, &mut ());
        if share.rising > 0 {
            for place in share.first..share.end {
                let id = self.filling.members[place as usize] as usize;
                if self.filling.is_rising[id] {
                    self.stop(id, queued.key);
                }
            }
        }
    }

    #[inline(always)]
    fn stop(&mut self, id: usize, level: f64) {
        let stream = &mut self.streams[id];
        stream.level = level;
        self.filling.is_rising[id] = false;
        for hop in &self.hops[stream.hops()] {
            let share = &mut self.links[hop.link as usize].share;
            share.room -= hop.weight() * level;
            share.weight -= hop.weight();
            share.rising -= 1;
            share.highest = level;
        }
    }

    /// Dates the end of a stream whose mean level over the step is `level`.
    fn end_within_step(&mut self, id: usize, level: f64, length: f64) {
        let mut part = level / self.streams[id].ceiling;
        for hop in &self.hops[self.streams[id].hops()] {
            let share = &mut self.links[hop.link as usize].share;
            part = part.max((share.ending + share.weight * level) / (share.ending + share.room));
            share.ending += hop.weight() * level;
        }
        let part = part.min(1.0);
        self.stop(id, level);
        if part > 0.0 {
            // While it lasts, it goes faster than its mean.
            let stream = &mut self.streams[id];
            stream.level = level / part;
            for hop in &self.hops[stream.hops()] {
                self.links[hop.link as usize].load += hop.weight() * (stream.level - level);
            }
        }
        let date = self.span.start + part * length;
        self.ends.push(date.min(self.span.end), id as u32, &mut ());
    }
}

impl Share {
    /// Counts a stream in.
    #[inline(always)]
    pub fn enrol(&mut self, hop: Hop) {
        self.weight += hop.weight();
        self.rising += 1;
    }

    pub fn has_rising_streams(&self) -> bool {
        self.rising > 0
    }

    /// The level that a link of `capacity` can give to newcomers of `weight`: from the room that it
    /// has, or else by lowering all its streams in proportion.
    pub fn offer(&self, capacity: f64, weight: f64) -> f64 {
        let load = self.budget - self.room;
        if load <= 0.0 {
            return capacity / weight;
        }
        (self.room / weight).max(self.budget / (weight + load / self.highest))
    }
}

impl Limits {
    fn add(&mut self, stream: u32, level: f64) {
        self.unsorted.push(u64::from((level as f32).to_bits()) << 32 | u64::from(stream));
    }

    /// Removes the rising stream that has the lowest limit.
    fn lowest(&mut self, is_rising: &[bool]) -> Option<usize> {
        let stream = |entry: u64| entry as u32 as usize;
        loop {
            while let Some(entry) = self.sorted.pop() {
                if is_rising[stream(entry)] {
                    return Some(stream(entry));
                }
            }
            self.unsorted.retain(|entry| is_rising[stream(*entry)]);
            let later = self.unsorted.len().checked_sub(1)? * 5 / 6;
            self.unsorted.select_nth_unstable_by(later, |a, b| b.cmp(a));
            self.sorted.extend(self.unsorted.drain(later..));
            self.sorted.sort_unstable_by(|a, b| b.cmp(a));
        }
    }
}
