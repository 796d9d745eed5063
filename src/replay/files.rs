//! MPI-IO on a shared file system: a latency for each call, then a flow that shares its node's
//! bandwidth to storage and that of the whole system.

use super::observer::ActivityKind;
use super::scheduler::Scheduler;
use super::tasks::Caller;
use super::transit::{Message, State, Transit};
use super::transport::Parcel;
use crate::scenario::Scenario;
use crate::units::Bytes;

/// Starts the caller's read or write of `bytes`.
pub(super) fn access(
    scheduler: &mut Scheduler<'_>,
    transit: &mut Transit<'_>,
    scenario: &Scenario,
    caller: Caller,
    bytes: Bytes,
) {
    let (process, actor) = (caller.process, caller.process.actor());
    let now = scheduler.actors[actor].clock;
    let parcel = Parcel { source: process, destination: process, bytes };
    let sender = Some(scheduler.open(actor, caller.request));
    let id = transit.messages.insert(Message {
        sender,
        sequence: scheduler.next_sequence(),
        ..Message::new(State::File, parcel, caller.action, now)
    });
    let (host, system) = (scenario.hosts[process.index()], scenario.model.file_system());
    scheduler.engine.start_file_access(&system, host, bytes, now.time, id.raw());
    if let Some(watch) = &mut scheduler.watch {
        watch.post_send(id, actor, now.time, false);
        watch.depart(id, ActivityKind::FileAccess, now);
    }
}
