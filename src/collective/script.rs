//! Lets an algorithm be written as straight-line code, yet run a few steps at a time.
//!
//! An algorithm is a function that goes through *phases*, each a counted loop of *turns*. Its
//! whole state is the number of turns taken. To resume, the function is called again: a finished
//! phase costs one subtraction, and the current one goes on at the turn where it stopped. When the
//! round is full, `?` carries [`Stop::Paused`] out. So the phases must depend on the task alone,
//! and steps can be written only inside a turn, which the types enforce.

use super::call::{Slot, Step};
use super::error::CollectiveProblem;
use super::parts::doublings;
use super::task::{Scope, Task};
use super::team::Peer;
use crate::trace::CollectiveKind;

/// Why an algorithm returned before its end.
pub(super) enum Stop {
    Paused,
    Refused(Box<CollectiveProblem>),
}

impl From<Box<CollectiveProblem>> for Stop {
    fn from(problem: Box<CollectiveProblem>) -> Self {
        Self::Refused(problem)
    }
}

pub(super) type Flow = Result<(), Stop>;

/// An algorithm's code.
pub(super) type Run = fn(&Task, &mut Script) -> Flow;

/// The state of the rare phase whose turns cannot be worked out from their number.
pub(super) type Notes = [u64; 5];

/// A collective that an algorithm calls.
#[derive(Clone, Copy)]
pub(super) enum Nested {
    /// By whichever algorithm the user's selection gives.
    Configured(Subcall),
    /// By the algorithm that the library has for ranks that are all alike.
    Part(Subcall),
    /// Such a part, for which the caller waits only at its next join.
    Beside {
        part: Subcall,
        lane: u8,
    },
    HostDiscovery,
}

/// The arguments of a nested collective.
#[derive(Debug, Clone, Copy)]
pub(super) struct Subcall {
    pub kind: CollectiveKind,
    pub count: u64,
    pub element: u64,
    pub root: u32,
    pub scope: Scope,
    pub nonblocking: bool,
}

impl Subcall {
    /// A blocking `kind` of the data of `task`, among its members.
    pub fn new(kind: CollectiveKind, task: &Task) -> Self {
        let Task { count, element, scope, .. } = *task;
        Self { kind, count, element, root: task.root as u32, scope, nonblocking: false }
    }
}

/// The work that only some calls, under some libraries, have to do.
#[derive(Clone, Copy)]
pub(super) struct Extras {
    pub host_discovery: bool,
    pub arithmetic: bool,
    /// Whether copies within a rank are steps.
    pub packing: bool,
}

pub(super) struct Script<'a> {
    turn: Turn<'a>,
    /// The round is full once it has this many steps.
    round_length: usize,
    /// Turns taken, in this round and before.
    taken: u64,
    /// Turns of earlier rounds that the phases so far have not accounted for.
    to_skip: u64,
    notes: &'a mut Option<Box<Notes>>,
}

impl<'a> Script<'a> {
    pub fn resume(
        taken: u64,
        notes: &'a mut Option<Box<Notes>>,
        extras: Extras,
        steps: &'a mut Vec<Step>,
        round_length: usize,
    ) -> Self {
        let turn = Turn { steps, nested: None, extras };
        Self { turn, round_length, taken, to_skip: taken, notes }
    }

    /// The number of turns taken, and the collective that the last one asked for.
    pub fn finish(self) -> (u64, Option<Nested>) {
        (self.taken, self.turn.nested)
    }

    fn begin_turn(&mut self) -> Flow {
        if self.turn.steps.len() >= self.round_length || self.turn.nested.is_some() {
            return Err(Stop::Paused);
        }
        self.taken += 1;
        Ok(())
    }

    /// A phase of `turns` turns, numbered from 0.
    #[inline]
    pub fn repeat(&mut self, turns: u64, mut body: impl FnMut(&mut Turn, u64)) -> Flow {
        let first = self.to_skip;
        self.to_skip = first.saturating_sub(turns);
        for index in first..turns {
            self.begin_turn()?;
            body(&mut self.turn, index);
        }
        Ok(())
    }

    /// A phase of one turn.
    #[inline]
    pub fn once(&mut self, mut body: impl FnMut(&mut Turn)) -> Flow {
        self.repeat(1, |turn, _| body(turn))
    }

    /// A phase whose turns get the distances 1, 2, 4, ... below `size`.
    #[inline]
    pub fn rising(&mut self, size: u64, mut body: impl FnMut(&mut Turn, u64)) -> Flow {
        self.repeat(doublings(size), |turn, level| body(turn, 1 << level))
    }

    /// A phase whose turns get the distances of [`Self::rising`] in reverse.
    #[inline]
    pub fn falling(&mut self, size: u64, mut body: impl FnMut(&mut Turn, u64)) -> Flow {
        let levels = doublings(size);
        self.repeat(levels, |turn, level| body(turn, 1 << (levels - 1 - level)))
    }

    /// An algorithm's last phase, which keeps notes and lasts while `body` returns true.
    pub fn until_done(
        &mut self,
        first_notes: impl FnOnce() -> Result<Notes, Stop>,
        mut body: impl FnMut(&mut Turn, &mut Notes) -> bool,
    ) -> Flow {
        if self.to_skip == 0 {
            **self.notes.get_or_insert_default() = first_notes()?;
        }
        loop {
            self.begin_turn()?;
            if !body(&mut self.turn, self.notes.get_or_insert_default()) {
                return Ok(());
            }
        }
    }

    pub fn wait_all(&mut self) -> Flow {
        self.once(|turn| turn.wait_all())
    }

    /// Runs `task` as a `kind`, with the algorithm that the user chose for those.
    pub fn configured(&mut self, kind: CollectiveKind, task: &Task) -> Flow {
        self.once(|turn| turn.then_configured(kind, task))
    }

    /// Runs `task` as a `kind`, with the algorithm that its library has for ranks that are all alike.
    pub fn part(&mut self, kind: CollectiveKind, task: &Task) -> Flow {
        self.once(|turn| turn.then(Nested::Part(Subcall::new(kind, task))))
    }

    /// Finds out which ranks share a host, where that takes messages.
    pub fn discover_hosts(&mut self) -> Flow {
        self.once(|turn| turn.nested = turn.extras.host_discovery.then_some(Nested::HostDiscovery))
    }
}

/// Where one turn writes its steps.
pub(super) struct Turn<'a> {
    steps: &'a mut Vec<Step>,
    nested: Option<Nested>,
    extras: Extras,
}

impl Turn<'_> {
    pub fn send(&mut self, to: Peer, bytes: u64) {
        self.steps.push(Step::Send { to: to.rank(), bytes });
    }

    pub fn recv(&mut self, from: Peer) {
        self.steps.push(Step::Recv { from: from.rank() });
    }

    pub fn isend(&mut self, to: Peer, bytes: u64) {
        self.steps.push(Step::Isend { to: to.rank(), bytes });
    }

    pub fn irecv(&mut self, from: Peer) {
        self.steps.push(Step::Irecv { from: from.rank() });
    }

    pub fn wait_all(&mut self) {
        self.steps.push(Step::WaitAll);
    }

    pub fn irecv_as(&mut self, from: Peer, slot: u64) {
        self.steps.push(Step::IrecvAs { from: from.rank(), slot: slot as Slot });
    }

    pub fn wait(&mut self, slot: u64) {
        self.steps.push(Step::Wait(slot as Slot));
    }

    /// Reduces `bytes` that have arrived. A family that also serves collectives without arithmetic
    /// need not ask: there this writes nothing.
    pub fn combine(&mut self, bytes: u64) {
        if self.extras.arithmetic && bytes > 0 {
            self.steps.push(Step::Combine { bytes });
        }
    }

    /// Copies `blocks` of `bytes` each, within the rank.
    pub fn pack(&mut self, blocks: u64, bytes: u64) {
        if self.extras.packing {
            self.steps.push(Step::Pack { blocks: blocks as u32, bytes: blocks * bytes });
        }
    }

    /// Waits for the parts that run beside this one.
    pub fn join(&mut self) {
        self.steps.push(Step::Join);
    }

    /// A send that is waited for even when it is small.
    pub fn isend_and_wait(&mut self, to: Peer, bytes: u64) {
        self.isend(to, bytes);
        self.wait_all();
    }

    /// `MPI_Sendrecv`.
    pub fn shift(&mut self, to: Peer, from: Peer, bytes: u64) {
        self.steps.extend([
            Step::Isend { to: to.rank(), bytes },
            Step::Irecv { from: from.rank() },
            Step::WaitAll,
        ]);
    }

    /// `MPI_Sendrecv` with one partner.
    pub fn swap(&mut self, partner: Peer, bytes: u64) {
        self.shift(partner, partner, bytes);
    }

    /// Follows this turn with [`Script::configured`].
    pub fn then_configured(&mut self, kind: CollectiveKind, task: &Task) {
        self.then(Nested::Configured(Subcall::new(kind, task)));
    }

    /// Follows this turn with a nested collective.
    pub fn then(&mut self, nested: Nested) {
        self.nested = Some(nested);
    }
}
