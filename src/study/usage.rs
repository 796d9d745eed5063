//! Where in the program the time goes: by site, by phase, and by the rank that others wait for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::{Culprit, Profile, Roster, Usage};
use crate::units::Duration;

/// How many causes of its waits a part of the program lists.
const LATE_LISTED: usize = 5;

/// A site as people are shown it: `solver.c:42` for `/src/app/solver.c:42`.
pub fn without_folders(site: &str) -> &str {
    site.rsplit_once('/').map_or(site, |(_, name)| name)
}

/// The time at one place in the program's source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SiteTime {
    /// `FILE:LINE` or, without debug information, `LIBRARY+0xOFFSET`.
    pub site: String,
    /// The function that holds it.
    pub function: Option<String>,
    /// The call of MPI that is made there, if one takes time.
    pub call: Option<String>,
    /// Its times.
    #[serde(flatten)]
    pub times: Times,
}

/// The time in one phase of the program.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseTime {
    /// Its name.
    pub phase: String,
    /// Its times.
    #[serde(flatten)]
    pub times: Times,
}

/// What the average rank spends in a part of the program.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Times {
    /// All of its time there.
    pub time: Duration,
    /// The part in computing and sleeping. At a recorded site, this is what leads up to the call.
    pub compute: Duration,
    /// The part that goes to waiting for other ranks.
    pub waiting: Duration,
    /// The time of the critical path there. Only `explain` finds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub critical_path: Option<Duration>,
    /// The ranks and the code that cause most of the waiting.
    pub late: Vec<LateRank>,
}

/// A rank that others wait for, and the code that makes it late.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LateRank {
    /// Which; `job/rank` among several jobs.
    pub rank: String,
    /// How long the average rank waits because of it.
    pub waiting: Duration,
    /// The action in which it loses the time, such as `compute`.
    pub action: String,
    /// The site of that.
    pub site: Option<String>,
    /// The function that holds the site.
    pub function: Option<String>,
    /// The site of the call before. A recorded computation lies between the two.
    pub after: Option<String>,
}

impl LateRank {
    /// Those who cause most of the waiting in `usage`, from the worst.
    pub(super) fn all(usage: &Usage, roster: &Roster<'_>) -> Vec<Self> {
        // A place can be reached from several calls. The one that goes with most waiting is named.
        let mut culprits: Vec<(&Culprit, &Duration)> = usage.culprits.iter().collect();
        culprits.sort_by(|(a, own), (b, other)| other.0.total_cmp(&own.0).then(a.cmp(b)));
        let mut merged = BTreeMap::new();
        for (culprit, time) in culprits {
            merged.entry((culprit.process, culprit.code)).or_insert((culprit, Duration::ZERO)).1 +=
                *time;
        }
        let mut merged: Vec<_> = merged.into_values().collect();
        merged.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
        let late = |(culprit, time): (&Culprit, Duration)| Self::new(culprit, time, roster);
        merged.into_iter().take(LATE_LISTED).map(late).collect()
    }

    fn new(
        &Culprit { process, code, after }: &Culprit,
        time: Duration,
        roster: &Roster<'_>,
    ) -> Self {
        let site = roster.site(process, code.site);
        Self {
            rank: roster.label(process),
            waiting: time / f64::from(roster.processes()),
            action: code.name.to_owned(),
            site: site.map(ToString::to_string),
            function: site.and_then(|site| site.function.clone()),
            after: roster.site(process, after).map(ToString::to_string),
        }
    }

    /// `compute between a.c:10 and a.c:42 (solve)`.
    pub fn code(&self) -> String {
        let place = match [&self.after, &self.site].map(|site| site.as_deref().map(without_folders))
        {
            [Some(after), Some(site)] if after != site => format!(" between {after} and {site}"),
            [_, Some(site)] => format!(" at {site}"),
            [_, None] => String::new(),
        };
        let function = self.function.as_ref().map(|function| format!(" ({function})"));
        format!("{}{place}{}", self.action, function.unwrap_or_default())
    }
}

impl Times {
    fn new(usage: &Usage, roster: &Roster<'_>) -> Self {
        let ranks = f64::from(roster.processes());
        Self {
            time: usage.time / ranks,
            compute: usage.work / ranks,
            waiting: usage.waiting / ranks,
            critical_path: usage.on_path,
            late: LateRank::all(usage, roster),
        }
    }
}

impl SiteTime {
    /// Every site of a profile, from the one with most time.
    pub(super) fn all(profile: &Profile, roster: &Roster<'_>) -> Vec<Self> {
        let named = profile.sites.iter().map(|(&(job, site), usage)| {
            let site = &roster.trace(job).sites()[site];
            ((site.to_string(), site.function.clone()), usage)
        });
        let site = |((site, function), usage): (_, Usage)| Self {
            site,
            function,
            call: usage.call.map(str::to_owned),
            times: Times::new(&usage, roster),
        };
        by_name(named).into_iter().map(site).collect()
    }
}

impl PhaseTime {
    /// Every phase of a profile, from the one with most time.
    pub(super) fn all(profile: &Profile, roster: &Roster<'_>) -> Vec<Self> {
        let named = profile
            .phases
            .iter()
            .map(|(&(job, phase), usage)| (roster.trace(job).phases()[phase].to_string(), usage));
        let phase = |(phase, usage): (_, Usage)| Self { phase, times: Times::new(&usage, roster) };
        by_name(named).into_iter().map(phase).collect()
    }
}

/// Adds up the parts that have one name, as in two jobs of one program. The longest comes first.
fn by_name<'u, K: Ord>(parts: impl Iterator<Item = (K, &'u Usage)>) -> Vec<(K, Usage)> {
    let mut sums = BTreeMap::<K, Usage>::new();
    parts.for_each(|(name, usage)| sums.entry(name).or_default().absorb(usage));
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by(|(_, a), (_, b)| b.time.0.total_cmp(&a.time.0));
    sums
}
