//! Who waits for whom, once nothing can move.

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::ids::ProcessId;
use super::mailbox::{Envelope, Half};
use super::process::Resume;
use super::requests::Handle;
use super::{ProcessAction, Replay, ReplayError, Stuck};
use crate::units::Time;

impl Replay<'_> {
    pub(super) fn deadlock(&mut self) -> ReplayError {
        // For each process, the earliest request that it needs, and the peer of that request.
        let mut needs: IndexVec<ProcessId, _> =
            index_vec::index_vec![(u32::MAX, Envelope::ANY_SOURCE); self.processes.len()];
        let mut note = |process: ProcessId, action: u32, peer: ProcessId| {
            needs[process] = needs[process].min((action, peer));
        };
        let mut large_senders = FxHashSet::default();
        for (Envelope { source, destination, context, .. }, half, id) in
            self.messages.mailbox.waiting()
        {
            let message = &self.messages.transit.messages[id];
            let (handle, process, peer) = match half {
                Half::Receive => (message.receiver, destination, source),
                Half::Send | Half::EagerSend => (message.sender, source, destination),
            };
            if handle.is_some_and(|handle| self.is_needed(handle)) {
                note(process, message.action, peer);
                if context.is_user() && message.protocol.has_handshake() {
                    large_senders.insert(process);
                }
            }
        }
        let probes = self.messages.probes.values().map(|(pattern, _)| pattern);
        let probes = probes.chain(self.polls.waiting.values());
        let probes = probes.map(|pattern| (pattern.destination, pattern.source));
        for (process, peer) in probes.chain(self.windows.lock_waits()) {
            note(process, self.processes[process].action, peer);
        }

        let stuck = self.processes.iter_enumerated().zip(needs);
        let stuck = stuck.filter(|((_, process), _)| !matches!(process.resume, Resume::Ended));
        let stuck = stuck.map(|((id, process), (request, peer))| Stuck {
            at: ProcessAction { process: id.raw(), action: process.action },
            request: request.min(process.action),
            peer: (peer != Envelope::ANY_SOURCE).then_some(peer.raw()),
            sends_too_much: large_senders.contains(&id),
        });
        let clocks = self.scheduler.actors.iter().map(|actor| actor.clock.time);
        let time = clocks.fold(self.scheduler.engine.now(), Time::max);
        if let Some(watch) = &mut self.scheduler.watch {
            watch.release(time);
        }
        ReplayError::Deadlock { time, stuck: stuck.collect() }
    }

    /// Whether a process waits for this request, itself or through a task.
    fn is_needed(&self, handle: Handle) -> bool {
        self.scheduler.actors[handle.actor].requests.may_need(handle.request)
            && self.tasks.parent(handle.actor).is_none_or(|parent| self.is_needed(parent))
    }
}
