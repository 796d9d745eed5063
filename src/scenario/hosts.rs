//! The host of each rank of each job.

use super::{ScenarioError, ScenarioProblem};
use crate::platform::{HostId, Hostfile, Placement, Platform};
use crate::trace::{JobHosts, Trace, Workload};

/// The host of each process, among the first `places` of the placement.
pub(super) fn place(
    placement: &Placement,
    workload: &Workload,
    platform: &Platform,
    places: usize,
) -> Result<Vec<HostId>, ScenarioError> {
    let placed = placement.assign(platform, places)?;
    let (mut hosts, mut next) = (Vec::with_capacity(workload.processes()), placed.iter());
    let distinct = placement.hostfile.as_ref().map_or(usize::MAX, Hostfile::entries);
    for job in &workload.jobs {
        let ranks = job.trace.ranks() as usize;
        match &job.hosts {
            JobHosts::Next => hosts.extend(next.by_ref().take(ranks)),
            JobHosts::Places(places) => {
                match places.iter().find(|place| **place as usize >= distinct) {
                    Some(&place) => {
                        return Err(ScenarioProblem::NoSuchPlace {
                            job: job.name.clone(),
                            place,
                            places: distinct,
                        }
                        .into());
                    }
                    None => hosts.extend(
                        places.iter().cycle().take(ranks).map(|place| placed[*place as usize]),
                    ),
                }
            }
            JobHosts::Named(names) => {
                let named = names
                    .iter()
                    .map(|name| platform.find_host(name))
                    .collect::<Result<Vec<_>, _>>()?;
                hosts.extend(named.iter().cycle().take(ranks));
            }
        }
    }
    Ok(hosts)
}

/// How many places of the placement the jobs use.
pub(super) fn places_needed(workload: &Workload) -> usize {
    let (mut next, mut highest) = (0, 0);
    for job in &workload.jobs {
        match &job.hosts {
            JobHosts::Next => next += job.trace.ranks() as usize,
            JobHosts::Places(places) => {
                highest =
                    places.iter().fold(highest, |highest, place| highest.max(*place as usize + 1))
            }
            JobHosts::Named(_) => {}
        }
    }
    next.max(highest)
}

/// The threads of the rank that has the most. Like a launcher, placement gives every rank that many
/// cores.
pub(super) fn most_threads(workload: &Workload) -> u32 {
    let of_trace = |trace: &Trace| (0..trace.ranks()).map(|rank| trace.threads(rank)).max();
    workload.traces().filter_map(of_trace).max().unwrap_or(1)
}
