//! What a rank's events leave open and those of other ranks tell. It takes a pass of its own, which
//! is made only if some call needs it.

use std::collections::VecDeque;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::events::{Collective, Event, Message, MpiEvent, for_each_event};
use super::local::LocalDefinitions;
use super::sizes::{self, Totals};
use super::{Archive, Writer};
use crate::trace::TraceError;

#[derive(Debug)]
pub(super) struct Survey {
    /// By rank.
    collectives: Vec<Collectives>,
    /// By the rank that receives. Only EZTrace needs them.
    deliveries: Vec<Deliveries>,
}

/// By communicator and operation: the offset at which each call begins, and its totals.
type Collectives = FxHashMap<(u32, u8), Vec<(u64, Totals)>>;

/// The messages sent to one rank, by their sender's position, their tag and their size.
#[derive(Debug, Clone, Default)]
pub(super) struct Deliveries(FxHashMap<(u32, i32, u64), VecDeque<Run>>);

/// Like messages that follow one another on one communicator.
#[derive(Debug, Clone, Copy)]
struct Run {
    first_tick: u64,
    communicator: u32,
    messages: u64,
}

/// The runs of one sender, by the rank that receives, and then as in [`Deliveries`].
type Sent = FxHashMap<(u32, (u32, i32, u64)), Vec<Run>>;

impl Survey {
    pub fn take(archive: &Archive<'_>) -> Result<Self, TraceError> {
        let ranks = 0..archive.locations.len() as u32;
        let parts: Vec<_> = ranks.into_par_iter().map(|rank| survey_rank(archive, rank)).collect();
        let deliveries = vec![Deliveries::default(); parts.len()];
        let mut survey = Self { collectives: Vec::new(), deliveries };
        for part in parts {
            let (collectives, sent) = part?;
            survey.collectives.push(collectives);
            for ((receiver, key), runs) in sent {
                survey.deliveries[receiver as usize].0.entry(key).or_default().extend(runs);
            }
        }
        for runs in survey.deliveries.iter_mut().flat_map(|deliveries| deliveries.0.values_mut()) {
            runs.make_contiguous().sort_by_key(|run| run.first_tick);
        }
        Ok(survey)
    }

    /// Each member's totals for the call that `rank` began at `offset`; nothing if one lacks it.
    pub fn totals(
        &self,
        call: (u32, u8),
        rank: u32,
        offset: u64,
        members: &[u32],
    ) -> Option<Vec<Totals>> {
        let calls = |rank: u32| self.collectives[rank as usize].get(&call);
        let ordinal = calls(rank)?.binary_search_by_key(&offset, |(begun, _)| *begun).ok()?;
        members.iter().map(|member| Some(calls(*member)?.get(ordinal)?.1)).collect()
    }

    pub fn deliveries(&self, rank: u32) -> Deliveries {
        self.deliveries[rank as usize].clone()
    }
}

fn survey_rank(archive: &Archive<'_>, rank: u32) -> Result<(Collectives, Sent), TraceError> {
    let location = archive.locations[rank as usize];
    let local = LocalDefinitions::read(archive.anchor, location)?;
    let (mut collectives, mut sent) = (Collectives::default(), Sent::default());
    let mut note_collective = |call: Collective, offset: u64| {
        if sizes::may_need_all_members(call.operation) {
            let key = (local.communicators.global(call.communicator), call.operation);
            collectives.entry(key).or_default().push((offset, Totals::of(&call)));
        }
    };
    let mut note_send = |message: Message, tick: u64| {
        let communicator = local.communicators.global(message.communicator);
        let view = archive.communicators.view(communicator, rank).ok()?;
        let position = view.position_of(message.peer)?;
        let receiver = view.listed.map_or(rank, |(members, _)| members[position as usize]);
        let runs = sent.entry((receiver, (view.position, message.tag, message.bytes))).or_default();
        match runs.last_mut() {
            Some(run) if run.communicator == communicator => run.messages += 1,
            _ => runs.push(Run { first_tick: tick, communicator, messages: 1 }),
        }
        Some(())
    };
    let (mut tick, mut begun) = (0, FxHashMap::default());
    for_each_event(archive.anchor, location, |event, offset| {
        match event {
            Event::Time(ticks) => tick = ticks,
            Event::Mpi(MpiEvent::Begun { request }) => _ = begun.insert(request, offset),
            Event::Mpi(MpiEvent::ReceiveComplete { request, .. }) => _ = begun.remove(&request),
            Event::Mpi(MpiEvent::Collective(call)) => note_collective(call, offset),
            Event::Mpi(MpiEvent::CollectiveComplete { collective, request }) => {
                note_collective(collective, begun.remove(&request).unwrap_or(offset));
            }
            Event::Mpi(MpiEvent::Send(message) | MpiEvent::SendBegun { message, .. })
                if archive.writer == Writer::EzTrace =>
            {
                note_send(message, tick);
            }
            _ => {}
        }
        Ok::<_, TraceError>(())
    })?;
    collectives.values_mut().for_each(|calls| calls.sort_by_key(|(offset, _)| *offset));
    Ok((collectives, sent))
}

impl Deliveries {
    /// The communicators on which a message like this one is still to be received, oldest first.
    pub fn communicators(&self, message: &Message) -> impl Iterator<Item = u32> {
        let runs = self.0.get(&(message.peer, message.tag, message.bytes));
        runs.into_iter().flatten().map(|run| run.communicator)
    }

    /// Crosses out a message that has been received on `communicator`.
    pub fn take(&mut self, message: &Message, communicator: u32) {
        if let Some(runs) = self.0.get_mut(&(message.peer, message.tag, message.bytes))
            && let Some(index) = runs.iter().position(|run| run.communicator == communicator)
        {
            runs[index].messages -= 1;
            if runs[index].messages == 0 {
                runs.remove(index);
            }
        }
    }
}
