//! Collectives and fences, from the entry of their first member to that of their last.

use rustc_hash::FxHashMap;

use crate::trace::{Action, CollectiveKind, Operation, Trace, WindowCall};
use crate::units::Time;

/// Where ranks meet, always in the same order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Venue {
    Communicator(u32),
    Window(u32),
}

/// What an action says of the meeting that it enters.
#[derive(Debug, Clone, Copy)]
pub(super) struct Summons {
    venue: Venue,
    members: usize,
    /// The rank that the others wait for, if they do not wait for all.
    root: Option<u32>,
    /// Whether no rank of the job can leave before all have entered.
    pub holds_all: bool,
}

impl Summons {
    pub fn of(action: &Action<'_>, trace: &Trace) -> Option<Self> {
        use CollectiveKind::*;
        let ranks = |communicator: u32| trace.communicators()[communicator as usize].ranks();
        let (venue, members, root, holds_members) = match action.operation()? {
            Operation::Collective(call) => {
                let members = ranks(call.communicator);
                let root = matches!(call.kind, Bcast | Scatter | Scatterv)
                    .then(|| members[call.root as usize]);
                let holds = matches!(call.kind, Barrier | Allreduce | Allgather | Alltoall);
                (Venue::Communicator(call.communicator), members.len(), root, holds)
            }
            Operation::Window(window, WindowCall::Fence) => {
                (Venue::Window(*window), ranks(trace.windows()[*window as usize]).len(), None, true)
            }
            _ => return None,
        };
        Some(Self {
            venue,
            members,
            root,
            holds_all: holds_members && members == trace.ranks() as usize,
        })
    }
}

/// A meeting, by its job, its venue and how many there were before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MeetingId(usize, Venue, u32);

/// A process, and the action by which it has entered.
pub(super) type Member = (u32, u32);

#[derive(Debug, Default)]
struct Meeting {
    entered: usize,
    /// Those who may be waiting for somebody.
    early: Vec<Member>,
    /// The last to enter of those that the others wait for, and when.
    latest: Option<(u32, Time)>,
}

/// The meetings that some member has yet to enter.
#[derive(Debug, Default)]
pub(super) struct Meetings {
    /// How many meetings each process has entered at each venue.
    attended: FxHashMap<(u32, Venue), u32>,
    open: FxHashMap<MeetingId, Meeting>,
}

impl Meetings {
    /// A member, which is `rank` of `job`, enters at `now`. Gives those whose wait this ends.
    pub fn enter(
        &mut self,
        summons: Summons,
        member: Member,
        (job, rank): (usize, u32),
        now: Time,
    ) -> (MeetingId, Vec<Member>) {
        let attended = self.attended.entry((member.0, summons.venue)).or_default();
        let id = MeetingId(job, summons.venue, *attended);
        *attended += 1;

        let meeting = self.open.entry(id).or_default();
        meeting.entered += 1;
        let is_full = meeting.entered == summons.members;
        if summons.root.is_none_or(|root| root == rank) {
            meeting.latest = Some((member.0, now));
        }
        let released = if summons.root.map_or(is_full, |root| root == rank) {
            std::mem::take(&mut meeting.early)
        } else {
            meeting.early.push(member);
            Vec::new()
        };
        if is_full {
            self.open.remove(&id);
        }
        (id, released)
    }

    /// The last so far to enter a meeting that is not yet full, of those that the others wait for.
    pub fn latest(&self, id: MeetingId) -> Option<(u32, Time)> {
        self.open.get(&id)?.latest
    }
}
