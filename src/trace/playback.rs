//! A finished trace as calls again, which build the same trace.
//!
//! Whatever building had to work out, such as the requests of a wait, is spelled out. The ids of
//! communicators, windows and sites are their numbers in the trace, and those of requests are slots.

use std::io;

use rustc_hash::FxHashSet;

use super::action::{Action, Collective, Marker, Operation, Peer, Quorum, Request, RequestSet};
use super::call::{Buffer, Call, CallSink, CollectiveCall, Declaration, Requests};
use super::caveat::Approximation;
use super::collective_kind::CollectiveKind;
use super::site::{PhaseId, SiteId};
use super::store::Cursor;
use super::whole::Trace;

impl Trace {
    /// Gives the calls of a rank to `sink`. What concerns the whole trace goes with rank 0.
    pub fn calls(&self, rank: u32, sink: &mut impl CallSink) -> io::Result<()> {
        self.play(rank, &mut self.cursor(rank), sink)
    }

    /// The same, with the rank's `cursor`, which stops at the action that the sink refuses.
    pub(super) fn play(
        &self,
        rank: u32,
        cursor: &mut Cursor<'_>,
        sink: &mut impl CallSink,
    ) -> io::Result<()> {
        for declaration in self.declarations(rank) {
            sink.push(&declaration.into())?;
        }
        let mut player = Player {
            trace: self,
            sink,
            site: None,
            located: None,
            declared_sites: FxHashSet::default(),
            phase: None,
        };
        while let Some(action) = cursor.next() {
            player.action(action, cursor)?;
        }
        self.check_storage().map_err(io::Error::other)
    }

    /// Communicators and windows pair up in order, so a rank can declare them all at its start.
    fn declarations(&self, rank: u32) -> Vec<Declaration> {
        let mut all = Vec::new();
        if rank == 0 {
            let raised = self.caveats().iter().map(|caveat| {
                let (kind, message) = caveat.kind.describe();
                Approximation { kind: kind.into(), message: message.into(), count: caveat.count }
            });
            let approximations = raised.chain(self.approximations().iter().cloned());
            all.extend(approximations.map(Declaration::Approximation));
            all.extend(self.measured().map(Declaration::Measured));
        }
        if self.threads(rank) > 1 {
            all.push(Declaration::Threads(self.threads(rank)));
        }
        let memberships = self.groups.memberships(rank);
        for &id in &memberships.communicators {
            let members = self.communicators()[id as usize].list().clone();
            all.push(Declaration::Communicator { id, members, remote: None });
        }
        for &id in &memberships.windows {
            all.push(Declaration::Window { id, communicator: self.windows()[id as usize] });
        }
        all
    }
}

struct Player<'p, S> {
    trace: &'p Trace,
    sink: &'p mut S,
    /// The site that the calls of the action at hand must name.
    site: Option<SiteId>,
    /// The site that a `location` has given the next action already.
    located: Option<SiteId>,
    declared_sites: FxHashSet<SiteId>,
    phase: Option<PhaseId>,
}

impl<S: CallSink> Player<'_, S> {
    fn action(&mut self, action: Action<'_>, cursor: &Cursor<'_>) -> io::Result<()> {
        let located = self.located.take();
        self.site = cursor.site().filter(|site| Some(*site) != located);
        match action {
            Action::Marker(Marker::Init) => self.put(Call::Init),
            Action::Marker(Marker::Finalize) => self.put(Call::Finalize),
            Action::Marker(Marker::Bookkeeping) if cursor.phase() == self.phase => Ok(()),
            Action::Marker(Marker::Bookkeeping) => {
                self.phase = cursor.phase();
                let name = self.phase.map(|phase| self.trace.phases()[phase].clone());
                self.sink.push(&Declaration::Phase(name).into())
            }
            Action::Marker(Marker::Skipped) => {
                // The user has agreed to go without the call, so only its name travels on.
                let message = format!("{} was skipped", self.trace.skipped[cursor.skipped()]);
                let skipped = Approximation { kind: "skipped-call".into(), message, count: 1 };
                self.sink.push(&Declaration::Approximation(skipped).into())
            }
            Action::Compute(flops) => self.put(Call::Compute(flops)),
            Action::Sleep(duration) => self.put(Call::Sleep(duration)),
            Action::Transfer(transfer, request) => self.put(Call::Message(transfer, request)),
            Action::Wait(slot) => self.put(Call::Wait(Requests::Ids(vec![slot], Quorum::All))),
            Action::WaitAnonymous(count) => {
                self.put(Call::Wait(Requests::Counted { count, ids: Vec::new() }))
            }
            Action::Operation(operation, request) => self.operation(&operation, request, cursor),
        }
    }

    #[inline]
    fn put(&mut self, call: Call) -> io::Result<()> {
        if let Some(site) = self.site
            && self.declared_sites.insert(site)
        {
            let declaration = Declaration::Site(site.raw(), self.trace.sites()[site].clone());
            self.sink.push(&declaration.into())?;
        }
        self.sink.put(&call, self.site.map(SiteId::raw))
    }

    fn operation(
        &mut self,
        operation: &Operation,
        request: Request,
        cursor: &Cursor<'_>,
    ) -> io::Result<()> {
        match *operation {
            Operation::Location(_) => {
                self.located = cursor.site();
                let site = self.located.map(|site| self.trace.sites()[site].clone());
                self.sink.push(&Call::Location(site.unwrap_or_default().into()))
            }
            Operation::Exchange { send, receive } => {
                self.put(Call::Exchange { send, receive, request })
            }
            Operation::Probe(pattern) => self.put(Call::Probe(pattern)),
            Operation::Batch(ref batch) => batch.iter().try_for_each(|&(transfer, slot)| {
                self.put(Call::Message(transfer, Request::Named(slot)))
            }),
            Operation::Wait(ref requests) => self.put(wait(requests)),
            Operation::Test { ref requests, ref then_wait } => {
                let RequestSet { named, anonymous, quorum } = requests;
                if !named.is_empty() {
                    self.put(Call::Test(Requests::Ids(named.to_vec(), *quorum)))?;
                } else if *anonymous > 0 {
                    self.put(Call::Test(Requests::Pending(*quorum)))?;
                }
                then_wait.as_deref().map_or(Ok(()), |last| self.put(wait(last)))
            }
            Operation::Collective(ref call) => {
                self.put(Call::Collective(Box::new(self.collective(call)), request))
            }
            Operation::Window(window, ref call) => {
                self.put(Call::OneSided(window, call.clone(), request))
            }
            Operation::File(access) => self.put(Call::File(access, request)),
        }
    }

    fn collective(&self, call: &Collective) -> CollectiveCall {
        let &Collective { kind, communicator, count, element, in_place, .. } = call;
        let members = self.trace.communicators()[communicator as usize].ranks();
        let (count, sent, received) = match kind {
            CollectiveKind::Allgatherv => (count, &[][..], &*call.counts),
            CollectiveKind::ReduceScatterBlock => (call.counts[0], &[][..], &[][..]),
            _ => (count, &*call.counts, &*call.received),
        };
        let room = call.room.map(|room| room.0.div_ceil(element));
        CollectiveCall {
            kind,
            communicator,
            root: kind.has_root().then(|| Peer(members[call.root as usize])),
            sent: Buffer { count: Some(count), counts: sent.to_vec(), unit: Some(element) },
            received: Buffer { count: room, counts: received.to_vec(), unit: Some(element) },
            flops: call.flops(),
            in_place,
        }
    }
}

fn wait(requests: &RequestSet) -> Call {
    let ids = requests.named.to_vec();
    Call::Wait(match requests.anonymous {
        0 => Requests::Ids(ids, requests.quorum),
        count => Requests::Counted { count, ids },
    })
}
