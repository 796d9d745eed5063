//! A chain of activities, added up.
//!
//! Every date is first rounded to a multiple of the makespan's last binary digit. Sums of such
//! numbers are exact in any order, so the parts add up to the makespan to the bit.

use std::ops::AddAssign;

use rustc_hash::FxHashMap;

use super::Breakdown;
use crate::collective::Library;
use crate::replay::{Activity, ActivityKind, Label};
use crate::scenario::Scenario;
use crate::units::{Bytes, Duration, Flops, Time};

const LONGEST_KEPT: usize = 10;
/// An outline with more stretches than this is thinned out to half as many.
const STRETCHES: usize = 40_000;
/// An activity that is late by no more than so many last digits has met no contention.
const ROUNDING_DIGITS: f64 = 16.0;

/// What the path needs to remember of an activity.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    process: u32,
    action: u32,
    label: Label,
    start: Time,
    end: Time,
    work: Work,
}

#[derive(Debug, Clone, Copy)]
enum Work {
    Compute(Flops),
    Start,
    Sleep,
    Overhead,
    Reduction,
    Handshake,
    Noise,
    File,
    Flow(Flow),
}

/// The times are those of a [`FlowActivity`](crate::replay::FlowActivity).
#[derive(Debug, Clone, Copy)]
struct Flow {
    source: u32,
    destination: u32,
    bytes: Bytes,
    stalled: Duration,
    delay: Duration,
    held: Duration,
    transfer: Duration,
}

impl Link {
    #[inline(always)]
    pub fn of(activity: &Activity) -> Self {
        let Activity { process, action, label, start, end, .. } = *activity;
        let work = match &activity.kind {
            ActivityKind::Compute(flops) => Work::Compute(*flops),
            ActivityKind::Startup => Work::Start,
            ActivityKind::Sleep => Work::Sleep,
            ActivityKind::FileAccess => Work::File,
            ActivityKind::Noise => Work::Noise,
            ActivityKind::Reduction => Work::Reduction,
            ActivityKind::Handshake { .. } => Work::Handshake,
            ActivityKind::Overhead | ActivityKind::Polling => Work::Overhead,
            ActivityKind::Flow(flow) => Work::Flow(Flow {
                source: flow.source,
                destination: flow.destination,
                bytes: flow.bytes,
                delay: flow.delay,
                stalled: flow.stalled,
                held: flow.held,
                transfer: flow.transfer,
            }),
        };
        Self { process, action, label, start, end, work }
    }
}

/// What it takes to weigh an activity.
pub(super) struct Scales<'a> {
    scenario: &'a Scenario,
    makespan: Time,
    /// The values of the makespan's last binary digit, and of its first.
    digit: f64,
    first_digit: f64,
    outline: bool,
}

impl<'a> Scales<'a> {
    pub fn new(scenario: &'a Scenario, makespan: Time, outline: bool) -> Self {
        let digit = makespan.0.next_up() - makespan.0;
        Self { scenario, makespan, digit, first_digit: digit / f64::EPSILON, outline }
    }

    /// A number from `first_digit` up has no finer digit than the makespan.
    fn round(&self, time: Duration) -> Duration {
        if time.0 < self.first_digit {
            Duration(time.0 + self.first_digit - self.first_digit)
        } else {
            time
        }
    }

    /// Splits `time` into what the work needs on its own, and the rest.
    fn split(&self, time: Duration, needed: Duration) -> (Duration, Duration) {
        let needed = self.round(needed.min(time));
        match time - needed {
            _ if needed == Duration::ZERO => (needed, time),
            lost if lost.0 > ROUNDING_DIGITS * self.digit => (needed, lost),
            _ => (time, Duration::ZERO),
        }
    }

    fn weigh(&self, link: &Link, time: Duration) -> Breakdown {
        let mut parts = Breakdown::default();
        match link.work {
            Work::Start => parts.start = time,
            Work::Reduction => parts.reduction = time,
            Work::Noise => parts.noise = time,
            Work::File => parts.files = time,
            Work::Handshake => parts.latency = time,
            Work::Sleep => parts.sleep = time,
            Work::Overhead => parts.overhead = time,
            Work::Compute(flops) => {
                let host = self.scenario.platform.host(self.scenario.hosts[link.process as usize]);
                (parts.compute, parts.contention) = self.split(time, flops / host.speed);
            }
            Work::Flow(flow) => parts = self.weigh_flow(&flow, time),
        }
        parts
    }

    fn weigh_flow(&self, flow: &Flow, time: Duration) -> Breakdown {
        let (mut parts, mut rest) = (Breakdown::default(), time);
        // What would have been over by now, had it left in time, is put down to the stall.
        let mut head_start = flow.stalled;
        (parts.progress, rest) = self.split(rest, head_start);
        for (part, needed) in [
            (&mut parts.latency, flow.delay),
            (&mut parts.adapter, flow.held),
            (&mut parts.transfer, flow.transfer),
        ] {
            let hidden = needed.min(head_start);
            head_start = head_start - hidden;
            (*part, rest) = self.split(rest, needed - hidden);
        }
        let [from, to] =
            [flow.source, flow.destination].map(|end| self.scenario.hosts[end as usize]);
        if from == to && self.scenario.model.library != Library::SimGrid {
            parts.memory = rest;
        } else {
            parts.contention = rest;
        }
        parts
    }

    /// Whether a thinned outline keeps this stretch: it does those under a regular comb.
    fn samples(&self, stretch: &Stretch) -> bool {
        let tooth = |time: Time| (time.0 / self.makespan.0 * (STRETCHES / 2) as f64) as u32;
        tooth(stretch.start) != tooth(stretch.end)
    }
}

/// The actions of one process that have one name and come from one place in the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    /// Whose they are. A message is its sender's.
    pub process: u32,
    /// Their name and their place.
    pub label: Label,
}

/// A part of the path.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Weight {
    /// How many activities it has.
    pub steps: u64,
    /// What they take.
    pub time: Breakdown,
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.steps += other.steps;
        self.time += other.time;
    }
}

/// One activity of the path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// On whose behalf.
    pub process: u32,
    /// The index of that process's action.
    pub action: u32,
    /// Its name and its place in the program.
    pub label: Label,
    /// When it starts.
    pub start: Time,
    /// How long it takes.
    pub length: Duration,
    /// The same by cause.
    pub time: Breakdown,
    /// The destination and size, if it is a message.
    pub message: Option<(u32, Bytes)>,
}

/// A while in which the path stays on one process, or goes from one to another with a message.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stretch {
    /// When it begins.
    pub start: Time,
    /// When it is over.
    pub end: Time,
    /// The process at its start.
    pub from: u32,
    /// The process at its end.
    pub to: u32,
}

/// A chain of activities; once a replay is over, its critical path.
#[derive(Debug, Default)]
pub struct Path {
    /// All of its time, by place.
    pub places: FxHashMap<Place, Weight>,
    /// The part of the contention that is for cores.
    pub core_contention: Duration,
    /// Its longest activities, from the longest. Of equals, the earliest.
    pub longest: Vec<Step>,
    /// Its course through the processes, if that was asked for.
    pub outline: Vec<Stretch>,
    /// Whether the outline is only an evenly spaced sample.
    pub is_thinned: bool,
}

impl Path {
    /// Chains are added up from their end, so this activity comes just before the last one added.
    pub(super) fn add(&mut self, link: &Link, scales: &Scales<'_>) {
        let Link { process, action, label, start, end, work } = *link;
        let length = scales.round(end.elapsed()) - scales.round(start.elapsed());
        let time = scales.weigh(link, length);
        let place = Place { process, label };
        match self.places.get_mut(&place) {
            Some(weight) => *weight += Weight { steps: 1, time },
            None => _ = self.places.insert(place, Weight { steps: 1, time }),
        }
        let (from, to, message) = match work {
            Work::Flow(Flow { source, destination, bytes, .. }) => {
                (source, destination, Some((destination, bytes)))
            }
            _ => {
                self.core_contention += time.contention;
                (process, process, None)
            }
        };
        self.consider(Step { process, action, label, start, length, time, message });
        if scales.outline {
            match self.outline.last_mut() {
                Some(next) if next.start == end && [to, next.from, next.to] == [from; 3] => {
                    next.start = start
                }
                _ => self.outline.push(Stretch { start, end, from, to }),
            }
            self.thin_if_long(scales);
        }
    }

    /// Adds another part of the same chain.
    pub(super) fn absorb(&mut self, mut other: Self, scales: &Scales<'_>) {
        // The smaller is the one to go through, or a long run would take quadratic time.
        if other.places.len() + other.outline.len() > self.places.len() + self.outline.len() {
            std::mem::swap(self, &mut other);
        }
        for (place, weight) in other.places {
            *self.places.entry(place).or_default() += weight;
        }
        self.core_contention += other.core_contention;
        other.longest.into_iter().for_each(|step| self.consider(step));
        self.outline.append(&mut other.outline);
        self.is_thinned |= other.is_thinned;
        self.thin_if_long(scales);
    }

    #[inline(always)]
    fn consider(&mut self, step: Step) {
        let beats = |other: &Step| (other.length, step.start) < (step.length, other.start);
        if self.longest.get(LONGEST_KEPT - 1).is_none_or(beats) && step.length > Duration::ZERO {
            self.longest.truncate(LONGEST_KEPT - 1);
            self.longest.insert(self.longest.partition_point(|other| !beats(other)), step);
        }
    }

    fn thin_if_long(&mut self, scales: &Scales<'_>) {
        if self.outline.len() > STRETCHES {
            self.outline.retain(|stretch| scales.samples(stretch));
            self.is_thinned = true;
        }
    }

    pub(super) fn put_in_order(&mut self) {
        self.outline
            .sort_by(|a, b| a.start.0.total_cmp(&b.start.0).then(a.end.0.total_cmp(&b.end.0)));
    }
}
