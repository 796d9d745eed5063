//! Drives one rank through one call, and through the collectives nested in it.

use super::call::elements;
use super::family::{flat, two_level};
use super::script::{Nested, Notes, Run, Script, Stop};
use super::task::Task;
use super::team::Team;
use super::{Call, CollectiveError, CollectiveProblem, MAX_CALL_BYTES, Selection, Step};
use crate::trace::CollectiveKind;

/// Long rounds spread the cost of resuming, but every rank holds one. This many steps, over all
/// the ranks of a communicator, stay in the processor's cache.
const STEPS_PER_GROUP: u32 = 1 << 15;
const SHORTEST_ROUND: u32 = 3;
const LONGEST_ROUND: u32 = 60;

/// One rank's place in one call. It is reused from call to call.
#[derive(Debug, Default)]
pub struct Schedule {
    begun: bool,
    /// `None` before the first round and after the last.
    current: Option<Frame>,
    /// Those that wait for a nested collective. Most algorithms never allocate it.
    callers: Vec<Frame>,
    notes: Option<Box<Notes>>,
}

impl Schedule {
    /// Gets ready for a new call.
    pub fn start(&mut self) {
        self.begun = false;
        self.current = None;
        self.callers.clear();
    }

    /// Appends the call's next few steps to `steps`, which must be empty. Returns false, having
    /// appended none, when the call is over.
    ///
    /// Pass the same call and selection each time. `hosts_known` is this rank's flag for this
    /// communicator: host discovery runs in the first blocking call that needs it, and sets it.
    #[inline]
    pub fn next_round(
        &mut self,
        call: &Call,
        selection: &Selection,
        hosts_known: &mut bool,
        steps: &mut Vec<Step>,
    ) -> Result<bool, CollectiveError> {
        if !self.begun {
            self.current = Some(Frame::outermost(call, selection)?);
            self.begun = true;
        }
        if self.current.is_some() {
            self.fill_round(call, selection, hosts_known, steps)?;
        }
        Ok(!steps.is_empty())
    }

    fn fill_round(
        &mut self,
        call: &Call,
        selection: &Selection,
        hosts_known: &mut bool,
        steps: &mut Vec<Step>,
    ) -> Result<(), CollectiveError> {
        let share = STEPS_PER_GROUP >> call.group.size().ilog2();
        let length = share.clamp(SHORTEST_ROUND, LONGEST_ROUND) as usize;
        while let Some(frame) = &mut self.current {
            // Ranks get through background calls in different orders, so they could not agree on
            // which of them discovers the hosts.
            let skip_discovery = *hosts_known || call.nonblocking;
            let mut script =
                Script::resume(frame.turns, &mut self.notes, skip_discovery, steps, length);
            let finished = match (frame.run)(&frame.task(call), &mut script) {
                Ok(()) => true,
                Err(Stop::Paused) => false,
                Err(Stop::Refused(problem)) => return Err((*problem).into()),
            };
            let nested;
            (frame.turns, nested) = script.finish();
            match nested {
                Some(nested) => {
                    *hosts_known |= matches!(nested, Nested::HostDiscovery);
                    if !finished {
                        self.callers.reserve_exact(1);
                        self.callers.push(*frame);
                    }
                    *frame = Frame::nested(nested, call, selection)?;
                }
                None if finished => self.current = self.callers.pop(),
                None => break,
            }
        }
        Ok(())
    }
}

/// A running algorithm, with what sets its task apart from the user's call.
#[derive(Debug, Clone, Copy)]
struct Frame {
    run: Run,
    turns: u64,
    count: u64,
    root: u32,
    parameter: u32,
    kind: CollectiveKind,
    within_host: bool,
    /// Only the outermost has the call's lists.
    outermost: bool,
}

impl Frame {
    /// One that runs host discovery, the only algorithm that is never chosen.
    const DISCOVERY: Self = Self {
        run: two_level::discover_hosts,
        turns: 0,
        count: 0,
        root: 0,
        parameter: 0,
        kind: CollectiveKind::Allgather,
        within_host: false,
        outermost: false,
    };

    fn outermost(call: &Call, selection: &Selection) -> Result<Self, CollectiveError> {
        check_arguments(call)?;
        let Call { kind, root, .. } = *call;
        Self {
            kind,
            count: elements(call.count, call.counts),
            root,
            outermost: true,
            ..Self::DISCOVERY
        }
        .with_algorithm(call, selection)
    }

    fn nested(nested: Nested, call: &Call, selection: &Selection) -> Result<Self, CollectiveError> {
        match nested {
            Nested::HostDiscovery => Ok(Self::DISCOVERY),
            Nested::Configured { kind, count, root, within_host } => {
                Self { kind, count, root: root as u32, within_host, ..Self::DISCOVERY }
                    .with_algorithm(call, selection)
            }
        }
    }

    fn with_algorithm(self, call: &Call, selection: &Selection) -> Result<Self, CollectiveError> {
        let task = self.task(call);
        if task.count.saturating_mul(task.element).saturating_mul(task.team.size) > MAX_CALL_BYTES {
            return Err(CollectiveProblem::TooLarge(call.kind).into());
        }
        let choice = selection.choose(&task);
        let (run, parameter) = if self.outermost && call.nonblocking && choice.is_default() {
            (flat::nonblocking(self.kind), 0)
        } else {
            choice.prepare(&task)?
        };
        Ok(Self { run, parameter, ..self })
    }

    fn task<'a>(&self, call: &Call<'a>) -> Task<'a> {
        let rank = call.rank.into();
        Task {
            kind: self.kind,
            team: if self.within_host {
                call.group.layout().neighbours(rank)
            } else {
                Team::spaced(0, 1, call.group.size().into(), rank)
            },
            root: self.root.into(),
            count: self.count,
            element: call.element,
            counts: if self.outermost { call.counts } else { &[] },
            received: if self.outermost { call.received } else { &[] },
            parameter: self.parameter.into(),
            group: call.group,
            within_host: self.within_host,
        }
    }
}

/// Algorithms index by rank and divide by the element size without looking.
fn check_arguments(call: &Call) -> Result<(), CollectiveProblem> {
    use CollectiveKind::{Allgatherv, Alltoallv, ReduceScatter, ReduceScatterBlock, Scatterv};
    let ranks = call.group.size();
    let whole = |list: &[u64]| list.len() == ranks as usize;
    let lists_fit = match call.kind {
        Alltoallv => whole(call.counts) && whole(call.received),
        Allgatherv | ReduceScatter | ReduceScatterBlock => whole(call.counts),
        Scatterv => whole(call.counts) || call.rank != call.root,
        _ => call.counts.is_empty(),
    };
    if lists_fit && call.rank.max(call.root) < ranks && (1..=MAX_CALL_BYTES).contains(&call.element)
    {
        return Ok(());
    }
    Err(CollectiveProblem::Malformed { kind: call.kind, ranks: ranks.into() })
}
