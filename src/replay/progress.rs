//! When each process is inside MPI. A real library has no thread of its own, so a handshake or a
//! background collective moves only while its process waits or tests.
//!
//! A process may have run ahead, so its recent calls are kept until the engine has passed them.

use index_vec::IndexVec;

use super::ids::{ActorId, MessageId, ProcessId};
use super::observer::Cause;
use super::scheduler::Moment;
use crate::units::Time;

/// Something that needs its process inside MPI.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Errand {
    Message(MessageId),
    Task(ActorId),
}

/// The time that a process spent in one call that waits or tests.
#[derive(Debug, Clone, Copy, Default)]
struct Visit {
    start: Moment,
    /// [`Time::NEVER`] while it is still there.
    end: Time,
}

#[derive(Debug, Clone, Default)]
struct Visits {
    latest: Visit,
    /// Those before the latest that ended in the engine's future, oldest first.
    earlier: Vec<Visit>,
    /// What waits for the next visit.
    parked: Vec<Errand>,
}

/// When a process is next inside MPI, from a given moment on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Attention {
    At(Moment),
    /// It is inside now, but may have left by then.
    Perhaps,
    /// It has yet to make the call.
    Later,
}

#[derive(Debug)]
pub(super) struct Progress(IndexVec<ProcessId, Visits>);

impl Progress {
    pub fn new(processes: usize) -> Self {
        Self(index_vec::index_vec![Visits::default(); processes])
    }

    /// The process enters a call that waits or tests. Returns whether errands are parked for it.
    #[inline(always)]
    pub fn enter(&mut self, process: ProcessId, start: Moment, now: Time) -> bool {
        let Visits { latest, earlier, parked } = &mut self.0[process];
        if latest.end <= now {
            earlier.clear();
        } else {
            if earlier.first().is_some_and(|visit| visit.end <= now) {
                earlier.retain(|visit| visit.end > now);
            }
            earlier.push(*latest);
        }
        *latest = Visit { start, end: Time::NEVER };
        !parked.is_empty()
    }

    #[inline(always)]
    pub fn leave(&mut self, process: ProcessId, end: Time) {
        self.0[process].latest.end = end;
    }

    /// `from` is not in the engine's past.
    pub fn attention(&self, process: ProcessId, from: Moment, now: Time) -> Attention {
        let Visits { latest, earlier, .. } = &self.0[process];
        let is_over = |visit: &Visit| visit.end <= from.time && visit.start.time < from.time;
        match earlier.get(earlier.partition_point(is_over)).unwrap_or(latest) {
            visit if is_over(visit) => Attention::Later,
            visit if visit.end < Time::NEVER || from.time <= now.max(visit.start.time) => {
                Attention::At(from.or_later(visit.start))
            }
            _ => Attention::Perhaps,
        }
    }

    pub fn park(&mut self, process: ProcessId, errand: Errand) {
        self.0[process].parked.push(errand);
    }

    /// Swaps the errands that are parked for the process with `errands`, which is empty.
    pub fn unpark(&mut self, process: ProcessId, errands: &mut Vec<Errand>) {
        std::mem::swap(&mut self.0[process].parked, errands);
    }

    pub fn causes(&mut self) -> impl Iterator<Item = &mut Cause> {
        let visits =
            self.0.iter_mut().flat_map(|all| all.earlier.iter_mut().chain([&mut all.latest]));
        visits.map(|visit| &mut visit.start.cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_ran_ahead_is_found_in_its_next_call() {
        let at = |time| Moment { time: Time(time), cause: Cause::START };
        let (mut progress, process) = (Progress::new(1), ProcessId::new(0));
        for (start, end) in [(2.0, 3.0), (5.0, 5.0)] {
            progress.enter(process, at(start), Time::ZERO);
            progress.leave(process, Time(end));
        }
        let attention =
            |progress: &Progress, from| progress.attention(process, at(from), Time(0.5));
        assert_eq!(attention(&progress, 1.0), Attention::At(at(2.0)));
        assert_eq!(attention(&progress, 2.5), Attention::At(at(2.5)));
        assert_eq!(attention(&progress, 4.0), Attention::At(at(5.0)));
        assert_eq!(attention(&progress, 6.0), Attention::Later);

        progress.enter(process, at(7.0), Time(0.5));
        assert_eq!(attention(&progress, 6.0), Attention::At(at(7.0)));
        assert_eq!(attention(&progress, 8.0), Attention::Perhaps);
    }
}
