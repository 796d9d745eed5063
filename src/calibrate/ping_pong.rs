//! Tries the platform as it is written: its routes, and the benchmark itself.

use std::path::Path;

use super::Point;
use super::benchmarks::Measurement;
use super::error::{CalibrationError, CalibrationProblem};
use super::file::PlatformFile;
use crate::platform::{Description, HostId, Route, RouteKey};
use crate::replay::Watchers;
use crate::scenario::{ScenarioError, Settings};
use crate::study;
use crate::trace::{
    Call, CallSink, Mode, Peer, ReadOptions, Request, TraceBuilder, Transfer, Workload,
};
use crate::units::{Bandwidth, Bytes, Duration};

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
        let workload = round_trip(size).map_err(CalibrationProblem::Replay)?;
        let scenario = settings.scenario(&workload)?;
        let outcome = study::simulate(&workload, &scenario, Watchers::default());
        let outcome = outcome.map_err(|failure| CalibrationProblem::Replay(failure.into()))?;
        Ok(Point { size, measured: time, replayed: outcome.processes[0].finish.elapsed() / 2.0 })
    };
    measurements.iter().map(point).collect()
}

fn round_trip(bytes: Bytes) -> Result<Workload, Box<dyn std::error::Error + Send + Sync>> {
    let builder = TraceBuilder::new(2, &ReadOptions::default());
    for (rank, modes) in [(0, [Mode::Send, Mode::Receive]), (1, [Mode::Receive, Mode::Send])] {
        let mut calls = builder.rank(rank);
        for mode in modes {
            let transfer = Transfer { mode, peer: Peer(1 - rank), tag: 0, communicator: 0, bytes };
            calls.push(&Call::Message(transfer, Request::Blocking))?;
        }
        calls.finish()?;
    }
    Ok(Workload::single("ping-pong", builder.build()?))
}
