//! The members of a communicator must make the same collective calls, in the same order.
//!
//! The ranks are followed side by side, as if every collective blocked, so that only the calls under
//! way are in memory.

use std::collections::VecDeque;

use crate::trace::action::{Action, ActionId, Collective, Operation, OperationRef, Request};
use crate::trace::collective_kind::CollectiveKind as Kind;
use crate::trace::error::{Fault, SUB_COMMUNICATORS, TraceError, TraceProblem};
use crate::trace::options::Dialect;
use crate::trace::store::Cursor;
use crate::trace::whole::Trace;
use crate::units::Bytes;

/// Past this many faults, the rest is not worth looking for.
const MOST_FAULTS: usize = 1000;

const ALLTOALLW: &str =
    "the call may be an MPI_Alltoallw, of whose datatypes SimGrid records only the first";

/// One member's part in one call.
#[derive(Clone, Copy)]
struct Part<'t> {
    action: ActionId,
    call: &'t Collective,
    blocking: bool,
}

/// A part that waits for those of the other members.
struct Arrival<'t> {
    action: ActionId,
    operation: OperationRef<'t>,
    blocking: bool,
}

/// The calls on one communicator.
#[derive(Default)]
struct Sequence<'t> {
    /// How many calls all members have made.
    complete: usize,
    /// By member, how many calls it has made; empty while none is open.
    made: Vec<usize>,
    /// The arrivals so far at each call after the complete ones.
    open: VecDeque<Vec<Arrival<'t>>>,
    /// After a call of another kind or root, the later calls no longer line up, and are not compared.
    is_lost: bool,
}

struct Check<'t> {
    trace: &'t Trace,
    sequences: Vec<Sequence<'t>>,
    /// The ranks whose last call is complete.
    free: Vec<u32>,
    /// With the communicator and the number of the call.
    faults: Vec<(u32, usize, Fault)>,
}

impl Trace {
    /// Fails with the first of its [`collective_faults`].
    pub fn check_collectives(&self) -> Result<(), TraceError> {
        let first = collective_faults(self).into_iter().next();
        first.map_or(Ok(()), |fault| Err(self.source().show(fault)))
    }
}

/// Where the ranks disagree, by communicator and then in order.
pub fn collective_faults(trace: &Trace) -> Vec<Fault> {
    if !trace.contents.collectives {
        return Vec::new();
    }
    let sequences = trace.communicators().iter().map(|_| Sequence::default()).collect();
    let mut check = Check { trace, sequences, free: Vec::new(), faults: Vec::new() };
    let mut cursors: Vec<Option<Cursor<'_>>> =
        (0..trace.ranks()).map(|rank| Some(trace.cursor(rank))).collect();
    // Non-blocking calls, and faults, can leave every rank waiting. Then all go on by one call.
    let mut unfinished: Vec<u32> = (0..trace.ranks()).rev().collect();
    while !unfinished.is_empty() && check.faults.len() < MOST_FAULTS {
        check.free.extend(&unfinished);
        while let Some(rank) = check.free.pop().filter(|_| check.faults.len() < MOST_FAULTS) {
            let cursor = &mut cursors[rank as usize];
            match cursor.as_mut().and_then(|cursor| next_collective(rank, cursor)) {
                Some((communicator, arrival)) => check.arrive(communicator, arrival),
                None => *cursor = None,
            }
        }
        unfinished.retain(|rank| cursors[*rank as usize].is_some());
    }
    if let Err(error) = trace.check_storage() {
        return vec![error.into()];
    } else if unfinished.is_empty() {
        (0..trace.communicators().len() as u32).for_each(|communicator| check.close(communicator));
    }
    check.faults.sort_by_key(|(communicator, ordinal, _)| (*communicator, *ordinal));
    check.faults.into_iter().map(|(.., fault)| fault).collect()
}

/// The rank's next collective call, and its communicator.
fn next_collective<'t>(rank: u32, cursor: &mut Cursor<'t>) -> Option<(u32, Arrival<'t>)> {
    loop {
        if let Action::Operation(operation, request) = cursor.next_operation()?
            && let Operation::Collective(call) = &*operation
        {
            let (action, communicator) =
                (ActionId { rank, index: cursor.index() }, call.communicator);
            let blocking = request == Request::Blocking;
            return Some((communicator, Arrival { action, operation, blocking }));
        }
    }
}

impl<'t> Check<'t> {
    fn arrive(&mut self, communicator: u32, arrival: Arrival<'t>) {
        let members = &self.trace.communicators()[communicator as usize];
        let sequence = &mut self.sequences[communicator as usize];
        if sequence.is_lost {
            return self.free.push(arrival.action.rank);
        }
        sequence.made.resize(members.size() as usize, sequence.complete);
        let made = &mut sequence.made[members.position(arrival.action.rank).unwrap_or(0) as usize];
        let call = *made - sequence.complete;
        *made += 1;
        if call == sequence.open.len() {
            sequence.open.push_back(Vec::with_capacity(members.size().min(1024) as usize));
        }
        sequence.open[call].push(arrival);
        if sequence.open[call].len() == sequence.made.len() {
            self.close(communicator);
        }
    }

    /// Compares the parts of the oldest open call, if there is one, and lets its ranks go on.
    fn close(&mut self, communicator: u32) {
        let members = &self.trace.communicators()[communicator as usize];
        let sequence = &mut self.sequences[communicator as usize];
        let Some(arrivals) = sequence.open.pop_front() else { return };
        let mut parts: Vec<Part<'_>> = arrivals.iter().filter_map(Arrival::part).collect();
        parts.sort_by_key(|part| members.position(part.action.rank));
        self.free.extend(parts.iter().rev().map(|part| part.action.rank));

        sequence.complete += 1;
        let ordinal = sequence.complete;
        let absent = members.ranks().iter().zip(&sequence.made).find(|(_, made)| **made < ordinal);
        let fault = disagreement(self.trace, &parts, ordinal, absent.map(|(rank, _)| *rank));
        if fault.is_some() {
            *sequence = Sequence { is_lost: true, ..Sequence::default() };
        } else if sequence.open.is_empty() {
            *sequence = Sequence { complete: ordinal, ..Sequence::default() };
        }
        self.faults.extend(fault.or_else(|| misfit(&parts)).map(|it| (communicator, ordinal, it)));
    }
}

impl Arrival<'_> {
    fn part(&self) -> Option<Part<'_>> {
        let Operation::Collective(call) = &*self.operation else { return None };
        Some(Part { action: self.action, call, blocking: self.blocking })
    }
}

fn disagreement(
    trace: &Trace,
    parts: &[Part<'_>],
    ordinal: usize,
    absent: Option<u32>,
) -> Option<Fault> {
    let first = parts.first()?;
    let name = |part: &Part<'_>| {
        if part.blocking { part.call.kind.name() } else { part.call.kind.immediate_name() }
    };
    let root = |part: &Part<'_>| {
        trace.communicators()[part.call.communicator as usize].ranks()[part.call.root as usize]
    };
    let blocks = |part: &Part<'_>| {
        part.call.counts.iter().map(|count| count * part.call.element).collect::<Vec<_>>()
    };
    let difference = |other: &Part<'_>| {
        if other.blocking == first.blocking && std::ptr::eq(other.call, first.call) {
            None
        } else if (other.call.kind, other.blocking) != (first.call.kind, first.blocking) {
            Some(format!("one calls {} and the other {}", name(first), name(other)))
        } else if other.call.root != first.call.root {
            Some(format!("one has root {} and the other root {}", root(first), root(other)))
        } else if matches!(
            first.call.kind,
            Kind::Allgatherv | Kind::ReduceScatter | Kind::ReduceScatterBlock
        ) && blocks(first) != blocks(other)
        {
            Some("their lists of counts differ".to_owned())
        } else {
            None
        }
    };
    let (other, difference, actions) =
        match parts.iter().find_map(|other| Some((other, difference(other)?))) {
            Some((other, difference)) => {
                (other.action.rank, difference, vec![first.action, other.action])
            }
            None => (
                absent?,
                format!("one calls {} and the other has no call left", name(first)),
                vec![first.action],
            ),
        };
    let problem =
        TraceProblem::CollectiveMismatch { first: first.action.rank, other, ordinal, difference };
    Some(match trace.dialect() {
        Dialect::Native => Fault::new(problem, actions),
        _ => Fault::new(problem.help(SUB_COMMUNICATORS), actions),
    })
}

/// The first block of the call that is larger than the room for it.
fn misfit(parts: &[Part<'_>]) -> Option<Fault> {
    let (kind, root) = (parts[0].call.kind, parts[0].call.root as usize);
    let listed = |list: &[u64], part: &Part<'_>, member: usize| {
        list.get(member).map(|count| Bytes(count.saturating_mul(part.call.element)))
    };
    let check = |(from, to): (usize, usize)| {
        let (sender, receiver) = (&parts[from], &parts[to]);
        let sent = listed(&sender.call.counts, sender, to).unwrap_or(sender.call.bytes());
        let room = listed(&receiver.call.received, receiver, from).or(receiver.call.room)?;
        (from != to && sent > room).then(|| {
            let problem = TraceProblem::Truncated {
                sender: sender.action.rank,
                receiver: receiver.action.rank,
                sent,
                room,
            };
            let help = match kind {
                Kind::Alltoallv => ALLTOALLW,
                _ => SUB_COMMUNICATORS,
            };
            Fault::new(problem.help(help), [sender.action, receiver.action])
        })
    };
    let mut members = 0..parts.len();
    match kind {
        Kind::Barrier | Kind::Allgatherv | Kind::ReduceScatter | Kind::ReduceScatterBlock => None,
        Kind::Bcast | Kind::Scatter | Kind::Scatterv => {
            members.find_map(|member| check((root, member)))
        }
        Kind::Reduce | Kind::Gather | Kind::Gatherv => {
            members.find_map(|member| check((member, root)))
        }
        Kind::Alltoallv => members
            .clone()
            .flat_map(|from| members.clone().map(move |to| (from, to)))
            .find_map(check),
        Kind::Allreduce | Kind::Scan | Kind::Exscan | Kind::Allgather | Kind::Alltoall => {
            let largest = members.clone().max_by_key(|member| parts[*member].call.bytes())?;
            members.find_map(|member| check((largest, member)))
        }
    }
}
