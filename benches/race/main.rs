//! The race against SimGrid: `cargo bench --bench race`, with any options after `--`.
//!
//! `smpirun` and `mpireplay smpirun` get the same arguments and the same files, one for each rank.
//! Each is measured as a whole process. Time is CPU time, so threads earn nothing.

mod contestant;
#[path = "../support/mod.rs"]
mod support;
mod workloads;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use contestant::{Contestant, makespan, sweep};
use support::{Run, is_chosen};
use workloads::Workload;

/// Makespans further apart than this, relatively, fail the race. The multi-core halo is chaotic:
/// SimGrid's own two solvers differ on it by 4e-3.
const TOLERANCE: f64 = 5e-3;

/// A sweep of one point is timed beside one with this many more.
const FURTHER_POINTS: u32 = 10;

/// Time mpireplay beside SimGrid on the same work, and compare their makespans
#[derive(Debug, Parser)]
#[command(bin_name = "cargo bench --bench race --")]
struct Options {
    /// Race only the workloads whose name or table contains one of these
    filters: Vec<String>,

    /// The seeds of the generated workloads
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "1")]
    seeds: Vec<u64>,

    /// Factors on the number of steps of the generated workloads
    #[arg(long, value_name = "X,...", value_delimiter = ',', default_value = "1")]
    lengths: Vec<f64>,

    /// How often each program replays each workload; the median counts
    #[arg(long, value_name = "N", default_value = "3")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,

    /// SimGrid's launcher
    #[arg(long, value_name = "PATH", default_value = "smpirun")]
    smpirun: PathBuf,

    /// Cargo passes this to every benchmark
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

/// How one workload went.
struct Heat {
    /// SimGrid's CPU time over mpireplay's.
    speedup: f64,
    /// The same for each point of a sweep after the first. SimGrid has to start anew for each.
    sweep_speedup: f64,
    /// Between the makespans, relative to SimGrid's.
    difference: f64,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let contestants = [Contestant::simgrid(&options.smpirun)?, Contestant::mpireplay()?];
    let [simgrid, mpireplay] = contestants.each_ref().map(|contestant| &contestant.version);
    println!(
        "{simgrid} against {mpireplay}: CPU time and peak memory, median of {}.",
        options.runs
    );

    let mut heats = Vec::new();
    for (title, mut workloads) in [
        ("Applications", workloads::recorded()?),
        ("Generated", workloads::generated(&options.seeds, &options.lengths)),
    ] {
        workloads
            .retain(|workload| is_chosen(&format!("{title}: {}", workload.name), &options.filters));
        if !workloads.is_empty() {
            heats.extend(race_all(title, &workloads, &contestants, options.runs)?);
        }
    }
    ensure!(!heats.is_empty(), "no workload has such a name");
    let agree = heats.iter().all(|heat| heat.difference <= TOLERANCE);
    ensure!(agree, "some makespans differ by more than {TOLERANCE:e}");
    Ok(())
}

/// Runs workloads of one kind, and prints their table.
fn race_all(
    title: &str,
    workloads: &[Workload],
    contestants: &[Contestant; 2],
    runs: u16,
) -> Result<Vec<Heat>> {
    println!(
        "\n| {title} | Ranks | SimGrid | mpireplay | Speed-up | In a sweep | SimGrid | mpireplay | Makespans differ by |"
    );
    println!("| --- |{}", " ---: |".repeat(8));
    let heat =
        |workload: &Workload| race(workload, contestants, runs).context(workload.name.clone());
    let heats = workloads.iter().map(heat).collect::<Result<Vec<_>>>()?;
    let speedups: Vec<f64> = heats.iter().map(|heat| heat.speedup).collect();
    let in_sweeps: Vec<f64> = heats.iter().map(|heat| heat.sweep_speedup).collect();
    for (name, summary) in
        [("Geometric mean", geometric_mean as fn(&[f64]) -> f64), ("Least", least)]
    {
        println!("| {name} | | | | {:.0} | {:.0} | | | |", summary(&speedups), summary(&in_sweeps));
    }
    Ok(heats)
}

/// Runs one workload, and prints its row.
fn race(workload: &Workload, [simgrid, mpireplay]: &[Contestant; 2], runs: u16) -> Result<Heat> {
    let folder = tempfile::tempdir()?;
    let course = workload.lay_out(folder.path())?;
    let [mut theirs, mut ours, mut short, mut long] = [const { Vec::new() }; 4];
    // Taking turns spreads any drift of the machine over all.
    for _ in 0..runs {
        theirs.push(simgrid.replay(&course)?);
        ours.push(mpireplay.replay(&course)?);
        short.push(sweep(&course, 1)?);
        long.push(sweep(&course, 1 + FURTHER_POINTS)?);
    }
    let [theirs, ours, short, long] = [theirs, ours, short, long].map(Run::median);
    let further_point = long.cpu.saturating_sub(short.cpu) / FURTHER_POINTS;
    let heat = Heat {
        speedup: theirs.cpu.div_duration_f64(ours.cpu),
        sweep_speedup: theirs.cpu.div_duration_f64(further_point),
        difference: (makespan(&ours)? / makespan(&theirs)? - 1.0).abs(),
    };
    println!(
        "| {} | {} | {:.2} s | {:.1} ms | {:.0} | {:.0} | {} | {} | {:.0e} |",
        workload.name,
        course.ranks,
        theirs.cpu.as_secs_f64(),
        ours.cpu.as_secs_f64() * 1e3,
        heat.speedup,
        heat.sweep_speedup,
        theirs.peak,
        ours.peak,
        heat.difference,
    );
    Ok(heat)
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}
