//! The calls of one recorded rank, in terms of its place on the grid.

use std::hash::{BuildHasher, Hash};
use std::io;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::calls::{for_each_call, for_each_peer, scope, sent};
use super::grid::Axes;
use super::layout::{Family, Layout, Relation};
use crate::trace::{Call, CollectiveKind, Trace, WindowCall};

#[derive(Debug)]
pub(super) struct Program {
    pub steps: Vec<Step>,
    /// The stretches before, between and after the calls that communicate. Waits do not end one,
    /// since like ranks may wait in different ways.
    pub gaps: Vec<Gap>,
    /// A digest of the calls without their sizes, waits and computation. Like ranks have the same.
    pub outline: u64,
}

#[derive(Debug, Clone)]
pub(super) struct Step {
    pub call: Call,
    pub site: Option<u32>,
    /// The gap that it is in, or that it ends.
    pub gap: usize,
    /// Where its peers are, in the order of [`for_each_peer`].
    pub relations: SmallVec<[Relation; 2]>,
    /// Nothing if it has no size of its own.
    pub class: Option<Class>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Gap {
    /// Digests of the calls on its two sides, which stand for its place in the program.
    pub between: (u64, u64),
    pub flops: f64,
}

/// Calls whose sizes are taken to follow one law.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Class {
    Message {
        crossed: Axes,
        tag: Option<i32>,
    },
    Access {
        crossed: Axes,
    },
    /// `ordinal` counts the rank's collectives of this kind along these axes.
    Collective {
        kind: CollectiveKind,
        axes: Axes,
        ordinal: Option<u32>,
    },
    File,
}

impl Class {
    /// The wider class to fall back on, if the recordings do not both have this one.
    pub fn general(self) -> Self {
        match self {
            Self::Message { crossed, .. } => Self::Message { crossed, tag: None },
            Self::Collective { kind, axes, .. } => Self::Collective { kind, axes, ordinal: None },
            other => other,
        }
    }

    /// How many blocks of this size a rank sends in one call. An all-to-all cuts a rank's data into
    /// one for each member, and it is the data that follows a law.
    pub fn blocks(self, grid: &super::grid::Grid) -> u32 {
        match self {
            Self::Collective {
                kind: CollectiveKind::Alltoall | CollectiveKind::Alltoallv,
                axes,
                ..
            } => grid.span(axes),
            _ => 1,
        }
    }
}

fn digest(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Program {
    pub fn load(trace: &Trace, layout: &Layout, rank: u32) -> io::Result<Self> {
        let (grid, own) = (&layout.grid, layout.grid.point(rank));
        let first_gap = Gap { between: (0, 0), flops: 0.0 };
        let mut program = Self { steps: Vec::new(), gaps: vec![first_gap], outline: 0 };
        let (mut ordinals, mut sources) = (FxHashMap::default(), 0u64);
        for_each_call(trace, rank, |mut call, site| {
            let mut relations = SmallVec::new();
            for_each_peer(&mut call, |peer| {
                relations.extend(layout.family.relation(grid, own, grid.point(*peer)));
            });
            let axes = scope(&call).and_then(|id| layout.communicators[id as usize]);
            let class = classify(&call, &relations, axes, layout.family, &mut ordinals);
            let gap = program.gaps.len() - 1;
            if let Call::Compute(flops) = call {
                program.gaps[gap].flops += flops.0;
            } else if let Some(name) = name(&call) {
                program.gaps[gap].between.1 = name;
                program.gaps.push(Gap { between: (name, 0), flops: 0.0 });
                // A receive from any source is recorded with what it matched, in the order of arrival.
                let ordered = match &call {
                    Call::Message(transfer, _) | Call::Probe(transfer)
                        if transfer.mode.receives() =>
                    {
                        sources = sources.wrapping_add(digest((name, &relations)));
                        digest((program.outline, axes))
                    }
                    _ => digest((program.outline, axes, name, &relations)),
                };
                program.outline = ordered;
            }
            program.steps.push(Step { call, site, gap, relations, class });
        })?;
        program.outline = digest((program.outline, sources));
        Ok(program)
    }
}

/// A digest of what a call is, whatever its peers and sizes. Nothing unless it communicates.
fn name(call: &Call) -> Option<u64> {
    let details = match call {
        Call::Message(transfer, _) | Call::Probe(transfer) => digest((transfer.mode, transfer.tag)),
        Call::Exchange { send, receive, .. } => digest((send.tag, receive.tag)),
        Call::Collective(call, _) => digest(call.kind),
        Call::OneSided(_, call, _) => digest(std::mem::discriminant(call)),
        Call::File(access, _) => digest(access.direction),
        _ => return None,
    };
    Some(digest((std::mem::discriminant(call), details)))
}

fn classify(
    call: &Call,
    relations: &[Relation],
    axes: Option<Axes>,
    family: Family,
    ordinals: &mut FxHashMap<(CollectiveKind, Axes), u32>,
) -> Option<Class> {
    let crossed = || relations.first().map(|relation| relation.crossed());
    Some(match call {
        Call::Collective(call, _) => {
            let earlier = ordinals.entry((call.kind, axes?)).or_default();
            *earlier += 1;
            Class::Collective { kind: call.kind, axes: axes?, ordinal: Some(*earlier - 1) }
        }
        Call::OneSided(_, WindowCall::Access(..), _) => Class::Access { crossed: crossed()? },
        Call::File(..) => Class::File,
        // The tags of a butterfly count its rounds, and so mean something else on more ranks.
        _ => Class::Message {
            tag: Some(sent(call)?.tag).filter(|_| family == Family::Halo),
            crossed: crossed()?,
        },
    })
}
