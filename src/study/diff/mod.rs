//! What changed between two stored results.

mod parts;

use std::collections::BTreeSet;
use std::hash::Hash;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use parts::PartChange;

pub use super::Condition;
use super::sweep::{Labels, Point, SweepResult};
use super::{
    Approximation, RankResult, RunResult, SCHEMA, Setup, Stored, StudyError, StudyProblem,
    TimeSplit,
};
use crate::units::{Duration, Time};

/// The result of `diff`. Times are in seconds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// The version of this format.
    pub schema: u32,
    /// The file of the earlier result.
    pub old: String,
    /// The file of the later one.
    pub new: String,
    /// The conditions that differ, such as the platform.
    pub conditions: Vec<Condition>,
    /// The makespan. For sweeps, its sum over the points that both have finished.
    pub makespan: Change,
    /// The time of the average rank, by kind. For sweeps, summed in the same way.
    pub kinds: Vec<NamedChange>,
    /// For runs, the time of the average rank in each collective.
    pub collectives: Vec<NamedChange>,
    /// For runs, each place in the source, from the one whose time grew most, waiting aside.
    #[serde(default)]
    pub sites: Vec<PartChange>,
    /// For runs, each phase of the program, in the same order.
    #[serde(default)]
    pub phases: Vec<PartChange>,
    /// For runs, when each rank finishes.
    pub ranks: Vec<RankChange>,
    /// For sweeps, the makespan of each point.
    pub points: Vec<PointChange>,
    /// Those of either result.
    pub approximations: Vec<Approximation>,
    /// What made each run or point of the two results, whose own files hold it.
    #[serde(skip)]
    pub setups: Vec<Setup>,
}

/// One time, before and after.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// Null if the old result lacks it.
    pub old: Option<Duration>,
    /// Null if the new result lacks it.
    pub new: Option<Duration>,
    /// `new` less `old`.
    pub change: Option<Duration>,
    /// `change` over `old`: 0.1 is 10 % slower. Null if time appears where there was none.
    pub relative: Option<f64>,
}

/// The change in one kind of time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedChange {
    /// The kind of time, or the collective.
    pub name: String,
    /// How it changed.
    #[serde(flatten)]
    pub time: Change,
}

/// The change in one rank.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RankChange {
    /// Its job's place in the run.
    pub job: usize,
    /// Its rank in the job.
    pub rank: u32,
    /// When it finishes.
    #[serde(flatten)]
    pub finish: Change,
    /// Its time by kind, new less old.
    pub kinds: Option<TimeSplit>,
}

/// The change in one point.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PointChange {
    /// Its value on each axis.
    pub settings: Labels,
    /// Its makespan.
    #[serde(flatten)]
    pub makespan: Change,
    /// Before: `ok`, `over-limit`, `deadlock`, `error` or `absent`.
    pub old_status: String,
    /// After.
    pub new_status: String,
}

impl Change {
    fn new(old: Option<Duration>, new: Option<Duration>) -> Self {
        let change = old.zip(new).map(|(old, new)| new - old);
        let relative = old.zip(change).map(|(old, by)| if by.0 == 0.0 { 0.0 } else { by / old });
        Self { old, new, change, relative: relative.filter(|share| share.is_finite()) }
    }

    fn between(old: Duration, new: Duration) -> Self {
        Self::new(Some(old), Some(new))
    }

    /// Whether the two are equal to the last bit.
    pub fn is_none(&self) -> bool {
        self.old == self.new
    }
}

impl Diff {
    /// Compares two runs, or two sweeps.
    pub fn new(old: &Stored, new: &Stored) -> Result<Self, StudyError> {
        let found = match old.is_sweep() {
            true => Self::of_sweeps(&old.sweep()?, &new.sweep()?)
                .ok_or_else(|| StudyProblem::NothingInCommon(old.path.clone(), new.path.clone()))?,
            false => Self::of_runs(&old.run()?, &new.run()?),
        };
        let [old, new] = [old, new].map(|stored| stored.path.display().to_string());
        Ok(Self { schema: SCHEMA, old, new, ..found })
    }

    fn of_runs(old: &RunResult, new: &RunResult) -> Self {
        let [old_times, new_times] = [old, new].map(|run| &run.totals.mean_collective_time);
        let collective = |name: &String| {
            let [old, new] = [old_times, new_times].map(|times| times.get(name).copied());
            let time = Change::between(old.unwrap_or_default(), new.unwrap_or_default());
            NamedChange { name: name.clone(), time }
        };
        let names: BTreeSet<&String> = old_times.keys().chain(new_times.keys()).collect();
        let rank = |((job, rank), [old, new]): (_, [Option<&RankResult>; 2])| {
            let finish = |rank: Option<&RankResult>| rank.map(|rank| rank.finish.elapsed());
            let kinds = old.zip(new).map(|(old, new)| combine(new.time, old.time, |a, b| a - b));
            RankChange { job, rank, finish: Change::new(finish(old), finish(new)), kinds }
        };
        let ranks = pair(&old.ranks, &new.ranks, |rank| (rank.job, rank.rank));
        Self {
            conditions: run_conditions(old, new),
            setups: vec![old.setup.clone(), new.setup.clone()],
            makespan: Change::between(old.makespan.elapsed(), new.makespan.elapsed()),
            kinds: kinds(old.totals.mean_time, new.totals.mean_time),
            collectives: names.into_iter().map(collective).collect(),
            sites: PartChange::of_sites(&old.sites, &new.sites),
            phases: PartChange::of_phases(&old.phases, &new.phases),
            ranks: ranks.into_iter().map(rank).collect(),
            approximations: union(&old.approximations, &new.approximations),
            ..Self::default()
        }
    }

    /// None if they share no point.
    fn of_sweeps(old: &SweepResult, new: &SweepResult) -> Option<Self> {
        let pairs = pair(&old.points, &new.points, |point| point.settings.sorted());
        pairs.values().find(|pair| pair.iter().all(Option::is_some))?;
        let figures = |point: Option<&Point>| Some((point?.makespan?, point?.mean_time?));
        let mut sums = [(Duration::ZERO, TimeSplit::default()); 2];
        for (old, new) in pairs.values().filter_map(|[old, new]| figures(*old).zip(figures(*new))) {
            for (sum, (makespan, time)) in sums.iter_mut().zip([old, new]) {
                *sum = (sum.0 + makespan.elapsed(), combine(sum.1, time, |a, b| a + b));
            }
        }
        let point = |&[old, new]: &[Option<&Point>; 2]| {
            let makespan = |point: Option<&Point>| point?.makespan.map(Time::elapsed);
            let status = |point: Option<&Point>| point.map_or("absent", Point::status).to_owned();
            Some(PointChange {
                settings: new.or(old)?.settings.clone(),
                makespan: Change::new(makespan(old), makespan(new)),
                old_status: status(old),
                new_status: status(new),
            })
        };
        let mut conditions = Condition::between(&old.fixed, &new.fixed);
        // The model and the size of a trace can change with no change of a setting.
        for (old, new) in pairs.values().filter_map(|[old, new]| old.zip(*new)) {
            for change in new.setup.changes_since(&old.setup) {
                let is_told = conditions.iter().any(|known| known.name == change.name);
                if !is_told && change.name != "machine" {
                    conditions.push(change);
                }
            }
        }
        // With the same settings, only the content of a file or the version can have changed.
        if conditions.is_empty() && old.axes == new.axes && old.fingerprint != new.fingerprint {
            let [old, new] =
                [old, new].map(|sweep| Some(sweep.fingerprint.chars().take(8).collect()));
            conditions.push(Condition { name: "input files or version".to_owned(), old, new });
        }
        Some(Self {
            conditions,
            setups: old.points.iter().chain(&new.points).map(|it| it.setup.clone()).collect(),
            makespan: Change::between(sums[0].0, sums[1].0),
            kinds: kinds(sums[0].1, sums[1].1),
            points: pairs.values().filter_map(point).collect(),
            approximations: union(&old.approximations, &new.approximations),
            ..Self::default()
        })
    }
}

/// Matches items by key: those of `new` in their order, then those that only `old` has.
fn pair<'r, T, K: Hash + Eq>(
    old: &'r [T],
    new: &'r [T],
    key: impl Fn(&'r T) -> K,
) -> IndexMap<K, [Option<&'r T>; 2]> {
    let mut pairs: IndexMap<_, _> =
        new.iter().map(|item| (key(item), [None, Some(item)])).collect();
    old.iter().for_each(|item| pairs.entry(key(item)).or_default()[0] = Some(item));
    pairs
}

fn combine(a: TimeSplit, b: TimeSplit, with: fn(Duration, Duration) -> Duration) -> TimeSplit {
    TimeSplit {
        compute: with(a.compute, b.compute),
        sleep: with(a.sleep, b.sleep),
        point_to_point: with(a.point_to_point, b.point_to_point),
        collectives: with(a.collectives, b.collectives),
        files: with(a.files, b.files),
    }
}

fn kinds(old: TimeSplit, new: TimeSplit) -> Vec<NamedChange> {
    let kind = |((name, old), (_, new)): ((&str, _), _)| NamedChange {
        name: name.to_owned(),
        time: Change::between(old, new),
    };
    old.parts().into_iter().zip(new.parts()).map(kind).collect()
}

fn run_conditions(old: &RunResult, new: &RunResult) -> Vec<Condition> {
    let counts = |RunResult { totals, .. }: &RunResult| {
        let counts =
            [("actions", totals.actions), ("messages", totals.messages), ("bytes", totals.bytes.0)];
        Labels(counts.map(|(name, count)| (name.to_owned(), count.to_string())).into())
    };
    let mut conditions = new.setup.changes_since(&old.setup);
    conditions.extend(Condition::between(&counts(old), &counts(new)));
    conditions
}

fn union(old: &[Approximation], new: &[Approximation]) -> Vec<Approximation> {
    new.iter().chain(old.iter().filter(|one| !new.contains(one))).cloned().collect()
}
