//! Makes one curve of all the runs of a benchmark, unless they disagree.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::benchmarks::{self, HELP, Measurement, Pattern, Run};
use super::error::{CalibrationError, CalibrationProblem};
use crate::units::{Bytes, Duration};

/// The most distinct message sizes. NetPIPE measures about 120.
pub const MAX_SIZES: usize = 4096;
/// Runs whose times are this far apart did not measure the same thing.
const DISAGREEMENT: f64 = 2.0;
/// The sizes that show the latency, and those that show the bandwidth.
const SMALL_SIZES: RangeInclusive<u64> = 0..=256;
const LARGE_SIZES: RangeInclusive<u64> = 1 << 17..=u64::MAX;

/// How the files of one kind of pair relate to each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairs {
    /// Any two nodes are alike, so all runs must agree.
    Alike,
    /// Two cores may share a cache, a socket or neither, so only the runs of one file must.
    Various,
}

/// One measurement a size, smallest first.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Curves {
    pub ping_pong: Vec<Measurement>,
    /// Empty if no stream was measured.
    pub stream: Vec<Measurement>,
}

/// `None` if there is no file.
pub(super) fn read(
    paths: &[PathBuf],
    pairs: Pairs,
    warnings: &mut Vec<String>,
) -> Result<Option<Curves>, CalibrationError> {
    let (mut ping_pongs, mut streams) = (Vec::new(), Vec::new());
    for path in paths {
        let log = benchmarks::read(path)?;
        warnings.extend(
            log.others.iter().map(|title| format!("{title}: passed over `{}`", title.text)),
        );
        let (mut own, others): (Vec<Run>, _) =
            log.runs.into_iter().partition(|run| run.pattern == Pattern::PingPong);
        if pairs == Pairs::Various {
            keep_majority(&mut own, warnings)?;
        }
        ping_pongs.extend(own);
        streams.extend(others);
    }
    match (&ping_pongs[..], streams.first()) {
        ([], None) => return Ok(None),
        ([], Some(Run { line, .. })) => {
            return Err(CalibrationError::from(CalibrationProblem::OtherBenchmark)
                .at(line.clone())
                .help(HELP));
        }
        _ if pairs == Pairs::Alike => keep_majority(&mut ping_pongs, warnings)?,
        _ => {}
    }
    warnings.extend([&ping_pongs, &streams].into_iter().filter_map(|runs| disagreement(runs)));
    let ping_pong = median_curve(&ping_pongs);
    if ping_pong.len() > MAX_SIZES {
        return Err(CalibrationProblem::TooManySizes(paths[0].clone()).into());
    }
    Ok(Some(Curves { ping_pong, stream: median_curve(&streams) }))
}

/// A warning, if the runs are far apart in latency or in bandwidth.
fn disagreement(runs: &[Run]) -> Option<String> {
    let spread = |sizes| match levels(runs, sizes)[..] {
        [(lowest, first), .., (highest, last)] => Some((highest / lowest, first, last)),
        _ => None,
    };
    let spreads = [SMALL_SIZES, LARGE_SIZES].into_iter().filter_map(spread);
    let (ratio, first, last) = spreads.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let (first, last) = (&runs[first].line, &runs[last].line);
    (ratio >= DISAGREEMENT).then(|| format!("the runs at {first} and {last} disagree: they are {ratio:.1} times apart, and the fit is of their median"))
}

/// Drops the runs that most of the others contradict. With no such majority, none can be trusted.
fn keep_majority(runs: &mut Vec<Run>, warnings: &mut Vec<String>) -> Result<(), CalibrationError> {
    let levels = levels(runs, 0..=u64::MAX);
    let agreeing = |from: usize| {
        from..levels.partition_point(|(level, _)| *level < levels[from].0 * DISAGREEMENT)
    };
    let majority =
        (0..levels.len()).rev().map(agreeing).max_by_key(|range| range.len()).unwrap_or(0..0);
    if let [(lowest, first), .., (highest, last)] = levels[..]
        && 2 * majority.len() <= levels.len()
    {
        let error = CalibrationError::from(CalibrationProblem::Disagreement(highest / lowest));
        let error = error.at(runs[first].line.clone()).at(runs[last].line.clone());
        return Err(error.help(
            "keep one; if the faster ran within a node, give it in a file of its own with --within",
        ));
    }
    let mut is_kept = vec![false; runs.len()];
    levels[majority].iter().for_each(|(_, run)| is_kept[*run] = true);
    let mut is_kept = is_kept.into_iter();
    runs.retain(|run| {
        let is_kept = is_kept.next().unwrap_or(true);
        if !is_kept {
            warnings
                .push(format!("{}: left out a run that most of the others contradict", run.line));
        }
        is_kept
    });
    Ok(())
}

/// How slow each run that has such `sizes` is beside the median of all, with its place among `runs`.
/// Fastest first.
fn levels(runs: &[Run], sizes: RangeInclusive<u64>) -> Vec<(f64, usize)> {
    let typical: BTreeMap<Bytes, Duration> =
        median_curve(runs).iter().map(|row| (row.size, row.time)).collect();
    let level = |(place, run): (usize, &Run)| {
        let rows = run.rows.iter().filter(|row| sizes.contains(&row.size.0));
        let ratios: Vec<f64> = rows.map(|row| row.time / typical[&row.size]).collect();
        (!ratios.is_empty()).then(|| (median(ratios), place))
    };
    let mut levels: Vec<(f64, usize)> = runs.iter().enumerate().filter_map(level).collect();
    levels.sort_by(|a, b| a.0.total_cmp(&b.0));
    levels
}

fn median_curve(runs: &[Run]) -> Vec<Measurement> {
    let mut times: BTreeMap<Bytes, Vec<f64>> = BTreeMap::new();
    for row in runs.iter().flat_map(|run| &run.rows) {
        times.entry(row.size).or_default().push(row.time.0);
    }
    times
        .into_iter()
        .map(|(size, times)| Measurement { size, time: Duration(median(times)) })
        .collect()
}

/// Of at least one figure.
pub(super) fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    (figures[(figures.len() - 1) / 2] + figures[figures.len() / 2]) / 2.0
}
