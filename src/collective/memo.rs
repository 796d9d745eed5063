//! Remembers short schedules, since programs make the same small calls over and over.
//!
//! Choosing and resuming the algorithms of a small call can cost as much as its few messages do. A
//! schedule that is over within its first round is kept, and copied from then on.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::call::{Call, Step};
use super::error::CollectiveError;
use super::schedule::Schedule;
use super::selection::Selection;
use crate::trace::CollectiveKind;

/// Once this many steps or schedules are kept, new ones are not: about 10 MB.
const MOST_STEPS: usize = 1 << 18;
const MOST_SCHEDULES: usize = 1 << 16;

/// All that the schedule of a call without lists depends on, under one selection.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Key {
    member: u64,
    count: u64,
    element: u64,
    root: u32,
    kind: CollectiveKind,
    nonblocking: bool,
    in_place: bool,
}

/// The short schedules of one replay.
#[derive(Debug, Default)]
pub struct Memo {
    places: FxHashMap<Key, Range<u32>>,
    steps: Vec<Step>,
}

impl Memo {
    /// Does what [`Schedule::next_round`] does. `member` is a number for this rank of this
    /// communicator, and the selection must be the same in all calls.
    #[inline]
    pub fn next_round(
        &mut self,
        member: u64,
        schedule: &mut Schedule,
        call: &Call,
        selection: &Selection,
        hosts_known: &mut bool,
        steps: &mut Vec<Step>,
    ) -> Result<bool, CollectiveError> {
        if schedule.has_begun() || !call.counts.is_empty() || !call.received.is_empty() {
            return schedule.next_round(call, selection, hosts_known, steps);
        }
        let Call { count, element, root, kind, nonblocking, in_place, .. } = *call;
        let key = Key { member, count, element, root, kind, nonblocking, in_place };
        if let Some(place) = self.places.get(&key) {
            steps.extend_from_slice(&self.steps[place.start as usize..place.end as usize]);
            schedule.skip();
            return Ok(!steps.is_empty());
        }
        let knew_hosts = *hosts_known;
        let has_steps = schedule.next_round(call, selection, hosts_known, steps)?;
        let has_room = self.steps.len() < MOST_STEPS && self.places.len() < MOST_SCHEDULES;
        // A call that has discovered the hosts will not do so again.
        if schedule.is_over() && *hosts_known == knew_hosts && has_room {
            let start = self.steps.len() as u32;
            self.steps.extend_from_slice(steps);
            self.places.insert(key, start..self.steps.len() as u32);
        }
        Ok(has_steps)
    }
}
