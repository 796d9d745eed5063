//! A failed replay, told in terms of the user's ranks and lines.

use std::fmt::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Approximation;
use crate::collective::CollectiveError;
use crate::diagnostic::SourceLine;
use crate::platform::PlatformError;
use crate::replay::{ProcessAction, ReplayError, Stuck};
use crate::trace::{self, ActionId, Fault, TraceError, TraceProblem, Workload};
use crate::units::Time;
use crate::words::{counted, grouped};

/// A deadlock of many ranks shows this many, those at its root first.
const SHOWN_RANKS: usize = 10;
const SHOWN_CAUSES: usize = 3;
const LARGE_SEND: &str = "a send above the eager limit waits for its receive; if your library buffers \
    more, raise mpi.eager_limit or mpi.node_eager_limit with --set";

/// Why a replay has no result.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Some ranks can never go on.
    #[error(transparent)]
    Deadlock(Deadlock),
    /// A message is larger than its receive.
    #[error(transparent)]
    Trace(TraceError),
    /// An algorithm cannot run a call of the trace.
    #[error(transparent)]
    Collective(CollectiveError),
    /// A message has no usable route.
    #[error(transparent)]
    Platform(PlatformError),
    /// The caller asked for it to end.
    #[error("the replay was cancelled")]
    Cancelled,
}

/// Who waits for whom, at which line.
#[derive(Debug)]
pub struct Deadlock {
    /// When the last thing happened.
    pub time: Time,
    /// Every rank that can never go on, in order.
    pub stuck: Box<[StuckRank]>,
    processes: u32,
    /// Whether a rank waits in a send that a larger eager limit would let go.
    has_large_send: bool,
    waits: Box<[String]>,
    /// Faults of the trace that lead to it.
    pub causes: Vec<TraceError>,
    /// What the replay had to assume, any of which may be to blame.
    pub assumptions: Vec<Approximation>,
}

/// A rank of a [`Deadlock`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StuckRank {
    /// Its job's place in the workload.
    pub job: usize,
    /// Its rank in the job.
    pub rank: u32,
    /// The index of the action in which it waits.
    pub action: u32,
    /// The rank that it waits for; null if any would do.
    pub peer: Option<u32>,
    /// The action's line, as `file:line`, if this is one of the ranks that the message shows.
    pub at: Option<String>,
}

impl std::error::Error for Deadlock {}

impl fmt::Display for Deadlock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "deadlock at {}: {} of {} can never go on",
            self.time,
            grouped(self.stuck.len() as u64),
            counted(self.processes.into(), "rank")
        )?;
        self.waits.iter().try_for_each(|wait| write!(out, "\n  {wait}"))?;
        if self.stuck.len() > self.waits.len() {
            write!(out, "\n  and {} more", self.stuck.len() - self.waits.len())?;
        }
        self.causes.iter().try_for_each(|cause| write!(out, "\ncause: {cause}"))?;
        if self.has_large_send {
            write!(out, "\nnote: {LARGE_SEND}")?;
        }
        self.assumptions.iter().try_for_each(|assumption| write!(out, "\nnote: {assumption}"))
    }
}

impl Failure {
    /// Looks up the lines behind `error`.
    pub fn new(error: ReplayError, workload: &Workload) -> Self {
        let place = |at: ProcessAction| {
            let (job, rank) = workload.job_of(at.process);
            (workload.jobs[job].trace.source(), ActionId { rank, index: at.action })
        };
        match error {
            ReplayError::Deadlock { time, stuck } => {
                Self::Deadlock(Deadlock::new(time, &stuck, workload))
            }
            ReplayError::Truncated { send, receive, sent, room } => {
                let ((source, send), (_, receive)) = (place(send), place(receive));
                let problem = TraceProblem::Truncated {
                    sender: send.rank,
                    receiver: receive.rank,
                    sent,
                    room,
                };
                Self::Trace(source.show(Fault::new(problem, [send, receive])))
            }
            ReplayError::Collective { at, error } => {
                let (source, action) = place(at);
                Self::Collective(error.at(source.locate([action]).remove(&action)))
            }
            ReplayError::Unreadable(error) => Self::Trace(error),
            ReplayError::Cancelled => Self::Cancelled,
            ReplayError::Platform(error) => Self::Platform(error),
        }
    }
}

impl Deadlock {
    fn new(time: Time, stuck: &[Stuck], workload: &Workload) -> Self {
        let by_process: FxHashMap<u32, &Stuck> =
            stuck.iter().map(|one| (one.at.process, one)).collect();
        let shown = roots_first(stuck, &by_process);
        // Jobs never wait for one another, so the first that is stuck tells a whole story.
        let (job, first_rank) = workload.job_of(shown[0].at.process);
        let (trace, first) = (&workload.jobs[job].trace, shown[0].at.process - first_rank);
        let shown: Vec<&Stuck> =
            shown.into_iter().filter(|one| workload.job_of(one.at.process).0 == job).collect();
        let action = |one: &Stuck, index| ActionId { rank: one.at.process - first, index };
        let lines = trace.source().locate(
            shown.iter().flat_map(|one| [action(one, one.at.action), action(one, one.request)]),
        );
        let quote = |line: &SourceLine| {
            let text = line.text.split_once(' ').map_or("", |(_, text)| text.trim());
            format!("`{text}` ({line})")
        };

        let describe = |one: &&Stuck| -> Result<String, fmt::Error> {
            let at = action(one, one.at.action);
            let mut text = format!("rank {}", at.rank);
            if workload.jobs.len() > 1 {
                write!(text, " of job {}", workload.jobs[job].name)?;
            }
            let mut cursor = trace.cursor(at.rank);
            match (lines.get(&at), cursor.nth(at.index as usize)) {
                (Some(line), _) => write!(text, " waits in {}", quote(line))?,
                (None, Some(action)) => {
                    write!(text, " waits in its action {} ({})", at.index + 1, action.name())?
                }
                (None, None) => text.push_str(" waits after its last line"),
            }
            if let Some(site) = cursor.site() {
                let location = trace.sites()[site].to_string();
                write!(text, ", called at {},", crate::diagnostic::excerpt(&location))?;
            }
            match one.peer {
                Some(peer) if by_process.contains_key(&peer) => {
                    write!(text, " for rank {}", peer - first)?
                }
                Some(peer) => write!(text, " for rank {}, which has ended", peer - first)?,
                None => text.push_str(" for any rank"),
            }
            if let Some(line) =
                lines.get(&action(one, one.request)).filter(|_| one.request != at.index)
            {
                write!(text, ", to complete {}", quote(line))?;
            }
            Ok(text)
        };
        let waits = shown.iter().flat_map(describe).collect();
        let rank = |one: &Stuck| {
            let (own_job, rank) = workload.job_of(one.at.process);
            let line =
                lines.get(&ActionId { rank, index: one.at.action }).filter(|_| own_job == job);
            StuckRank {
                job: own_job,
                rank,
                action: one.at.action,
                peer: one.peer.map(|peer| workload.job_of(peer).1),
                at: line.map(ToString::to_string),
            }
        };
        let mut faults = trace::message_faults(trace);
        faults.truncate(SHOWN_CAUSES);
        Self {
            time,
            stuck: stuck.iter().map(rank).collect(),
            processes: workload.processes() as u32,
            has_large_send: stuck.iter().any(|one| one.sends_too_much),
            waits,
            causes: trace.source().show_all(faults),
            assumptions: Approximation::all(workload, None),
        }
    }
}

/// Follows the waits from the first stuck rank to a cycle or a dead end, which is what to look at.
fn roots_first<'s>(stuck: &'s [Stuck], by_process: &FxHashMap<u32, &'s Stuck>) -> Vec<&'s Stuck> {
    let awaited = |one: &&'s Stuck| by_process.get(&one.peer?).copied();
    let mut seen = FxHashSet::default();
    let chain: Vec<&Stuck> = std::iter::successors(stuck.first(), awaited)
        .take_while(|one| seen.insert(one.at.process))
        .collect();
    let root = chain.last().and_then(|last| awaited(last).or(Some(last)));
    let mut seen = FxHashSet::default();
    let cycle = std::iter::successors(root, awaited).take(chain.len());
    cycle
        .chain(chain.iter().rev().copied())
        .chain(stuck)
        .filter(|one| seen.insert(one.at.process))
        .take(SHOWN_RANKS)
        .collect()
}
