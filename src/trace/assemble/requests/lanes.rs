//! The quick way for the usual request: one that is made, and then waited for by its key or id, with
//! no other of that name in between.
//!
//! Such a name gets a *lane*, which holds a slot and at most one request. The resolver knows nothing
//! of that request. Before it does anything that could concern it, the lane is closed and its request
//! handed over, so the outcome is the same as without lanes.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Resolver;
use crate::trace::action::{Quorum, Request};
use crate::trace::assemble::step::{Origin, Post, Shortcut, Step};
use crate::trace::call::{Key, Requests};
use crate::trace::store::{Place, SMALL_SLOTS, StoreWriter, Tag};
use crate::units::Bytes;

/// Each open lane keeps a slot, and a replay has memory for every slot.
const MOST_LANES: usize = 512;
const MOST_CALLS: usize = 4096;

/// What a wait calls a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Key(Key),
    Id(u32),
}

impl Name {
    fn of(post: &Post) -> Self {
        post.id.map_or(Self::Key(post.key), Self::Id)
    }

    /// That of the one request that `step` waits for.
    fn awaited_by(step: &Step) -> Option<Self> {
        match step {
            Step::WaitOldest(key) => Some(Self::Key(*key)),
            Step::Wait(Requests::Ids(ids, Quorum::All)) if ids.len() == 1 => Some(Self::Id(ids[0])),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    /// The resolver follows the requests of this name.
    Closed,
    Empty,
    Taken,
}

#[derive(Debug, Clone, Copy)]
struct Lane {
    state: State,
    slot: u32,
    /// Of its request: the action, its place in [`Lanes::calls`], and where it is written.
    index: u32,
    call: u32,
    place: Place,
}

#[derive(Debug, Default)]
pub(super) struct Lanes {
    numbers: IndexSet<Name, FxBuildHasher>,
    lanes: Vec<Lane>,
    /// What the resolver must be told of the calls that use lanes.
    calls: IndexSet<(Origin, Option<Bytes>), FxBuildHasher>,
    may_hold_requests: bool,
}

impl Lanes {
    /// The lane of `name`, which is made if there is room for it.
    fn number(&mut self, name: Name) -> Option<u16> {
        if self.lanes.len() < MOST_LANES && self.numbers.insert(name) {
            let place = Place::default();
            self.lanes.push(Lane { state: State::Closed, slot: 0, index: 0, call: 0, place });
        }
        self.numbers.get_index_of(&name).map(|number| number as u16)
    }

    fn call(&mut self, post: &Post) -> Option<u16> {
        let call = (post.origin, post.bytes);
        if self.calls.len() < MOST_CALLS {
            self.calls.insert(call);
        }
        self.calls.get_index_of(&call).map(|number| number as u16)
    }
}

impl Resolver<'_> {
    /// How the repeats of `step`, which has just been written, can be written quickly.
    pub fn shortcut(&mut self, step: &Step) -> Option<Shortcut> {
        let habits = self.habits;
        if habits.is_surveyed || habits.waits.stacked {
            return None;
        }
        let Step::Post(post) = step else {
            let name = Name::awaited_by(step)?;
            let lane = self.lanes.number(name)?;
            self.open_lane(lane.into(), name);
            return Some(Shortcut::Wait { lane });
        };
        let word = post.call.word_without_request()?;
        Some(if post.id.is_none() && !habits.waits.keyed {
            Shortcut::Count { word, origin: post.origin }
        } else {
            let lane = self.lanes.number(Name::of(post))?;
            Shortcut::Post { word, lane, call: self.lanes.call(post)? }
        })
    }

    /// Writes the action with this index, unless its lane is not in the state for it.
    #[inline(always)]
    pub fn take_shortcut(&mut self, index: u32, shortcut: Shortcut, out: &mut StoreWriter) -> bool {
        match shortcut {
            Shortcut::None => return false,
            Shortcut::Word(word) => out.word(word),
            Shortcut::Count { word, origin } => {
                self.counted.push((index, origin));
                out.word_with_request(word, Request::Anonymous);
            }
            Shortcut::Post { word, lane, call } => {
                let lane = &mut self.lanes.lanes[usize::from(lane)];
                if lane.state != State::Empty {
                    return false;
                }
                let place = out.word_with_request(word, Request::Named(lane.slot));
                *lane =
                    Lane { state: State::Taken, slot: lane.slot, index, call: call.into(), place };
                self.lanes.may_hold_requests = true;
            }
            Shortcut::Wait { lane } => {
                let lane = &mut self.lanes.lanes[usize::from(lane)];
                if lane.state != State::Taken {
                    return false;
                }
                lane.state = State::Empty;
                out.tag(Tag::Wait, lane.slot);
            }
        }
        true
    }

    /// Takes over from the lanes whatever `step` could concern.
    #[inline]
    pub fn close_lanes_for(&mut self, step: &Step) {
        if self.lanes.lanes.is_empty() {
            return;
        }
        match step {
            Step::Post(post) => self.close_named(Name::of(post)),
            Step::WaitOldest(key) => self.close_named(Name::Key(*key)),
            Step::Persistent(_, id) => self.close_named(Name::Id(*id)),
            Step::Wait(Requests::Ids(ids, _))
            | Step::Test(Requests::Ids(ids, _))
            | Step::Start(ids)
            | Step::Free(ids) => ids.iter().for_each(|id| self.close_named(Name::Id(*id))),
            Step::Wait(_) | Step::Test(_) => self.close_taken_lanes(),
            _ => {}
        }
    }

    pub(super) fn close_taken_lanes(&mut self) {
        if std::mem::take(&mut self.lanes.may_hold_requests) {
            for number in 0..self.lanes.lanes.len() {
                if self.lanes.lanes[number].state == State::Taken {
                    self.close_lane(number);
                }
            }
        }
    }

    fn close_named(&mut self, name: Name) {
        self.lanes.numbers.get_index_of(&name).inspect(|number| self.close_lane(*number));
    }

    fn close_lane(&mut self, number: usize) {
        let Lane { state, slot, index, call, place } = self.lanes.lanes[number];
        self.lanes.lanes[number].state = State::Closed;
        if state != State::Closed {
            self.pending.give_back(slot);
        }
        if state == State::Taken
            && let Some(&name) = self.lanes.numbers.get_index(number)
        {
            // The slot that was given back last is the one that is given out next.
            let (origin, bytes) = self.lanes.calls[call as usize];
            self.pending.insert(index, origin, bytes, matches!(name, Name::Id(_)));
            self.pending[slot].place = Some(place);
            match name {
                Name::Key(key) => self.pending.enqueue(slot, key),
                Name::Id(id) => self.ids.give(id, slot, index),
            }
        }
    }

    /// Opens a lane after a wait for its name, unless another request has that name.
    fn open_lane(&mut self, number: usize, name: Name) {
        let is_free = match name {
            Name::Key(key) => self.pending.oldest(key).is_none(),
            Name::Id(_) => true,
        };
        let lane = &mut self.lanes.lanes[number];
        if is_free
            && lane.state == State::Closed
            && let Some(slot) = self.pending.lend(SMALL_SLOTS)
        {
            lane.state = State::Empty;
            lane.slot = slot;
        }
    }
}
