//! What changed at each site and in each phase.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Change, pair};
use crate::study::{PhaseTime, SiteTime, Times, without_folders};
use crate::units::Duration;

/// The change in the time of the average rank at one site, or in one phase.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartChange {
    /// The site or the phase, as the new result has it if it does.
    pub name: String,
    /// The function that holds the site.
    pub function: Option<String>,
    /// All of the time there.
    #[serde(flatten)]
    pub time: Change,
    /// The computing there, new less old.
    pub compute: Duration,
    /// The waiting there, new less old.
    pub waiting: Duration,
}

impl PartChange {
    /// By how much its time grew, apart from waiting, which other code causes.
    pub fn growth(&self) -> Duration {
        self.time.new.unwrap_or_default() - self.time.old.unwrap_or_default() - self.waiting
    }

    fn new(name: &str, function: Option<&String>, [old, new]: [Option<&Times>; 2]) -> Self {
        let gain = |figure: fn(&Times) -> Duration| {
            new.map(figure).unwrap_or_default() - old.map(figure).unwrap_or_default()
        };
        Self {
            name: name.to_owned(),
            function: function.cloned(),
            time: Change::new(old.map(|times| times.time), new.map(|times| times.time)),
            compute: gain(|times| times.compute),
            waiting: gain(|times| times.waiting),
        }
    }

    /// Nothing, unless both runs have phases.
    pub(super) fn of_phases(old: &[PhaseTime], new: &[PhaseTime]) -> Vec<Self> {
        if old.is_empty() || new.is_empty() {
            return Vec::new();
        }
        let change = |(name, phases): (&String, [Option<&PhaseTime>; 2])| {
            Self::new(name, None, phases.map(|phase| Some(&phase?.times)))
        };
        by_growth(pair(old, new, |phase| &phase.phase).into_iter().map(change))
    }

    /// Nothing, unless both runs have sites.
    pub(super) fn of_sites(old: &[SiteTime], new: &[SiteTime]) -> Vec<Self> {
        if old.is_empty() || new.is_empty() {
            return Vec::new();
        }
        // Two checkouts have different folders, so a file goes by its name.
        let mut functions = BTreeMap::<_, [Vec<&SiteTime>; 2]>::new();
        for (side, sites) in [old, new].into_iter().enumerate() {
            for site in sites {
                let name = without_folders(&site.site);
                let file = name.rsplit_once([':', '+']).map_or(name, |(file, _)| file);
                functions.entry((file, &site.function)).or_default()[side].push(site);
            }
        }
        let change = |sites: [Option<&SiteTime>; 2]| {
            let named = sites[1].or(sites[0])?;
            Some(Self::new(&named.site, named.function.as_ref(), sites.map(|it| Some(&it?.times))))
        };
        by_growth(functions.into_values().flat_map(counterparts).filter_map(change))
    }
}

/// Pairs the old and the new sites of one function. An edit moves the lines below it, so a function
/// that still makes the same calls has them paired in order, and any other by line.
fn counterparts(mut sides: [Vec<&SiteTime>; 2]) -> Vec<[Option<&SiteTime>; 2]> {
    for sites in &mut sides {
        // Of two numbers, the shorter is the smaller.
        sites.sort_by_key(|site| (site.site.len(), &site.site));
    }
    let [old, mut new] = sides;
    // A call that takes no time in one of the runs has no name there.
    let agree = |(old, new): (&&SiteTime, &&SiteTime)| {
        old.call.as_ref().zip(new.call.as_ref()).is_none_or(|(old, new)| old == new)
    };
    if old.len() == new.len() && old.iter().zip(&new).all(agree) {
        return old.into_iter().zip(new).map(|(old, new)| [Some(old), Some(new)]).collect();
    }
    let mut pairs = Vec::new();
    for old in old {
        let is_same = |new: &&SiteTime| without_folders(&new.site) == without_folders(&old.site);
        pairs.push([Some(old), new.iter().position(is_same).map(|place| new.remove(place))]);
    }
    pairs.extend(new.into_iter().map(|new| [None, Some(new)]));
    pairs
}

fn by_growth(changes: impl Iterator<Item = PartChange>) -> Vec<PartChange> {
    let mut changes: Vec<PartChange> = changes.collect();
    changes.sort_by(|a, b| b.growth().0.total_cmp(&a.growth().0));
    changes
}
