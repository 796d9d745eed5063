//! The members of a communicator must make the same collective calls, in the same order.

use crate::trace::action::{Action, ActionId, Collective, Operation, Request};
use crate::trace::error::{Fault, TraceProblem};
use crate::trace::lower::SUB_COMMUNICATORS;
use crate::trace::{CollectiveKind as Kind, Dialect, Trace};
use crate::units::Bytes;

/// One member's part in one call.
#[derive(Clone, Copy)]
struct Part<'t> {
    action: ActionId,
    call: &'t Collective,
    blocking: bool,
}

/// Where the ranks disagree. After a call of another kind or root, a communicator's later calls no
/// longer line up, and are not compared.
pub fn collective_faults(trace: &Trace) -> Vec<Fault> {
    let mut faults = Vec::new();
    if !trace.contents.collectives {
        return faults;
    }
    // For each communicator and member, the indexes of its calls.
    let mut calls: Vec<Vec<Vec<u32>>> = vec![Vec::new(); trace.communicators().len()];
    for rank in 0..trace.ranks() {
        for (index, word) in (0..).zip(&trace.programs[rank as usize]) {
            if let crate::trace::word::Word::Operation { .. } = word
                && let Some(Part { call, .. }) = part(trace, ActionId { rank, index })
            {
                let (members, calls) = (
                    &trace.communicators()[call.communicator as usize],
                    &mut calls[call.communicator as usize],
                );
                calls.resize(members.size() as usize, Vec::new());
                calls[members.position(rank).unwrap_or_default() as usize].push(index);
            }
        }
    }
    let mut parts = Vec::new();
    for (members, calls) in trace.communicators().iter().zip(calls) {
        for ordinal in 0..calls.iter().map(Vec::len).max().unwrap_or(0) {
            let nth = |(rank, calls): (&u32, &Vec<u32>)| {
                part(trace, ActionId { rank: *rank, index: *calls.get(ordinal)? })
            };
            parts.clear();
            parts.extend(members.ranks().iter().zip(&calls).filter_map(nth));
            let absent =
                members.ranks().iter().zip(&calls).find(|(_, calls)| calls.len() <= ordinal);
            if let Some(fault) =
                disagreement(trace, &parts, ordinal + 1, absent.map(|(rank, _)| *rank))
            {
                faults.push(fault);
                break;
            }
            faults.extend(misfit(&parts));
        }
    }
    faults
}

fn part(trace: &Trace, action: ActionId) -> Option<Part<'_>> {
    match trace.program(action.rank).action(action.index)? {
        Action::Operation(crate::trace::OperationRef(Operation::Collective(call)), request) => {
            Some(Part { action, call, blocking: request == Request::Blocking })
        }
        _ => None,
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
        } else if matches!(first.call.kind, Kind::Allgatherv | Kind::ReduceScatter)
            && blocks(first) != blocks(other)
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
        let problem = TraceProblem::Truncated {
            sender: sender.action.rank,
            receiver: receiver.action.rank,
            sent,
            room,
        };
        (from != to && sent > room).then(|| {
            let help = match kind {
                Kind::Alltoallv => "the call may be an MPI_Alltoallw, of whose datatypes SimGrid records only the first",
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
