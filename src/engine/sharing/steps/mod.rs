//! Sharing in steps, for crowds of flows in which every end changes most rates.
//!
//! A step lasts until a fixed part of the flows have ended, so each flow is solved a few dozen
//! times, however many there are. What is shared is the *volume* that the links can carry in the
//! step: no flow takes more than it has left, so what an ending flow frees goes to the others
//! within the same step. `filling` does that, and dates the ends.
//!
//! A flow that starts within a step rides along at the level that its links could give it, without
//! slowing the others. The links owe what they have thus carried in excess, and repay it in the
//! next steps. Riding is the main source of error, so newcomers keep the steps short.
//!
//! All is counted in the solver's terms: a flow's *work* is its amount times its penalty, and it
//! does as much work in a second as its level says.

mod filling;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::super::heap::Heap;
use filling::{Filling, Share};

/// A step is planned to end this share of the flows, and is cut short when as many have started.
const TURNOVER: f64 = 1.0 / 16.0;
/// A newcomer rides for at most this share of the life of a typical flow.
const RIDE: f64 = 1.0 / 32.0;
/// On links with more flows than this, one flow matters less, so both shares may be larger: by the
/// square root of the excess, up to a limit.
const FLOWS_PER_LINK: f64 = 16.0;
const COARSEST: f64 = 3.0;
/// A step is at most this many times as long as the last one turned out to be.
const GROWTH: f64 = 2.0;
/// The length of a step is chosen from about this many flows.
const SAMPLE: usize = 512;

/// An active flow.
#[derive(Debug, Clone)]
struct Stream {
    /// The solver's number for it.
    flow: u32,
    has_ended: bool,
    /// Its part of [`Steps::hops`].
    hops: Range<u32>,
    /// When the steps took it on.
    start: f64,
    /// What it had left then, or at the beginning of the present step if that is later.
    work: f64,
    level: f64,
    /// The level of its bound.
    ceiling: f64,
}

/// A stream on a link. Single precision halves the memory that each step goes through.
#[derive(Debug, Clone, Copy)]
struct Hop {
    link: u32,
    weight: f32,
}

#[derive(Debug, Default, Clone)]
struct Link {
    capacity: f64,
    /// The rate of its streams, which may exceed the capacity for a while.
    load: f64,
    /// The volume that it had carried beyond its capacity at `since`.
    debt: f64,
    since: f64,
    /// The weight of the streams that have started within this step, and not ended.
    newcomers: f64,
    /// Whether it is in [`Steps::busy`].
    is_busy: bool,
    share: Share,
}

#[derive(Debug, Default)]
pub(super) struct Steps {
    links: Vec<Link>,
    /// The links that carry anything in this step.
    busy: Vec<u32>,
    /// Those that the step began with, then the newcomers.
    streams: Vec<Stream>,
    hops: Vec<Hop>,
    /// How many streams the step began with.
    planned: usize,
    /// More newcomers than this cut it short.
    most_newcomers: usize,
    /// How many streams have a level. The others have started at this very instant.
    rated: usize,
    /// When the present step began, and when it is to end.
    span: Range<f64>,
    /// The step ends at the latest this long after a newcomer has started.
    longest_ride: f64,
    /// The streams that end within the step, by date.
    ends: Heap,
    filling: Filling,
}

impl Steps {
    pub fn new(capacities: impl Iterator<Item = f64>, now: f64) -> Self {
        Self { links: capacities.map(Link::new).collect(), span: now..now, ..Self::default() }
    }

    pub fn add_link(&mut self, capacity: f64) {
        self.links.push(Link::new(capacity));
    }

    /// Starts a flow that loads each link of `hops` with a weight.
    pub fn start(
        &mut self,
        flow: u32,
        work: f64,
        ceiling: f64,
        hops: impl Iterator<Item = (u32, f64)>,
        now: f64,
    ) {
        let first = self.hops.len() as u32;
        for (id, weight) in hops {
            let hop = Hop { link: id, weight: weight as f32 };
            let link = &mut self.links[id as usize];
            link.newcomers += hop.weight();
            if !std::mem::replace(&mut link.is_busy, true) {
                self.busy.push(id);
            }
            self.hops.push(hop);
        }
        self.streams.push(Stream {
            flow,
            has_ended: false,
            hops: first..self.hops.len() as u32,
            start: now,
            work: work.max(0.0),
            level: 0.0,
            ceiling,
        });
    }

    /// Gives every flow a level, and returns when the next flow or the step ends.
    pub fn settle(&mut self, now: f64) -> f64 {
        for id in self.rated..self.streams.len() {
            self.ride(id, now);
        }
        if self.is_over(now) {
            let newcomers = self.newcomers();
            self.close_step(now);
            self.plan_step(now, newcomers);
        }
        self.rated = self.streams.len();
        self.ends.lowest().min(self.span.end)
    }

    /// Whether the present step has run its length, or has too many newcomers to go on.
    pub fn is_over(&self, now: f64) -> bool {
        now >= self.span.end || self.newcomers() > self.most_newcomers
    }

    fn newcomers(&self) -> usize {
        self.streams.len() - self.planned
    }

    /// Ends a flow that is due before `horizon`, and returns its number and the exact date.
    pub fn finish_one(&mut self, horizon: f64) -> Option<(u32, f64)> {
        let due = self.ends.pop_below(horizon, &mut ())?;
        let stream = &mut self.streams[due.id as usize];
        stream.has_ended = true;
        for hop in &self.hops[stream.hops()] {
            let link = &mut self.links[hop.link as usize];
            link.charge(-hop.weight() * stream.level, due.key);
            if due.id as usize >= self.planned {
                link.newcomers -= hop.weight();
            }
        }
        Some((stream.flow, due.key))
    }

    /// The flows that have not ended, each with the work that it has left.
    pub fn unfinished(&self, now: f64) -> impl Iterator<Item = (u32, f64)> {
        let streams = self.streams.iter().filter(|stream| !stream.has_ended);
        streams.map(move |stream| (stream.flow, stream.work_left(self.span.start..now)))
    }

    /// Gives a newcomer its level for the rest of the step.
    fn ride(&mut self, id: usize, now: f64) {
        let stream = &mut self.streams[id];
        let hops = &self.hops[stream.hops()];
        let links = hops.iter().map(|hop| &self.links[hop.link as usize]);
        let offers = links.map(|link| link.share.offer(link.capacity, link.newcomers));
        stream.level = offers.fold(stream.ceiling, f64::min);
        for hop in hops {
            self.links[hop.link as usize].charge(hop.weight() * stream.level, now);
        }
        self.span.end = self.span.end.min(now + self.longest_ride);
        let end = now + stream.time_left();
        if end <= self.span.end {
            self.ends.push(end, id as u32, &mut ());
        }
    }

    /// Books what the streams have done, drops those that have ended, and enrols the others on
    /// their links for the next step.
    fn close_step(&mut self, now: f64) {
        let (links, hops) = (&mut self.links[..], &mut self.hops[..]);
        for &id in &self.busy {
            let link = &mut links[id as usize];
            link.charge(-link.load, now);
            link.newcomers = 0.0;
            link.share = Share::default();
        }
        let mut kept = 0;
        self.streams.retain_mut(|stream| {
            if stream.has_ended {
                return false;
            }
            let first = kept;
            for place in stream.hops() {
                let hop = hops[place];
                links[hop.link as usize].share.enrol(hop);
                hops[kept] = hop;
                kept += 1;
            }
            stream.hops = first as u32..kept as u32;
            stream.work = stream.work_left(self.span.start..now);
            true
        });
        self.hops.truncate(kept);
        self.busy.retain(|&id| {
            let link = &mut links[id as usize];
            link.is_busy = link.share.has_rising_streams();
            link.is_busy
        });
    }

    /// Begins a step, after one in which there were `newcomers`.
    fn plan_step(&mut self, now: f64, newcomers: usize) {
        let flows_per_link = self.hops.len() as f64 / self.busy.len().max(1) as f64;
        let coarseness = (flows_per_link / FLOWS_PER_LINK).sqrt().clamp(1.0, COARSEST);
        let turnover = coarseness * TURNOVER;
        let life = self.quantile(0.5, |stream| now - stream.start + stream.time_left());
        // However short it is, a step must move the clock.
        let shortest = (now * 1e-12).max(1e-18);
        self.longest_ride = (coarseness * RIDE * life).max(shortest);
        let mut length = self.quantile(turnover, Stream::time_left);
        if newcomers > 0 {
            length = length.min(self.longest_ride);
        }
        if now > self.span.start {
            length = length.min(GROWTH * (now - self.span.start));
        }
        self.span = now..now + length.max(shortest);
        self.planned = self.streams.len();
        self.most_newcomers = (turnover * self.planned as f64) as usize;
        self.ends.clear();
        self.fill();
    }

    /// The value of `measure` that this `share` of the streams stay below, from a sample.
    fn quantile(&self, share: f64, measure: impl Fn(&Stream) -> f64) -> f64 {
        // An odd stride does not fall in step with patterns that repeat by powers of two.
        let stride = (self.streams.len() / SAMPLE) | 1;
        let mut sample: Vec<f64> = self.streams.iter().step_by(stride).map(measure).collect();
        let place = (share * sample.len() as f64) as usize;
        *sample.select_nth_unstable_by(place, f64::total_cmp).1
    }
}

impl Stream {
    fn hops(&self) -> Range<usize> {
        self.hops.start as usize..self.hops.end as usize
    }

    fn time_left(&self) -> f64 {
        if self.work > 0.0 { self.work / self.level } else { 0.0 }
    }

    /// What it has left after the part `elapsed` of the present step.
    fn work_left(&self, elapsed: Range<f64>) -> f64 {
        (self.work - self.level * (elapsed.end - elapsed.start.max(self.start))).max(0.0)
    }
}

impl Hop {
    #[inline(always)]
    fn weight(self) -> f64 {
        f64::from(self.weight)
    }
}

impl Link {
    fn new(capacity: f64) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// Changes its load at `now`. Capacity that goes unused repays the debt, or else is lost.
    #[inline(always)]
    fn charge(&mut self, change: f64, now: f64) {
        self.debt = (self.debt + (self.load - self.capacity) * (now - self.since)).max(0.0);
        self.since = now;
        self.load += change;
    }
}
