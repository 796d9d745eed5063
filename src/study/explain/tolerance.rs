//! How far latency and bandwidth can worsen before the run slows by a given share.
//!
//! The critical path gives a first guess, but other paths take over and contention changes as the
//! network worsens, so each limit is searched for with real replays. The makespan is close to a
//! convex, piecewise linear function of the latency and of the time a byte takes, which suits the
//! secant method. The searches for the three slowdowns share their replays.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bench, CriticalPath, ExplainError};
use crate::units::{Duration, Time};

const SLOWDOWNS: [f64; 3] = [0.01, 0.05, 0.10];
/// A search ends at a replay that uses this much of the slowdown, or that has this much of the
/// excess of one that is too slow.
const CLOSE_ENOUGH: f64 = 0.97;
/// The range of the excess that is searched.
const LEAST_EXCESS: f64 = 1e-6;
const MOST_EXCESS: f64 = 999_999.0;
/// Beyond what has been tried, a guess goes at most this many times further.
const STRIDE: f64 = 100.0;

/// How far the network can worsen, for a slowdown of 1, 5 and 10 %.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tolerances {
    /// Factors above 1 on every link's latency.
    pub latency: Vec<Limit>,
    /// Factors below 1 on every link's bandwidth.
    pub bandwidth: Vec<Limit>,
}

/// The worst network that was found to keep the run within a slowdown.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    /// The slowdown allowed: 0.05 is 5 %.
    pub slowdown: f64,
    /// The `N` of `--set KEY=xN`; absent if a network a million times worse is still within it.
    pub factor: Option<f64>,
    /// The makespan with that factor.
    pub makespan: Time,
}

impl std::fmt::Display for Limit {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.factor {
            Some(factor) => write!(out, "x{factor}"),
            None => write!(out, "any"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Figure {
    Latency,
    Bandwidth,
}

impl Figure {
    /// The factor that makes the figure cost `1 + excess` times the time, in few digits.
    fn factor(self, excess: f64) -> f64 {
        let exact = if self == Self::Latency { 1.0 + excess } else { 1.0 / (1.0 + excess) };
        let magnitude = exact.min((exact - 1.0).abs()).log10().floor();
        let scale = 10f64.powi((2.0 - magnitude).max(0.0) as i32);
        (exact * scale).round() / scale
    }

    fn excess(self, factor: f64) -> f64 {
        if self == Self::Latency { factor - 1.0 } else { 1.0 / factor - 1.0 }
    }
}

/// One replay of a search.
#[derive(Debug, Clone, Copy)]
struct Probe {
    factor: f64,
    excess: f64,
    makespan: Time,
    slowdown: f64,
}

pub(super) fn search(
    bench: &Bench<'_>,
    makespan: Time,
    path: &CriticalPath,
) -> Result<Tolerances, ExplainError> {
    let limits = |figure, key: &str, on_path: Duration| {
        let replay = |factor| {
            let settings = [(String::from(key), format!("x{factor}"))].into();
            Ok(bench.replay(&settings)?.makespan)
        };
        limits(figure, makespan, on_path, replay)
    };
    let parts = &path.breakdown;
    let moving_data = parts.transfer + path.link_contention();
    let (latency, bandwidth) = rayon::join(
        || limits(Figure::Latency, "latency", parts.latency),
        || limits(Figure::Bandwidth, "bandwidth", moving_data),
    );
    Ok(Tolerances { latency: latency?, bandwidth: bandwidth? })
}

/// `on_path` is the time that the figure costs the critical path as it stands.
fn limits(
    figure: Figure,
    makespan: Time,
    on_path: Duration,
    replay: impl Fn(f64) -> Result<Time, ExplainError> + Sync,
) -> Result<Vec<Limit>, ExplainError> {
    let slope = if makespan > Time::ZERO { on_path / makespan.elapsed() } else { 0.0 };
    let mut probes = vec![Probe { factor: 1.0, excess: 0.0, makespan, slowdown: 0.0 }];
    let probe = |factor: f64| {
        let longer = replay(factor)?;
        let slowdown = if longer == makespan { 0.0 } else { longer.0 / makespan.0 - 1.0 };
        Ok::<_, ExplainError>(Probe {
            factor,
            excess: figure.excess(factor),
            makespan: longer,
            slowdown,
        })
    };
    for round in 0.. {
        let guesses =
            SLOWDOWNS.iter().filter_map(|slowdown| next_guess(&probes, *slowdown, slope, round));
        let mut factors: Vec<f64> = guesses.map(|excess| figure.factor(excess)).collect();
        factors.dedup();
        factors.retain(|factor| probes.iter().all(|probe| probe.factor != *factor));
        if factors.is_empty() {
            break;
        }
        for probe in factors.into_par_iter().map(probe).collect::<Vec<_>>() {
            probes.push(probe?);
        }
        probes.sort_by(|a, b| a.excess.total_cmp(&b.excess));
    }
    let limit = |slowdown| {
        let Probe { factor, excess, makespan, .. } = probes[last_within(&probes, slowdown)];
        Limit {
            slowdown,
            factor: (excess < MOST_EXCESS * CLOSE_ENOUGH).then_some(factor),
            makespan,
        }
    };
    Ok(SLOWDOWNS.map(limit).to_vec())
}

/// The place of the last probe before the first that is too slow. The very first never is.
fn last_within(probes: &[Probe], slowdown: f64) -> usize {
    probes.iter().take_while(|probe| probe.slowdown <= slowdown).count() - 1
}

/// The excess to try next; none if the limit is known well enough.
fn next_guess(probes: &[Probe], slowdown: f64, slope: f64, round: u32) -> Option<f64> {
    let place = last_within(probes, slowdown);
    let (low, aim) = (probes[place], slowdown * (3.0 + CLOSE_ENOUGH) / 4.0);
    let secant = |other: &Probe| {
        low.excess
            + (aim - low.slowdown) * (other.excess - low.excess) / (other.slowdown - low.slowdown)
    };
    if low.slowdown >= slowdown * CLOSE_ENOUGH {
        return None;
    }
    let below = probes[..place].last().filter(|below| below.slowdown < low.slowdown);
    let guess = match probes.get(place + 1) {
        None if place == 0 => (aim / slope).min(STRIDE),
        None => below.map_or(f64::INFINITY, secant).min(low.excess * STRIDE),
        Some(high) if low.excess >= high.excess * CLOSE_ENOUGH => return None,
        // Secants alone creep towards a sharp bend or a jump.
        Some(high) if round >= 3 && round % 2 == 1 => {
            (low.excess.max(high.excess / STRIDE) * high.excess).sqrt()
        }
        Some(high) => secant(high)
            .max(low.excess / CLOSE_ENOUGH.sqrt())
            .min(high.excess * CLOSE_ENOUGH.sqrt()),
    };
    Some(guess.clamp(LEAST_EXCESS, MOST_EXCESS))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// The factors found for a makespan that is `curve` of the factor, and the replays it took.
    fn search(figure: Figure, on_path: f64, curve: fn(f64) -> f64) -> (Vec<Option<f64>>, usize) {
        let replays = AtomicUsize::new(0);
        let replay = |factor| {
            replays.fetch_add(1, Ordering::Relaxed);
            Ok(Time(curve(factor)))
        };
        let found = limits(figure, Time(curve(1.0)), Duration(on_path), replay).unwrap();
        (found.iter().map(|limit| limit.factor).collect(), replays.into_inner())
    }

    #[test]
    fn a_straight_line_takes_one_replay_a_limit() {
        let found = search(Figure::Latency, 0.1, |factor| 0.9 + 0.1 * factor);
        assert_eq!((found.0[2], found.1), (Some(1.993), 3));
        let found = search(Figure::Bandwidth, 0.1, |factor| 0.9 + 0.1 / factor);
        assert_eq!((found.0[2], found.1), (Some(0.502), 3));
    }

    #[test]
    fn finds_a_bend_that_the_critical_path_does_not_show() {
        let (found, _) = search(Figure::Latency, 0.0, |factor| (factor / 500.0).max(1.0));
        for (found, exact) in found.into_iter().zip([505.0, 525.0, 550.0]) {
            assert!((exact * CLOSE_ENOUGH..=exact).contains(&found.unwrap()), "{found:?}");
        }
    }

    #[test]
    fn stops_short_of_a_jump() {
        let (found, replays) =
            search(Figure::Latency, 0.0, |factor| if factor < 7.0 { 1.0 } else { 2.0 });
        assert!(found.iter().all(|found| (6.8..7.0).contains(&found.unwrap())), "{found:?}");
        assert!(replays < 50, "{replays}");
    }

    #[test]
    fn a_figure_without_effect_has_no_limit() {
        assert_eq!(search(Figure::Bandwidth, 0.0, |_| 1.0).0, [None; 3]);
    }
}
