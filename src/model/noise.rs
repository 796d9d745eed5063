//! System noise: the operating system takes every core of a node away, now and then.

use super::{Figure, Model, ModelError, ModelProblem};
use crate::units::{Duration, Time};

/// Detours of one length, at regular intervals. Each node has a phase of its own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Noise {
    /// From the start of one detour to the start of the next.
    pub period: Duration,
    /// How long one lasts; less than the period.
    pub duration: Duration,
    seed: u64,
}

impl Model {
    /// The noise, if there is any.
    pub fn noise(&self) -> Result<Option<Noise>, ModelError> {
        let [period, duration] = [Figure::NoisePeriod, Figure::NoiseDuration]
            .map(|figure| self.figures.given(figure).map(Duration));
        let fault = |message: &str| Err(ModelProblem::Inconsistent(message.to_owned()).into());
        match (period, duration) {
            (None, None) | (_, Some(Duration::ZERO)) => Ok(None),
            (Some(period), Some(duration)) if duration < period => {
                Ok(Some(Noise { period, duration, seed: self.noise_seed }))
            }
            (Some(_), Some(_)) => fault("noise.duration must be shorter than noise.period"),
            _ => fault("noise needs both noise.period and noise.duration"),
        }
    }
}

impl Noise {
    /// How far into its period the node of this number is at time 0.
    pub fn phase(&self, node: u32) -> Duration {
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&node.to_le_bytes(), self.seed);
        self.period * (hash as f64 / 2f64.powi(64))
    }

    /// By how much detours put off `work` that would have ended at `end`, on a node with this `phase`.
    pub fn lost(&self, phase: Duration, end: Time, work: Duration) -> Duration {
        let (period, detour) = (self.period.0, self.duration.0);
        // A period begins with its quiet part, and ends with the detour.
        let (offset, quiet) = ((end.0 - work.0 + phase.0) % period, period - detour);
        let detours = ((offset.min(quiet) + work.0) / quiet).floor();
        let already_over = (offset - quiet).max(0.0);
        Duration((detours * detour - already_over).max(0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_is_lengthened_by_the_detours_that_it_meets() {
        // The core is away from 8 to 10, from 18 to 20, and so on.
        let noise = Noise { period: Duration(10.0), duration: Duration(2.0), seed: 1 };
        for (start, work, end) in [
            (1.0, 3.0, 4.0),
            (7.0, 3.0, 12.0),
            (9.0, 0.0, 10.0),
            (9.0, 9.0, 21.0),
            (0.0, 20.0, 24.0),
        ] {
            let lost = noise.lost(Duration::ZERO, Time(start + work), Duration(work));
            assert_eq!(start + work + lost.0, end);
        }
        assert_eq!(noise.lost(Duration(5.0), Time(4.0), Duration(2.0)), Duration(2.0));
    }
}
