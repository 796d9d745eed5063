//! Drives one rank through one call, and through the collectives nested in it.

use super::call::{Call, Step, elements};
use super::decision::{self, Plan};
use super::error::{CollectiveError, CollectiveProblem, MAX_CALL_BYTES};
use super::family::two_level;
use super::library::Library;
use super::script::{Extras, Nested, Notes, Script, Stop, Subcall};
use super::selection::Selection;
use super::task::{Scope, Task};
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
    /// The part that the last round's [`Step::Fork`] stands for.
    forked: Option<Box<Frame>>,
}

impl Schedule {
    /// Gets ready for a new call.
    pub fn start(&mut self) {
        self.begun = false;
        self.current = None;
        self.callers.clear();
    }

    pub(super) fn has_begun(&self) -> bool {
        self.begun
    }

    /// Ends a call whose steps have come from elsewhere.
    pub(super) fn skip(&mut self) {
        self.begun = true;
    }

    /// Whether the last round is known to have been the call's last.
    pub fn is_over(&self) -> bool {
        self.begun && self.current.is_none()
    }

    /// Starts `child` on the part of the call that the last round forked. It then takes the same
    /// call and selection as this one.
    pub fn fork(&mut self, child: &mut Self) {
        child.start();
        child.begun = true;
        child.current = self.forked.as_deref().copied();
    }

    /// Appends the call's next few steps to `steps`, which must be empty. Returns false, having
    /// appended none, when the call is over.
    ///
    /// Pass the same call and selection each time. `hosts_known` is this rank's flag for this
    /// communicator: where a library [discovers hosts](Library::discovers_hosts), that runs in the
    /// first blocking call that needs it, and sets the flag.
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
        let library = selection.library();
        while let Some(frame) = &mut self.current {
            let extras = Extras {
                // Ranks get through background calls in different orders, so they could not agree
                // on which of them discovers the hosts.
                host_discovery: library.discovers_hosts() && !*hosts_known && !call.nonblocking,
                packing: library.times_arithmetic(),
                arithmetic: library.times_arithmetic() && is_reduction(frame.arguments.kind),
            };
            let mut script = Script::resume(frame.turns, &mut self.notes, extras, steps, length);
            let finished = match (frame.plan.run)(&frame.task(call), &mut script) {
                Ok(()) => true,
                Err(Stop::Paused) => false,
                Err(Stop::Refused(problem)) => return Err((*problem).into()),
            };
            let nested;
            (frame.turns, nested) = script.finish();
            match nested {
                // The lanes are for one call at a time, so a background call runs its parts in turn.
                Some(nested @ Nested::Beside { lane, .. }) if !call.nonblocking => {
                    let part = frame.nested(nested, call, selection)?;
                    **self.forked.get_or_insert_with(|| Box::new(part)) = part;
                    steps.push(Step::Fork { lane });
                    break;
                }
                Some(nested) => {
                    *hosts_known |= matches!(nested, Nested::HostDiscovery);
                    if !finished {
                        self.callers.reserve_exact(1);
                        self.callers.push(*frame);
                    }
                    *frame = frame.nested(nested, call, selection)?;
                }
                None if finished => self.current = self.callers.pop(),
                None => break,
            }
        }
        Ok(())
    }
}

fn is_reduction(kind: CollectiveKind) -> bool {
    use CollectiveKind::*;
    matches!(kind, Reduce | Allreduce | ReduceScatter | ReduceScatterBlock | Scan | Exscan)
}

/// A running algorithm, with what sets its task apart from the user's call.
#[derive(Debug, Clone, Copy)]
struct Frame {
    plan: Plan,
    turns: u64,
    arguments: Subcall,
    library: Library,
    /// Only the outermost has the call's lists and its buffers.
    outermost: bool,
}

impl Frame {
    /// One that has no plan yet.
    fn new(arguments: Subcall, library: Library) -> Self {
        Self { plan: Plan::NOTHING, turns: 0, arguments, library, outermost: false }
    }

    fn outermost(call: &Call, selection: &Selection) -> Result<Self, CollectiveError> {
        check_arguments(call)?;
        let Call { kind, root, element, nonblocking, .. } = *call;
        let count = elements(call.count, call.counts);
        let arguments = Subcall { kind, count, element, root, scope: Scope::Everyone, nonblocking };
        Self { outermost: true, ..Self::new(arguments, selection.library()) }
            .planned(call, |task| selection.plan(task))
    }

    fn nested(
        &self,
        nested: Nested,
        call: &Call,
        selection: &Selection,
    ) -> Result<Self, CollectiveError> {
        match nested {
            Nested::Configured(arguments) => {
                Self::new(arguments, self.library).planned(call, |task| selection.plan(task))
            }
            Nested::Part(part) | Nested::Beside { part, .. } => {
                Self::new(part, self.library).planned(call, |task| Ok(decision::flat(task)))
            }
            Nested::HostDiscovery => {
                let (kind, scope) = (CollectiveKind::Allgather, Scope::Everyone);
                let arguments = Subcall { kind, root: 0, scope, ..self.arguments };
                let plan = Plan::of(two_level::discover_hosts);
                Ok(Self { plan, ..Self::new(arguments, self.library) })
            }
        }
    }

    #[inline]
    fn planned(
        self,
        call: &Call,
        decide: impl FnOnce(&mut Task) -> Result<Plan, CollectiveError>,
    ) -> Result<Self, CollectiveError> {
        let mut task = self.task(call);
        if task.count.saturating_mul(task.element).saturating_mul(task.team.size) > MAX_CALL_BYTES {
            return Err(CollectiveProblem::TooLarge(call.kind).into());
        }
        let plan = decide(&mut task)?;
        Ok(Self { plan, library: task.library, ..self })
    }

    #[inline]
    fn task<'a>(&self, call: &Call<'a>) -> Task<'a> {
        let Subcall { kind, count, element, root, scope, nonblocking } = self.arguments;
        Task {
            kind,
            team: scope.team(call.group, call.rank.into()),
            root: root.into(),
            count,
            element,
            counts: if self.outermost { call.counts } else { &[] },
            received: if self.outermost { call.received } else { &[] },
            parameter: self.plan.parameter.into(),
            segment: self.plan.segment.into(),
            group: call.group,
            scope,
            nonblocking,
            in_place: self.outermost && call.in_place,
            library: self.library,
        }
    }
}

/// Algorithms index by rank and divide by the element size without looking.
fn check_arguments(call: &Call) -> Result<(), CollectiveProblem> {
    use CollectiveKind::*;
    let ranks = call.group.size();
    let whole = |list: &[u64]| list.len() == ranks as usize;
    let lists_fit = match call.kind {
        Alltoallv => whole(call.counts) && whole(call.received),
        Allgatherv | ReduceScatter | ReduceScatterBlock => whole(call.counts),
        Scatterv => whole(call.counts) || call.rank != call.root,
        Gatherv if call.rank == call.root => call.counts.is_empty() && whole(call.received),
        _ => call.counts.is_empty(),
    };
    if lists_fit && call.rank.max(call.root) < ranks && (1..=MAX_CALL_BYTES).contains(&call.element)
    {
        return Ok(());
    }
    Err(CollectiveProblem::Malformed { kind: call.kind, ranks: ranks.into() })
}
