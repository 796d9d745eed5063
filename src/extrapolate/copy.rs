//! Writes the new trace: each rank is a recorded one, with other peers, communicators and sizes.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::butterfly;
use super::calls::for_each_peer;
use super::error::{ExtrapolationError, Refusal};
use super::grid::{AXES, Axes, Grid, Point};
use super::model::Model;
use super::program::{Program, Step};
use super::recording::block_bytes;
use crate::trace::{
    self, ANY_TAG, Approximation, Call, CallSink, CollectiveCall, CollectiveKind, Declaration,
    Peer, RankList, ReadOptions, Trace, TraceBuilder, Transfer, WindowCall,
};
use crate::units::{Bytes, Flops};

/// What all the new ranks share.
struct Copier<'a> {
    model: &'a Model,
    recorded: &'a Grid,
    target: &'a Grid,
    /// The members of each communicator, by its axes and its first rank.
    members: FxHashMap<(Axes, Point), RankList>,
    /// The room of a receive, by its tag. Sizes depend on the data, and a copy receives from other
    /// ranks than its donor did, so it offers room for the largest message that it could get.
    rooms: FxHashMap<i32, Bytes>,
    provenance: Option<&'a Approximation>,
}

/// `progress` takes the number of ranks written so far.
pub(super) fn write(
    model: &Model,
    target: &Grid,
    provenance: Option<&Approximation>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Trace, ExtrapolationError> {
    let recording = model.largest();
    let mut copier = Copier {
        model,
        recorded: &recording.layout.grid,
        target,
        members: FxHashMap::default(),
        rooms: FxHashMap::default(),
        provenance,
    };
    copier.list_members();
    copier.size_rooms();
    let mut copies = BTreeMap::<u32, Vec<u32>>::new();
    for rank in 0..target.ranks() {
        copies
            .entry(copier.recorded.rank(copier.donor(target.point(rank))))
            .or_default()
            .push(rank);
    }

    let mut builder = TraceBuilder::new(
        target.ranks(),
        &ReadOptions { skip_unmodelled: true, ..ReadOptions::default() },
    );
    builder.origin("extrapolated", model.files());
    recording.trace.header().speed.inspect(|speed| builder.speed(*speed));
    let written = AtomicU64::new(0);
    let write_copies = |(donor, ranks): (&u32, &Vec<u32>)| {
        copier.write_copies(*donor, ranks, &builder)?;
        progress(written.fetch_add(ranks.len() as u64, Ordering::Relaxed) + ranks.len() as u64);
        Ok::<_, ExtrapolationError>(())
    };
    copies.par_iter().find_map_first(|copies| write_copies(copies).err()).map_or(Ok(()), Err)?;

    let inconsistent = |error: trace::TraceError| Refusal::Inconsistent {
        ranks: target.ranks(),
        fault: error.problem.to_string(),
    };
    let trace = builder.build().map_err(inconsistent)?;
    match trace::message_faults(&trace).into_iter().next() {
        Some(fault) => Err(inconsistent(fault.error).into()),
        None => Ok(trace),
    }
}

/// A count that is not 0 stays so, since some algorithms skip an empty block.
fn scaled(count: u64, factor: f64) -> u64 {
    ((count as f64 * factor).round() as u64).max(count.min(1))
}

/// The first rank of the line, plane or block along `axes` that holds `point`.
fn corner(point: Point, axes: Axes) -> Point {
    std::array::from_fn(|axis| if axes.has(axis) { 0 } else { point[axis] })
}

impl Copier<'_> {
    fn donor(&self, point: Point) -> Point {
        self.model.kinds.donor(point, self.target)
    }

    fn axes(&self, communicator: u32) -> Option<Axes> {
        self.model.largest().layout.communicators[communicator as usize]
    }

    fn list_members(&mut self) {
        let (target, mut all_axes) =
            (self.target, self.model.largest().layout.communicators.clone());
        all_axes.sort_unstable();
        all_axes.dedup();
        for axes in all_axes.into_iter().flatten() {
            for first in target.through([0; AXES], axes.others()) {
                let members = target.through(first, axes).map(|point| target.rank(point));
                self.members.insert((axes, first), members.collect());
            }
        }
    }

    fn size_rooms(&mut self) {
        for (&(tag, class), &bytes) in &self.model.largest().sizes.largest {
            let factor = self
                .model
                .sizes
                .law(class)
                .map_or(1.0, |law| law.factor(self.recorded, self.target));
            // Small messages of the class may have stayed as they were.
            let largest =
                Bytes(scaled(bytes, factor).max(bytes.min(super::recording::SMALL_BYTES)));
            for tag in [tag, ANY_TAG] {
                let room = self.rooms.entry(tag).or_default();
                *room = largest.max(*room);
            }
        }
    }

    fn write_copies(
        &self,
        donor: u32,
        ranks: &[u32],
        builder: &TraceBuilder,
    ) -> Result<(), ExtrapolationError> {
        let (Model { kinds, work, medians, .. }, largest) = (self.model, self.model.largest());
        let Program { steps, gaps, .. } = Program::load(&largest.trace, &largest.layout, donor)?;
        let broken = || Refusal::BrokenButterfly { name: largest.name.clone(), rank: donor };
        let mut steps = butterfly::rewrite(steps, self.recorded, self.target).ok_or_else(broken)?;
        for step in &mut steps {
            match &mut step.call {
                Call::Compute(flops) => {
                    flops.0 *= work.law(gaps[step.gap].between).factor(self.recorded, self.target)
                }
                _ => self.resize(step),
            }
        }
        let delays = medians.delays(kinds.kind(donor), &gaps);
        for (copy, &rank) in ranks.iter().enumerate() {
            // What rank 0 does beyond the others is seldom chance, and its copies must not repeat it
            // at other times.
            let factors = delays.factors(if donor == 0 { 0 } else { copy });
            let (point, mut sink) = (self.target.point(rank), builder.rank(rank));
            if let Some(provenance) = self.provenance.filter(|_| rank == 0) {
                sink.push(&Declaration::Approximation(provenance.clone()).into())?;
            }
            for step in &steps {
                match step.call {
                    Call::Compute(flops) => {
                        sink.put(
                            &Call::Compute(Flops((flops.0 * factors[step.gap]).round())),
                            step.site,
                        )?;
                    }
                    _ => {
                        self.place(step, point).map_or(Ok(()), |call| sink.put(&call, step.site))?
                    }
                }
            }
            sink.finish()?;
        }
        Ok(())
    }

    /// Gives a step the sizes that it has on the new grid. Its lists keep their length.
    fn resize(&self, step: &mut Step) {
        let sized = step.class.zip(block_bytes(&step.call));
        let factor = sized.map_or(1.0, |(class, bytes)| {
            self.model.sizes.factor(class, bytes, self.recorded, self.target)
        });
        let scale = |count: &mut u64| *count = scaled(*count, factor);
        let resize = |transfer: &mut Transfer| match transfer.mode.receives() {
            true if transfer.bytes == Transfer::ANY_SIZE => {}
            true => {
                transfer.bytes = self.rooms.get(&transfer.tag).copied().unwrap_or(transfer.bytes)
            }
            false => scale(&mut transfer.bytes.0),
        };
        match &mut step.call {
            Call::Message(transfer, _) => resize(transfer),
            Call::Exchange { send, receive, .. } => [send, receive].into_iter().for_each(resize),
            Call::OneSided(_, WindowCall::Access(.., bytes), _) => scale(&mut bytes.0),
            Call::File(access, _) => scale(&mut access.bytes.0),
            Call::Collective(call, _) => {
                for buffer in [&mut call.sent, &mut call.received] {
                    buffer.count.iter_mut().chain(&mut buffer.counts).for_each(scale);
                }
                call.flops.0 *= factor;
            }
            _ => {}
        }
    }

    /// The call of a step as the rank at `point` makes it, if it does.
    fn place(&self, step: &Step, point: Point) -> Option<Call> {
        let (mut call, mut relations) = (step.call.clone(), step.relations.iter());
        for_each_peer(&mut call, |peer| {
            relations
                .next()
                .inspect(|relation| *peer = self.target.rank(relation.from(point, self.target)));
        });
        match &mut call {
            Call::Collective(call, _) => self.place_collective(call, point)?,
            Call::OneSided(_, WindowCall::Complete(group) | WindowCall::Wait(group), _) => {
                *group = Box::default()
            }
            Call::Declare(declaration) => match &mut **declaration {
                Declaration::Communicator { id, members, .. } => {
                    let axes = self.axes(*id)?;
                    *members = self.members[&(axes, corner(point, axes))].clone();
                }
                Declaration::Measured(_) => return None,
                Declaration::Approximation(_) if point != Point::default() => return None,
                _ => {}
            },
            _ => {}
        }
        Some(call)
    }

    /// A root keeps its coordinates, but the last stays last. In a list, each member has the entry
    /// of its donor.
    fn place_collective(&self, call: &mut CollectiveCall, point: Point) -> Option<()> {
        let axes = self.axes(call.communicator)?;
        let entry_of = |point: Point| self.recorded.position(self.donor(point), axes) as usize;
        if let Some(root) = &mut call.root {
            let old = self.recorded.point(root.rank()?);
            let new =
                std::array::from_fn(|axis| match (axes.has(axis), self.target.extent(axis) - 1) {
                    (false, _) => point[axis],
                    (true, last)
                        if old[axis] > 0 && old[axis] == self.recorded.extent(axis) - 1 =>
                    {
                        last
                    }
                    (true, last) => old[axis].min(last),
                });
            *root = Peer(self.target.rank(new));
            // Other copies of the root are ordinary members, with the block that it had for itself.
            if let Some(&own) = super::recording::list(call).get(entry_of(point))
                && point != new
                && matches!(call.kind, CollectiveKind::Gatherv | CollectiveKind::Scatterv)
            {
                for buffer in [&mut call.sent, &mut call.received] {
                    (buffer.count, buffer.counts) = (Some(own), Vec::new());
                }
            }
        }
        for list in [&mut call.sent.counts, &mut call.received.counts]
            .into_iter()
            .filter(|list| !list.is_empty())
        {
            *list = self.target.through(point, axes).map(|member| list[entry_of(member)]).collect();
        }
        Some(())
    }
}
