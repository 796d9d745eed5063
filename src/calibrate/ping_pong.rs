//! Tries the platform as it is written: its routes, and the benchmark itself.

use std::fs;
use std::path::Path;

use super::Point;
use super::benchmarks::Measurement;
use super::error::{CalibrationError, CalibrationProblem};
use super::file::PlatformFile;
use crate::platform::{Description, HostId, Route, RouteKey};
use crate::replay::Watchers;
use crate::scenario::{ScenarioError, Settings};
use crate::study;
use crate::trace::{ReadOptions, Workload};
use crate::units::{Bandwidth, Duration};

/// The figures of a route.
#[derive(Debug, Clone, Copy)]
pub(super) struct Way {
    pub latency: Duration,
    pub bandwidth: Bandwidth,
}

pub(super) fn settings(file: &PlatformFile) -> Result<Settings, ScenarioError> {
    Ok(Settings::new(Description::parse(Path::new("the fitted platform"), file.to_string())?))
}

/// The way between the first two nodes, and the way within the first.
pub(super) fn routes(settings: &Settings) -> Result<(Way, Way), ScenarioError> {
    let mut settings = settings.clone();
    settings.placement.ranks_per_node = Some(1);
    let platform = settings.machine(2)?.platform;
    let (mut router, mut route) = (platform.router(), Route::default());
    let mut way = |to: usize| {
        let to = HostId(to.min(platform.host_count() - 1) as u32);
        router.resolve(RouteKey::between(HostId(0), to), &mut route)?;
        let bandwidth = platform.bandwidth(&route).unwrap_or_default();
        Ok::<_, ScenarioError>(Way { latency: platform.latency(&route), bandwidth })
    };
    Ok((way(1)?, way(0)?))
}

/// Replays each measurement between two ranks, placed `ranks_per_node` to a node.
pub(super) fn replay(
    file: &PlatformFile,
    ranks_per_node: usize,
    measurements: &[Measurement],
) -> Result<Vec<Point>, CalibrationError> {
    let mut settings = settings(file)?;
    settings.placement.ranks_per_node = Some(ranks_per_node);
    let point = |&Measurement { size, time }: &Measurement| {
        let workload = round_trip(size.0).map_err(CalibrationProblem::Replay)?;
        let scenario = settings.scenario(&workload)?;
        let outcome = study::simulate(&workload, &scenario, Watchers::default());
        let outcome = outcome.map_err(|failure| CalibrationProblem::Replay(failure.into()))?;
        Ok(Point { size, measured: time, replayed: outcome.processes[0].finish.elapsed() / 2.0 })
    };
    measurements.iter().map(point).collect()
}

fn round_trip(bytes: u64) -> Result<Workload, Box<dyn std::error::Error + Send + Sync>> {
    let folder = tempfile::tempdir()?;
    let trace = [folder.path().join("ping-pong.txt")];
    let round_trip = format!(
        "mpireplay-trace 1\n0 send 1 0 {bytes}\n0 recv 1 0 {bytes}\n\
         1 recv 0 0 {bytes}\n1 send 0 0 {bytes}\n"
    );
    fs::write(&trace[0], round_trip)?;
    Ok(Workload::read(&trace, &ReadOptions::default())?)
}
