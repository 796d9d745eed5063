//! Writes each butterfly anew for a longer or shorter row.
//!
//! A butterfly is a run of rounds, one for each bit of a coordinate, from the highest down or from the
//! lowest up. In a round, a rank exchanges one message with the partner that differs in that bit. It
//! is the one pattern here whose program grows with the grid.

use std::ops::Range;

use super::calls::sent;
use super::grid::Grid;
use super::layout::Relation;
use super::program::Step;
use super::recording::block_bytes;
use crate::trace::{Call, Request, Requests};

/// Nothing if a butterfly is not complete, or its rounds are not alike.
pub(super) fn rewrite(steps: Vec<Step>, from: &Grid, to: &Grid) -> Option<Vec<Step>> {
    if steps.iter().all(|step| partner(step).is_none()) {
        return Some(steps);
    }
    let (mut rewritten, mut next) = (Vec::with_capacity(steps.len()), 0);
    while let Some(step) = steps.get(next) {
        let Some((axis, first_bit)) = partner(step) else {
            rewritten.push(step.clone());
            next += 1;
            continue;
        };
        let [old, new] = [from, to].map(|grid| grid.extent(axis).ilog2());
        let bit_of =
            |round: u32, rounds: u32| if first_bit == 0 { round } else { rounds - 1 - round };
        let mut rounds = Vec::new();
        for round in 0..old {
            let range = round_at(&steps, next, (axis, bit_of(round, old)))?;
            next = range.end;
            rounds.push(&steps[range]);
        }
        let bytes = |round: &[Step]| round.iter().find_map(|step| block_bytes(&step.call));
        if rounds.iter().any(|round| bytes(round) != bytes(rounds[0]))
            || (old != new && !is_closed(rounds[0]))
        {
            return None;
        }
        // The last round ends with the computation that follows the butterfly, so the first repeats.
        for round in 0..new {
            let relation = Relation::Partner { axis, bit: bit_of(round, new) };
            for step in rounds[(round + old).saturating_sub(new) as usize] {
                let relations = step.relations.iter().map(|_| relation).collect();
                rewritten.push(Step { relations, ..step.clone() });
            }
        }
    }
    Some(rewritten)
}

/// The axis and the bit, if the step is with a partner.
fn partner(step: &Step) -> Option<(usize, u32)> {
    match *step.relations.first()? {
        Relation::Partner { axis, bit } => Some((axis, bit)),
        _ => None,
    }
}

/// The round with `wanted` that starts at `start`: a send and a receive, and all that follows them
/// until the rank communicates again.
fn round_at(steps: &[Step], start: usize, wanted: (usize, u32)) -> Option<Range<usize>> {
    let (mut sends, mut peers) = (0, 0);
    let mut end = start;
    while let Some(step) = steps.get(end) {
        let communicates = !step.relations.is_empty() || step.class.is_some();
        if communicates && peers == 2 || matches!(step.call, Call::Finalize) {
            break;
        } else if communicates
            && (partner(step) != Some(wanted)
                || step.relations.windows(2).any(|pair| pair[0] != pair[1]))
        {
            return None;
        }
        sends += usize::from(sent(&step.call).is_some());
        peers += step.relations.len();
        end += 1;
    }
    (sends == 1 && peers == 2).then_some(start..end)
}

/// Whether a round waits for the requests that it begins and for no others, so that it can repeat.
fn is_closed(round: &[Step]) -> bool {
    let change = |step: &Step| match &step.call {
        Call::Message(_, request) | Call::Exchange { request, .. } => {
            i64::from(matches!(request, Request::Named(_) | Request::Anonymous))
        }
        Call::Wait(Requests::Ids(ids, _)) => -(ids.len() as i64),
        Call::Wait(Requests::Counted { count, ids }) => -i64::from(*count) - ids.len() as i64,
        _ => 0,
    };
    round.iter().map(change).sum::<i64>() == 0
}
