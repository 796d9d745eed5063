//! What tests cost, and the polling of a receive whose size is not known.

use rustc_hash::FxHashMap;

use super::ids::ProcessId;
use super::mailbox::Envelope;
use super::messages::Messages;
use super::observer::ActivityKind;
use super::scheduler::Scheduler;
use crate::model::Polling;
use crate::units::{Duration, Flops};

/// After this many polls, one more is below a millionth of the wait, so the rank just blocks.
const MOST_POLLS: u32 = 2_000_000;

/// Where a receive that polls goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Poll {
    /// It has yet to spend its first interval.
    First,
    /// An interval is over.
    Look,
    /// It has looked in vain.
    Again,
    /// Its message has been sent, or it waits for that.
    Found,
    /// Nothing goes on but polls, and none of them can succeed.
    Hopeless,
}

/// The failures in a row of one process.
#[derive(Debug, Clone, Copy, Default)]
struct Failures {
    tests: u32,
    polls: u32,
}

#[derive(Debug)]
pub(super) struct Polls {
    figures: Polling,
    failures: FxHashMap<ProcessId, Failures>,
    /// The processes that are between two looks, with the pattern that a send must fit.
    pub waiting: FxHashMap<ProcessId, Envelope>,
}

impl Polls {
    pub fn new(figures: Polling) -> Self {
        Self { figures, failures: FxHashMap::default(), waiting: FxHashMap::default() }
    }

    fn interval(&self, first: Duration, failures: u32) -> Duration {
        if self.figures.grows { first * (f64::from(failures) + 1.0) } else { first }
    }

    fn failures(&mut self, process: ProcessId) -> &mut Failures {
        self.failures.entry(process).or_default()
    }

    /// What the process's next test costs.
    pub fn test_cost(&mut self, process: ProcessId) -> Duration {
        let failures = self.failures(process).tests;
        self.interval(self.figures.test, failures)
    }

    pub fn count_test(&mut self, process: ProcessId, has_succeeded: bool) {
        let failures = &mut self.failures(process).tests;
        *failures = if has_succeeded { 0 } else { failures.saturating_add(1) };
    }

    /// Takes the receive of `pattern` one step further: it computes and looks in turn.
    pub fn step(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        messages: &mut Messages<'_>,
        pattern: Envelope,
        poll: Poll,
    ) -> Poll {
        let (process, usage) = (pattern.destination, self.figures.usage);
        let failures = self.failures(process).polls;
        let interval = self.interval(self.figures.probe, failures);
        if interval.0 * usage <= 0.0 || failures >= MOST_POLLS {
            self.failures(process).polls = 0;
            messages.probe(scheduler, pattern);
            return Poll::Found;
        }
        if poll == Poll::Look {
            let is_found = messages.is_announced(pattern);
            self.waiting.remove(&process);
            self.failures(process).polls = if is_found { 0 } else { failures + 1 };
            scheduler.give_way(process.actor(), 1);
            return if is_found { Poll::Found } else { Poll::Again };
        }
        // Polling keeps the clock going, so it must notice by itself that nothing else does.
        let only_polls = poll == Poll::Again
            && !scheduler.has_runnable()
            && scheduler.engine.activities() == self.waiting.len();
        self.waiting.insert(process, pattern);
        if only_polls && !self.waiting.values().any(|pattern| messages.is_announced(*pattern)) {
            return Poll::Hopeless;
        }
        let flops = Flops(interval.0 * usage * scheduler.engine.speed(process.raw()).0);
        scheduler.compute_timed(process.actor(), flops, usage, ActivityKind::Polling);
        Poll::Look
    }
}
