//! What a rank's later lines reveal about its requests.
//!
//! SimGrid's `waitall N` does not say which requests it takes. But a program cannot wait for or
//! test a request twice over, so one that a later line names was not among them. A survey lists the
//! rank's calls on anonymous requests, and then goes through them backwards.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::ALL;
use super::habits::Habits;
use crate::trace::action::{Peer, Quorum};
use crate::trace::assemble::inferences::KeyReading;
use crate::trace::assemble::step::{Lowered, Origin, Post, Step, Stop, Visitor};
use crate::trace::call::{Key, Requests};
use crate::trace::error::TraceError;
use crate::trace::site::SiteId;
use crate::trace::tape::{Tape, WORDS_IN_MEMORY};

/// What becomes of an anonymous request.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Fate {
    /// The last action that names it; 0 if none does.
    pub named_until: u32,
    /// Whether a wait names it, or a `waitall` for everything is sure to take it.
    pub waited_for: bool,
}

/// One answer for each post, wait by number and poll, with the first on top. It is empty if nothing
/// depends on later lines.
#[derive(Debug, Default)]
pub(in crate::trace::assemble) struct Future(Option<Tape>);

impl Future {
    #[inline]
    fn pop(&mut self) -> Option<u32> {
        self.0.as_mut()?.pop()
    }

    /// That of the next anonymous request.
    #[inline]
    pub(super) fn fate(&mut self) -> Fate {
        let Some(named_until) = self.pop() else { return Fate::default() };
        Fate { named_until, waited_for: self.pop() == Some(1) }
    }

    /// How many of the requests that the next wait by number leaves, later waits can take. For a
    /// poll that is not the last of its run, it is all of them.
    pub(super) fn wanted_later(&mut self) -> u32 {
        self.pop().unwrap_or(0)
    }

    pub(super) fn check(&self) -> Result<(), TraceError> {
        self.0.as_ref().map_or(Ok(()), Tape::check)
    }
}

#[derive(Debug, Clone, Copy, strum::FromRepr)]
#[repr(u32)]
enum Event {
    Post,
    Wait,
    Test,
    WaitByNumber,
    Poll,
}

/// A pass that finds a rank's [`Habits`] and its [`Future`].
pub(in crate::trace::assemble) struct Survey {
    rank: u32,
    habits: Habits,
    /// The words of each event, and then its kind.
    events: Tape,
}

impl Survey {
    pub fn new(rank: u32, reading: KeyReading) -> Self {
        let habits = Habits { reading, is_surveyed: true, ..Habits::default() };
        Self { rank, habits, events: Tape::new(WORDS_IN_MEMORY / 4) }
    }

    /// Gets ready for a second pass, if one is needed: to find the ordinary receives that come before
    /// a `Start` with their tag.
    pub fn begin_again(&mut self) -> bool {
        let is_needed = !self.habits.sourceless_tags.is_empty();
        if is_needed {
            self.events.truncate(0);
        }
        is_needed
    }

    pub fn finish(mut self) -> Result<(Habits, Future), TraceError> {
        let future = self.habits.looks_ahead().then(|| self.go_backwards()).transpose()?;
        self.events.check()?;
        Ok((self.habits, Future(future)))
    }

    fn post(&mut self, index: u32, post: &Post) {
        let (habits, key) = (&mut self.habits, post.key);
        match post.origin {
            Origin::StartedSend => habits.has_starts = true,
            Origin::StartedReceive => {
                habits.has_starts = true;
                habits.sourceless_tags.insert(key.tag);
            }
            Origin::Receive
                if key.source != Peer::ANY && habits.sourceless_tags.contains(&key.tag) =>
            {
                habits.named_sources.insert((key.source, key.tag));
            }
            Origin::Exchange => _ = habits.tagless_ends.insert((key.source, key.destination)),
            _ => {}
        }
        self.keyed(Event::Post, index, key);
    }

    fn keyed(&mut self, event: Event, index: u32, key: Key) {
        self.event(event, &[key.tag as u32, key.destination.0, key.source.0, index]);
    }

    fn wait_by_number(&mut self, takes: u32) {
        self.habits.partial_waits |= takes != ALL;
        self.event(Event::WaitByNumber, &[takes]);
    }

    fn event(&mut self, event: Event, words: &[u32]) {
        words.iter().for_each(|word| self.events.tail.push(*word));
        self.events.tail.push(event as u32);
    }

    fn pop_keyed(&mut self) -> Option<(u32, Key)> {
        let index = self.events.pop()?;
        let (source, destination) = (Peer(self.events.pop()?), Peer(self.events.pop()?));
        let key = Key { source, destination, tag: self.events.pop()? as i32 };
        Some((index, self.habits.blur(self.rank, key)))
    }

    fn go_backwards(&mut self) -> Result<Tape, TraceError> {
        let mut later = Later::default();
        let mut future = Tape::new(WORDS_IN_MEMORY / 4);
        while self.step_back(&mut later, &mut future).is_some() {
            future.make_room()?;
        }
        Ok(future)
    }

    fn step_back(&mut self, later: &mut Later, future: &mut Tape) -> Option<()> {
        let event = Event::from_repr(self.events.pop()?)?;
        match event {
            Event::Post => {
                let fate = later.claim(self.pop_keyed()?.1);
                future.tail.push(fate.waited_for.into());
                future.tail.push(fate.named_until);
            }
            Event::Wait => {
                let (index, key) = self.pop_keyed()?;
                later.claims.entry(key).or_default().waits.push_back(index);
            }
            Event::Test => {
                let (index, key) = self.pop_keyed()?;
                later.claims.entry(key).or_default().last_test.get_or_insert(index);
            }
            Event::WaitByNumber => {
                future.tail.push(later.wanted);
                later.take(self.events.pop()?);
            }
            Event::Poll => future.tail.push(if later.polls { ALL } else { later.wanted }),
        }
        later.polls = matches!(event, Event::Poll);
        Some(())
    }
}

impl Visitor for Survey {
    fn line(&mut self, index: u32, line: &mut Lowered, _: Option<SiteId>) -> Result<(), Stop> {
        self.habits.waits.note(&line.step);
        match line.step {
            Step::Post(ref post) if post.id.is_none() => self.post(index, post),
            Step::WaitOldest(key) => self.keyed(Event::Wait, index, key),
            Step::Wait(Requests::Pending(Quorum::All)) => self.wait_by_number(ALL),
            Step::Wait(Requests::Counted { count, .. }) => self.wait_by_number(count.min(ALL - 1)),
            Step::Wait(Requests::Pending(_) | Requests::OneOf(_)) => self.wait_by_number(1),
            Step::Test(Requests::Oldest(key)) => {
                self.habits.keyed_tests = true;
                self.keyed(Event::Test, index, key);
            }
            Step::Test(Requests::Pending(_) | Requests::Counted { .. } | Requests::OneOf(_)) => {
                self.habits.polls_unnamed = true;
                self.event(Event::Poll, &[]);
            }
            _ => {}
        }
        Ok(())
    }

    fn make_room(&mut self) -> Result<(), TraceError> {
        self.events.make_room()
    }
}

/// What the lines after some point ask of the requests before it.
#[derive(Default)]
struct Later {
    claims: FxHashMap<Key, Claims>,
    /// How many requests the waits by number can take.
    wanted: u32,
    /// Whether the next wait by number takes everything.
    takes_all: bool,
    /// Whether the next event is a poll.
    polls: bool,
}

#[derive(Default)]
struct Claims {
    /// Waits that no later request accounts for, the last first.
    waits: VecDeque<u32>,
    last_test: Option<u32>,
}

impl Later {
    fn take(&mut self, count: u32) {
        self.wanted = self.wanted.saturating_add(count).min(ALL - 1);
        self.takes_all = count == ALL;
        if self.takes_all {
            self.claims = FxHashMap::default();
        }
    }

    /// The fate of the last request so far with this key.
    fn claim(&mut self, key: Key) -> Fate {
        let (mut wait, mut test) = (None, None);
        if let Entry::Occupied(mut claims) = self.claims.entry(key) {
            wait = claims.get_mut().waits.pop_front();
            test = claims.get_mut().last_test.take();
            if claims.get().waits.is_empty() {
                claims.remove();
            }
        }
        let named_until = wait.or(test).unwrap_or(0);
        self.wanted = self.wanted.saturating_sub(u32::from(named_until == 0));
        Fate { named_until, waited_for: wait.is_some() || self.takes_all }
    }
}
