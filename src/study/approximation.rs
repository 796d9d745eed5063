//! What a result has had to assume.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Stop;
use crate::replay::Outcome;
use crate::trace::{ActionId, Caveat, CaveatKind, Workload};
use crate::words::percent;

/// One way in which the replay may differ from the recorded program.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approximation {
    /// A stable name.
    pub kind: String,
    /// What was assumed.
    pub message: String,
    /// How many actions it concerns.
    pub count: u64,
    /// The first of them, as `file:line`.
    pub at: Option<String>,
}

impl Approximation {
    /// Those of the workload's traces, and those that a replay has shown. Finding their lines takes
    /// a pass over the files, so call it once a study.
    pub fn all(workload: &Workload, outcome: Option<&Outcome>) -> Vec<Self> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut all = Vec::new();
        for (job, processes) in workload
            .jobs_with_processes()
            .filter(|(job, _)| seen.insert(std::sync::Arc::as_ptr(&job.trace)))
        {
            let lost = outcome.iter().flat_map(|outcome| &outcome.never_received);
            let lost = lost.filter(|send| processes.contains(&(send.process as usize)));
            let never_received = lost.clone().next().map(|send| Caveat {
                kind: CaveatKind::NeverReceived,
                count: lost.count() as u64,
                first: ActionId { rank: send.process - processes.start as u32, index: send.action },
            });
            let caveats: Vec<Caveat> =
                job.trace.caveats().iter().copied().chain(never_received).collect();
            let places = job.trace.source().places(caveats.iter().map(|caveat| caveat.first));
            all.extend(caveats.iter().map(|caveat| {
                let (kind, message) = caveat.kind.describe();
                let at = places.get(&caveat.first).cloned();
                Self { kind: kind.to_owned(), message: message.to_owned(), count: caveat.count, at }
            }));
            all.extend(job.trace.approximations().iter().map(|carried| Self {
                kind: crate::words::printable(&carried.kind),
                message: crate::words::printable(&carried.message),
                count: carried.count,
                at: None,
            }));
        }
        if let Some((outcome, stop)) = outcome.and_then(|it| Some((it, Stop::of(workload, it)?))) {
            let (time, share) = (outcome.makespan, percent(stop.share));
            let message = format!(
                "the replay was stopped at {time}, after {share} of the actions; the run is longer"
            );
            all.push(Self {
                kind: "stopped".to_owned(),
                message,
                count: workload.actions().saturating_sub(stop.actions),
                at: None,
            });
        }
        all.extend(outcome.filter(|outcome| outcome.shared_in_steps).map(|_| Self::steps()));
        all
    }

    /// That of a replay whose links were [shared in steps](Outcome::shared_in_steps).
    pub fn steps() -> Self {
        Self {
            kind: "sharing-in-steps".to_owned(),
            message: "dense traffic was shared in steps, which tends to move the makespan by less \
                      than 0.5 %; --set sharing=exact is exact, and much slower"
                .to_owned(),
            count: 1,
            at: None,
        }
    }
}

impl std::fmt::Display for Approximation {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.message)?;
        match (self.count, &self.at) {
            (1, Some(at)) => write!(out, " ({at})"),
            (count, Some(at)) => write!(out, " ({count} times, first at {at})"),
            (_, None) => Ok(()),
        }
    }
}
