//! Fits `time = latency + bytes / bandwidth`, piece by piece.
//!
//! The error is relative, so that a small message counts as much as a large one. Dynamic
//! programming finds the best cuts for each number of pieces, and the Bayesian information
//! criterion picks the number: a piece must explain more than noise.

use super::benchmarks::Measurement;
use super::error::{CalibrationError, CalibrationProblem};
use crate::model::ENVELOPE_BYTES;
use crate::units::{Bandwidth, Bytes, Duration};

const MAX_PIECES: usize = 8;
/// No piece is added to get below this relative error.
const NOISE: f64 = 0.005;

/// How messages behave from one size up to the next piece.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Piece {
    /// The smallest message that it holds for.
    pub from: Bytes,
    /// From end to end.
    pub latency: Duration,
    /// Once the latency has passed.
    pub bandwidth: Bandwidth,
}

/// `time = latency + bytes * pace`.
#[derive(Debug, Clone, Copy)]
struct Line {
    latency: f64,
    pace: f64,
}

/// The best way to cover the first so many measurements with so many pieces.
#[derive(Clone, Copy)]
struct Cover {
    error: f64,
    last_start: usize,
    last_line: Line,
}

/// `measurements` must be in order of size, with none repeated.
pub(super) fn fit(measurements: &[Measurement]) -> Result<Vec<Piece>, CalibrationError> {
    check_range(measurements)?;
    let least = least_line(measurements);
    let count = measurements.len();
    let mut covers = vec![[None::<Cover>; MAX_PIECES + 1]; count + 1];
    covers[0][0] = Some(Cover { error: 0.0, last_start: 0, last_line: least });
    for start in 0..count {
        let (before, mut sums) = (covers[start], Sums::default());
        sums.add(measurements[start]);
        for end in start + 2..=count {
            sums.add(measurements[end - 1]);
            let line = sums.best_line(least);
            let own_error = sums.error(line);
            for (before, best) in before.iter().zip(&mut covers[end][1..]) {
                let Some(error) = before.map(|before| before.error + own_error) else { continue };
                if best.is_none_or(|best| error < best.error) {
                    *best = Some(Cover { error, last_start: start, last_line: line });
                }
            }
        }
    }

    let criterion = |pieces: usize| {
        // A piece has a latency, a bandwidth and, but for the first, a threshold.
        let (n, parameters) = (count as f64, 3.0 * pieces as f64 - 1.0);
        let cover = covers[count][pieces].filter(|_| parameters < n);
        cover.map_or(f64::INFINITY, |cover| {
            n * (cover.error / (n - parameters) + NOISE * NOISE).ln() + parameters * n.ln()
        })
    };
    let chosen = (1..=MAX_PIECES).min_by(|a, b| criterion(*a).total_cmp(&criterion(*b)));
    let mut end = count;
    let mut pieces = Vec::new();
    for left in (1..=chosen.unwrap_or(1)).rev() {
        let cover = covers[end][left].expect("a cover is built on the one before it");
        end = cover.last_start;
        pieces.push(Piece {
            from: threshold(&measurements[..=end]),
            latency: Duration(cover.last_line.latency),
            bandwidth: Bandwidth(1.0 / cover.last_line.pace),
        });
    }
    pieces.reverse();
    Ok(pieces)
}

fn check_range(measurements: &[Measurement]) -> Result<(), CalibrationError> {
    let (first, last) = (measurements[0], measurements[measurements.len() - 1]);
    let problem = if first.size > Bytes(256) {
        CalibrationProblem::NoSmallMessages(first.size)
    } else if last.time < first.time * 4.0 || last.size < Bytes(16_384) {
        CalibrationProblem::NoLargeMessages(last.size)
    } else {
        return Ok(());
    };
    Err(CalibrationError::from(problem).help("measure from a few bytes up to a few megabytes"))
}

/// Floors that keep a piece physical where noise would make it flat, or cross zero.
fn least_line(measurements: &[Measurement]) -> Line {
    let least = |of: fn(&Measurement) -> f64| measurements.iter().map(of).fold(f64::MAX, f64::min);
    Line { latency: least(|m| m.time.0) / 4.0, pace: least(|m| m.time.0 / on_wire(m.size)) / 2.0 }
}

/// A change of protocol lies somewhere between the last two sizes: take their geometric mean.
fn threshold(up_to_first_of_piece: &[Measurement]) -> Bytes {
    match up_to_first_of_piece {
        [.., before, first] => {
            let mean = (before.size.0 as f64 * first.size.0 as f64).sqrt();
            Bytes((mean as u64).max(before.size.0 + 1))
        }
        _ => Bytes(0),
    }
}

fn on_wire(size: Bytes) -> f64 {
    (size.0 + ENVELOPE_BYTES) as f64
}

/// For minimising `Σ (latency·u + pace·v − 1)²`, where `u = 1 / time` and `v = bytes / time`.
#[derive(Default)]
struct Sums {
    n: f64,
    u: f64,
    v: f64,
    uu: f64,
    uv: f64,
    vv: f64,
}

impl Sums {
    fn add(&mut self, Measurement { size, time }: Measurement) {
        let (u, v) = (1.0 / time.0, on_wire(size) / time.0);
        self.n += 1.0;
        self.u += u;
        self.v += v;
        self.uu += u * u;
        self.uv += u * v;
        self.vv += v * v;
    }

    fn error(&self, Line { latency: a, pace: b }: Line) -> f64 {
        let squares = a * a * self.uu + 2.0 * a * b * self.uv + b * b * self.vv;
        (squares - 2.0 * (a * self.u + b * self.v) + self.n).max(0.0)
    }

    /// The error is convex, so its minimum is either free or on one of the two floors.
    fn best_line(&self, least: Line) -> Line {
        let determinant = self.uu * self.vv - self.uv * self.uv;
        let latency = (self.u * self.vv - self.v * self.uv) / determinant;
        let pace = (self.v * self.uu - self.u * self.uv) / determinant;
        if determinant > 0.0 && latency >= least.latency && pace >= least.pace {
            return Line { latency, pace };
        }
        let latency = ((self.u - least.pace * self.uv) / self.uu).max(least.latency);
        let pace = ((self.v - least.latency * self.uv) / self.vv).max(least.pace);
        let (flattest, steepest) = (Line { latency, ..least }, Line { pace, ..least });
        if self.error(flattest) <= self.error(steepest) { flattest } else { steepest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measured(mut time: impl FnMut(f64) -> f64) -> Vec<Measurement> {
        let sizes = (0..=22).map(|power| Bytes(1 << power));
        sizes.map(|size| Measurement { size, time: Duration(time(on_wire(size))) }).collect()
    }

    fn assert_close(piece: Piece, latency: f64, bandwidth: f64, tolerance: f64) {
        assert!((piece.latency.0 / latency - 1.0).abs() < tolerance, "{piece:?}");
        assert!((piece.bandwidth.0 / bandwidth - 1.0).abs() < tolerance, "{piece:?}");
    }

    #[test]
    fn finds_a_change_of_protocol() {
        let time = |bytes| if bytes < 1e4 { 1e-6 + bytes / 4e9 } else { 5e-6 + bytes / 12e9 };
        let pieces = fit(&measured(time)).unwrap();
        assert_eq!(pieces.iter().map(|piece| piece.from.0).collect::<Vec<_>>(), [0, 11_585]);
        assert_close(pieces[0], 1e-6, 4e9, 1e-9);
        assert_close(pieces[1], 5e-6, 12e9, 1e-9);
    }

    #[test]
    fn seldom_cuts_noise_into_pieces() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noisy = |bytes| (2e-5 + bytes / 1e9) * (0.97 + 0.06 * random.f64());
        let fits = (0..100).map(|_| fit(&measured(&mut noisy)).unwrap());
        let uncut: Vec<_> = fits.filter(|pieces| pieces.len() == 1).collect();
        assert!(uncut.len() >= 90, "{}", uncut.len());
        uncut.iter().for_each(|pieces| assert_close(pieces[0], 2e-5, 1e9, 0.03));
    }

    #[test]
    fn any_times_give_positive_figures() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let wild = measured(|bytes| (1e-6 + bytes / 1e9) * 30f64.powf(random.f64()));
            for piece in fit(&wild).unwrap() {
                assert!(piece.latency.0 > 0.0 && piece.bandwidth.0 > 0.0, "{piece:?}");
                assert!(piece.bandwidth.0.is_finite());
            }
        }
    }
}
