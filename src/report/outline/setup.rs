//! What made a result, which every report says at its top.

use super::Facts;
use crate::study::{Labels, Setup};
use crate::words::counted;

/// The facts on which all `setups` agree. Where they differ, a report has a table to say how.
pub fn facts<'s>(setups: impl IntoIterator<Item = &'s Setup>) -> Facts {
    let setups: Vec<&Setup> = setups.into_iter().collect();
    let shared = |fact: fn(&Setup) -> Option<String>| {
        let (first, others) = setups.split_first()?;
        let value = fact(first).filter(|value| !value.is_empty())?;
        others.iter().all(|other| fact(other).as_ref() == Some(&value)).then_some(value)
    };
    let facts = [
        ("Trace", shared(trace).or_else(|| shared(|setup| Some(setup.trace.clone())))),
        ("Platform", shared(platform).or_else(|| shared(|setup| Some(setup.platform.clone())))),
        ("Placement", shared(Setup::placement)),
        ("MPI", shared(|setup| Some(setup.mpi.clone()))),
        ("Settings", shared_settings(&setups)),
    ];
    facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// `cg.txt: 16 ranks`, or `jobs.toml: 2 jobs, 64 ranks`.
fn trace(setup: &Setup) -> Option<String> {
    let (name, ranks) = (&setup.trace, counted(setup.ranks? as u64, "rank"));
    Some(match setup.jobs {
        Some(jobs @ 2..) => format!("{name}: {}, {ranks}", counted(jobs as u64, "job")),
        _ => format!("{name}: {ranks}"),
    })
}

fn platform(setup: &Setup) -> Option<String> {
    Some(format!("{}: {}", setup.platform, setup.machine.as_ref()?))
}

fn shared_settings(setups: &[&Setup]) -> Option<String> {
    let Labels(mut shared) = setups.first()?.settings.clone()?;
    for setup in setups {
        let settings = setup.settings.as_ref()?;
        shared.retain(|(key, value)| settings.get(key) == Some(value));
    }
    (!shared.is_empty()).then(|| Labels(shared).to_string())
}
