//! Things that are due at a known date.

use std::collections::VecDeque;

use super::heap::Heap;
use super::lower;
use crate::units::Time;

/// What a timer is for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Alarm {
    Wake(u32),
    /// A flow that shares nothing has ended.
    Arrive(u32),
    /// A flow's latency is over.
    Activate(u32),
    LinkProfile(u32),
    HostProfile(u32),
}

impl Alarm {
    #[inline(always)]
    fn ends_activity(self) -> bool {
        matches!(self, Self::Wake(_) | Self::Arrive(_))
    }
}

#[derive(Debug, Default)]
pub(super) struct Timers {
    /// The kind of alarm takes the two or three low bits of an entry's number.
    heap: Heap,
    /// Latencies take few values, so activations mostly come in order of date. Those that do wait
    /// here, which costs a fraction of the heap.
    activations: VecDeque<(Time, u32)>,
    /// How many are [`Alarm::Wake`] or [`Alarm::Arrive`], for which no solver has a flow.
    pub activities: usize,
}

impl Timers {
    #[inline(always)]
    pub fn set(&mut self, date: Time, alarm: Alarm) {
        let id = match alarm {
            Alarm::Activate(flow)
                if self.activations.back().is_none_or(|(last, _)| *last <= date) =>
            {
                return self.activations.push_back((date, flow));
            }
            Alarm::Wake(token) => token << 2,
            Alarm::Activate(flow) => flow << 2 | 1,
            Alarm::Arrive(token) => token << 2 | 2,
            Alarm::LinkProfile(link) => link << 3 | 3,
            Alarm::HostProfile(host) => host << 3 | 7,
        };
        self.activities += usize::from(alarm.ends_activity());
        self.heap.push(date.0, id, &mut ());
    }

    #[inline(always)]
    pub fn earliest(&self) -> Time {
        lower(
            Time(self.heap.lowest()),
            self.activations.front().map_or(Time::NEVER, |(date, _)| *date),
        )
    }

    /// Removes some timer that is due before `horizon`.
    #[inline(always)]
    pub fn pop_before(&mut self, horizon: Time) -> Option<(Time, Alarm)> {
        if let Some(&(date, flow)) = self.activations.front().filter(|(date, _)| *date < horizon) {
            self.activations.pop_front();
            return Some((date, Alarm::Activate(flow)));
        }
        let entry = self.heap.pop_below(horizon.0, &mut ())?;
        let alarm = match (entry.id & 3, entry.id >> 2) {
            (0, token) => Alarm::Wake(token),
            (1, flow) => Alarm::Activate(flow),
            (2, token) => Alarm::Arrive(token),
            (_, number) if number & 1 == 0 => Alarm::LinkProfile(number >> 1),
            (_, number) => Alarm::HostProfile(number >> 1),
        };
        self.activities -= usize::from(alarm.ends_activity());
        Some((Time(entry.key), alarm))
    }
}
