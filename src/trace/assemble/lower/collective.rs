//! Picks from a collective call what matters on the rank that makes it.

use super::{Lowerer, NO_KEY, amount};
use crate::trace::action::{Collective, Operation, Peer, Request};
use crate::trace::assemble::scope::Scope;
use crate::trace::assemble::step::Step;
use crate::trace::call::{Buffer, CollectiveCall, Key};
use crate::trace::collective_kind::CollectiveKind as Kind;
use crate::trace::error::{TraceError, TraceProblem, expected};
use crate::trace::limits;
use crate::trace::size::{known_unit, room};

impl Lowerer<'_, '_> {
    pub(super) fn collective(
        &mut self,
        mut call: CollectiveCall,
        request: Request,
    ) -> Result<Step, TraceError> {
        amount(call.flops.0)?;
        let key = Key { tag: call.kind.wait_tag(), ..NO_KEY };
        let communicator = self.view.communicator(call.communicator)?;
        call.communicator = communicator.number;
        if let Some(groups) = communicator.groups {
            match self.between_groups(call, groups)? {
                Some(ordinary) => call = ordinary,
                None => return Ok(self.stand_by(request, key)),
            }
        }
        let part = self.part(call)?;
        Ok(self.operation(Operation::Collective(Box::new(part)), request, key))
    }

    /// The call as this rank takes part in it, without the fields that MPI ignores there.
    fn part(&mut self, call: CollectiveCall) -> Result<Collective, TraceError> {
        let CollectiveCall { kind, communicator, root, sent, received, flops, in_place } = call;
        let size = self.view.members(communicator).size() as usize;
        let position = self.position(communicator, self.view.rank())?;
        let root = match root.filter(|_| kind.has_root()) {
            Some(Peer::NULL) => return Err(expected("the root's rank", Some("null"))),
            Some(Peer(root)) => self.position(communicator, root)?,
            None => 0,
        };
        let is_root = position == root;

        let own = if is_sized_by_receive(kind, is_root, in_place, &sent, &received) {
            &received
        } else {
            &sent
        };
        let counts = match kind {
            Kind::Alltoallv | Kind::Allgatherv | Kind::ReduceScatter => whole(&own.counts, size)?,
            Kind::Scatterv if is_root => whole(&own.counts, size)?,
            _ => &[],
        };
        let rooms = match kind {
            Kind::Alltoallv => whole(&received.counts, size)?,
            Kind::Gatherv if is_root => whole(&received.counts, size)?,
            _ => &[],
        };
        let (count, unit) = match kind {
            Kind::Barrier => (0, Some(1)),
            // The root's own block never travels.
            Kind::Gatherv if is_root => (0, received.unit.or(Some(1))),
            Kind::Scatterv if !is_root => (own.count.unwrap_or(0), own.unit.or(Some(1))),
            Kind::Allgatherv => (counts[position as usize], own.unit),
            _ if !counts.is_empty() => (0, own.unit),
            _ => (own.count.ok_or_else(|| expected("a count from 0", Some("-1")))?, own.unit),
        };
        let largest = counts.iter().copied().fold(count, u64::max);
        let unit = known_unit(largest, unit, self.rules.options, &mut self.doubts)?;

        // A datatype of no bytes moves nothing, whatever the counts.
        let (scale, element) = if unit == 0 { (0, 1) } else { (1, unit) };
        let (count, counts) = match kind {
            Kind::ReduceScatterBlock => (0, vec![count * scale; size]),
            _ => (count * scale, counts.iter().map(|count| count * scale).collect()),
        };
        let in_own_elements = |count: &u64| {
            room(Some(*count), received.unit).map_or(limits::BYTES, |room| room.0).div_ceil(element)
        };
        Ok(Collective {
            kind,
            communicator,
            root,
            count,
            element,
            counts: counts.into(),
            received: rooms.iter().map(in_own_elements).collect::<Vec<_>>().into(),
            room: match kind {
                Kind::ReduceScatter | Kind::ReduceScatterBlock => None,
                _ if kind.has_one_datatype() => room(Some(count), Some(element)),
                _ => room(stated(received.count), received.unit),
            },
            in_place,
            flop_bits: flops.0.to_bits(),
        })
    }
}

/// Converters write a receive count of 0 for "as much as is sent".
fn stated(count: Option<u64>) -> Option<u64> {
    count.filter(|count| *count > 0)
}

/// Whether the receiving side tells the size of the rank's block. With `MPI_IN_PLACE` the sending
/// side says nothing, and not every trace marks such calls.
fn is_sized_by_receive(
    kind: Kind,
    is_root: bool,
    in_place: bool,
    sent: &Buffer,
    received: &Buffer,
) -> bool {
    let sends_nothing = in_place || stated(sent.count).is_none() || sent.unit.is_none();
    match kind {
        Kind::Scatter => !is_root && (stated(received.count).is_some() || sent.count.is_none()),
        Kind::Scatterv => !is_root,
        Kind::Allgatherv => true,
        Kind::Alltoallv => in_place,
        Kind::Gather => is_root && sends_nothing && received.count.is_some(),
        Kind::Allgather | Kind::Alltoall => {
            sent.count.is_none() || (in_place && stated(received.count).is_some())
        }
        _ => false,
    }
}

/// `counts`, if it has one count for each of `size` members.
pub(super) fn whole(counts: &[u64], size: usize) -> Result<&[u64], TraceError> {
    match counts.len().cmp(&size) {
        std::cmp::Ordering::Less => Err(TraceProblem::ShortList(size as u32).into()),
        std::cmp::Ordering::Equal => Ok(counts),
        std::cmp::Ordering::Greater => Err(TraceProblem::LongList(size as u32).into()),
    }
}
