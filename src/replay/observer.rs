//! What a replay tells an observer.
//!
//! Rank logic takes no time, so every activity starts at the very instant when another one ends,
//! or at time 0. That other one is its *cause*. Following the causes back from the last process to
//! end gives the critical path, with no gap.

use crate::platform::RouteKey;
use crate::trace::{Action, CollectiveKind, PhaseId, SiteId};
use crate::units::{Bytes, Duration, Flops, Time};

/// The number that an observer gave to a finished activity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Cause(pub u64);

impl Cause {
    /// The start of the simulation.
    pub const START: Self = Self(0);
}

/// Sees a replay as it unfolds. Calls come in order of time, but for the activities of processors
/// and handshakes, which may be told early. Every activity comes after its cause.
///
/// Processes are the ranks of the first job, then those of the second, and so on. An `action` is
/// an index into the process's program. It is past the end during the final wait and barrier, and
/// `u32::MAX` before the first action.
pub trait Observer {
    /// A process reaches its first action.
    fn process_started(&mut self, _process: u32, _time: Time) {}

    /// A process begins an action, or its final wait. The span has no length yet.
    fn action_started(&mut self, _span: &ActionSpan<'_>) {}

    /// The later side of one of the program's own messages has been posted.
    fn matched(&mut self, _message: &Match) {}

    /// A process is back inside MPI, and moves one of those messages that could not go on without it.
    fn stalled(&mut self, _stall: &Stall) {}

    /// Data enters the network. Its [`Self::activity`] follows when it arrives.
    fn departure(&mut self, _flow: &FlowActivity, _time: Time) {}

    /// A process has got through an action.
    fn action(&mut self, _span: &ActionSpan<'_>) {}

    /// An activity has ended. What it sets off will have the returned cause.
    fn activity(&mut self, _activity: &Activity) -> Cause {
        Cause::START
    }

    /// A process has ended, set off by `cause`.
    fn process_ended(&mut self, _process: u32, _time: Time, _cause: Cause) {}

    /// Shows every cause that a later call can still name, to be numbered anew if the observer
    /// likes. Returns after about how many more activities it wants to see them again.
    fn live_causes(&mut self, _causes: &mut [&mut Cause]) -> usize {
        usize::MAX
    }
}

impl Observer for () {}

/// What an action is called, and where in the program it comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label {
    /// As in [`Action::name`]; `start` before the first action, and `exit` after the last.
    pub name: &'static str,
    /// Its place in the program, among the sites of its trace.
    pub site: Option<SiteId>,
    /// The phase that it belongs to, among those of its trace.
    pub phase: Option<PhaseId>,
}

impl Label {
    /// What comes before a process's first action.
    pub const START: Self = Self { name: "start", site: None, phase: None };
    /// The wait after its last.
    pub const EXIT: Self = Self { name: "exit", site: None, phase: None };
}

/// The time that one line of the trace took.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ActionSpan<'a> {
    /// Whose it is.
    pub process: u32,
    /// Its index in that process's program.
    pub action: u32,
    /// What it does; `None` for the final wait.
    pub call: Option<&'a Action<'a>>,
    /// Its name and its site.
    pub label: Label,
    /// When the process reached it.
    pub start: Time,
    /// When the process went on.
    pub end: Time,
}

/// A send and the receive that takes it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    /// The process that sends.
    pub source: u32,
    /// The process that receives.
    pub destination: u32,
    /// The action that posted the send.
    pub send_action: u32,
    /// The action that posted the receive.
    pub receive_action: u32,
    /// When the send was posted.
    pub sent: Time,
    /// When the receive was posted.
    pub received: Time,
    /// Whether the send was complete without the receive.
    pub is_detached: bool,
}

/// A matched message that had to wait for one of its ends to call MPI.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stall {
    /// The process that was outside MPI.
    pub late: u32,
    /// When it came back.
    pub until: Time,
    /// The process at the other end.
    pub waiter: u32,
    /// The action by which that one posted its side.
    pub action: u32,
}

/// Something that took time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Activity {
    /// What.
    pub kind: ActivityKind,
    /// On whose behalf: the sender of a message, or the origin of a one-sided call.
    pub process: u32,
    /// The action of that process.
    pub action: u32,
    /// The name and the site of that action.
    pub label: Label,
    /// The collective that it is part of.
    pub collective: Option<CollectiveKind>,
    /// When it started, which is when its cause ended.
    pub start: Time,
    /// When it ended.
    pub end: Time,
    /// What set it off.
    pub cause: Cause,
}

/// The things that take time.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum ActivityKind {
    /// The wait for a job's start.
    #[default]
    Startup,
    /// A computation. It lasts longer than its flops need if it has to share cores.
    Compute(Flops),
    /// The arithmetic of a reduction for which the trace gives no flops.
    Reduction,
    /// A `sleep` line.
    Sleep,
    /// Processor time for a send or a receive.
    Overhead,
    /// The cost of a test, or of a poll for a message.
    Polling,
    /// The system has taken the core away.
    Noise,
    /// A request, an answer or a notice of a rendezvous, on its way between two processes.
    Handshake {
        /// The process that it leaves.
        source: u32,
        /// The process that it reaches.
        destination: u32,
    },
    /// A read or a write of the shared file system.
    FileAccess,
    /// Data's way through the network.
    Flow(FlowActivity),
}

/// A message's way through the network.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FlowActivity {
    /// A small number that no other flow under way has.
    pub number: u32,
    /// The process that it leaves.
    pub source: u32,
    /// The process that it reaches.
    pub destination: u32,
    /// The route that it takes.
    pub route: RouteKey,
    /// Its size, without the envelope.
    pub bytes: Bytes,
    /// How much sooner it would have left if every rank were always inside MPI.
    pub stalled: Duration,
    /// The latency at its start, when it takes no bandwidth.
    pub delay: Duration,
    /// How long it then waited for its turn at the adapter. Known only when it arrives.
    pub held: Duration,
    /// How long the rest would take with the links to itself. Any more is contention.
    pub transfer: Duration,
    /// When the send was posted.
    pub sent: Time,
    /// When the receive was posted, and by which action; none for eager data that is not yet
    /// claimed, and for one-sided calls.
    pub received: Option<(Time, u32)>,
}
