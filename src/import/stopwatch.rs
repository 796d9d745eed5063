//! Turns the times of one rank into computation, and says which function did it.

use crate::calls::Translator;
use crate::units::Duration;

/// The most functions among which the time between two calls is split. A program instrumented by
/// its compiler enters thousands, and an action for each would swamp the trace.
const FUNCTIONS: usize = 8;
/// A function with less of that time than this gives its part to the one with most.
const SMALLEST_SHARE: f64 = 0.05;
/// A function that is left without having been entered is sought no deeper in the stack.
const SEARCHED_FRAMES: usize = 64;

/// Follows the clock and the call stack of one rank. Times are seconds from any origin.
#[derive(Debug, Default)]
pub(super) struct Stopwatch {
    /// When the run began, once a time has been seen.
    start: Option<f64>,
    /// All time up to here has been accounted for.
    now: f64,
    /// Time during which the tracer was switched off.
    unmeasured: f64,
    /// The program's functions that are running, by the tracer's ids, innermost last.
    stack: Vec<(u64, Option<u32>)>,
    /// The computation since the last action.
    work: Vec<(Option<u32>, f64)>,
}

impl Stopwatch {
    /// The run begins here, as `MPI_Init` returns.
    pub fn restart(&mut self, time: f64) {
        self.start = Some(time);
        self.now = time;
        self.unmeasured = 0.0;
        self.work.clear();
    }

    /// Moves on to `time`, and returns how long that took. Clocks may step back; this one does not.
    #[inline]
    pub fn pass(&mut self, time: f64) -> f64 {
        if self.start.is_none() {
            self.restart(time);
        }
        let elapsed = (time - self.now).max(0.0);
        self.now += elapsed;
        elapsed
    }

    /// The tracer was off until `time`.
    pub fn pass_unmeasured(&mut self, time: f64) {
        self.unmeasured += self.pass(time);
    }

    /// The innermost function computed until `time`.
    #[inline]
    pub fn compute(&mut self, time: f64) {
        let (site, elapsed) = (self.site(), self.pass(time));
        if let Some((_, work)) = self.work.iter_mut().find(|(known, _)| *known == site) {
            *work += elapsed;
        } else if self.work.len() < FUNCTIONS {
            self.work.push((site, elapsed));
        } else if let Some(least) = self.work.iter_mut().min_by(|a, b| a.1.total_cmp(&b.1)) {
            *least = (site, least.1 + elapsed);
        }
    }

    pub fn enter(&mut self, function: u64, site: Option<u32>) {
        self.stack.push((function, site));
    }

    /// Functions need not balance, since the tracer may have been off.
    pub fn leave(&mut self, function: u64) {
        let mut innermost = self.stack.iter().rev().take(SEARCHED_FRAMES);
        if let Some(depth) = innermost.position(|(entered, _)| *entered == function) {
            self.stack.truncate(self.stack.len() - depth - 1);
        }
    }

    /// The innermost function.
    #[inline]
    pub fn site(&self) -> Option<u32> {
        self.stack.last().and_then(|(_, site)| *site)
    }

    /// Hands over the computation since the last action, before a call at `next_site`.
    #[inline]
    pub fn drain(&mut self, translator: &mut Translator<'_>, next_site: Option<u32>) {
        if self.work.len() > 1 {
            self.merge_small_shares();
        }
        for (site, seconds) in self.work.drain(..) {
            match site == next_site {
                true => translator.compute(Duration(seconds)),
                false => translator.compute_at(site, Duration(seconds)),
            }
        }
    }

    fn merge_small_shares(&mut self) {
        let total = |work: &[(_, f64)]| work.iter().map(|(_, seconds)| seconds).sum::<f64>();
        let whole = total(&self.work);
        self.work.retain(|(_, seconds)| *seconds >= whole * SMALLEST_SHARE);
        let dropped = whole - total(&self.work);
        if let Some((_, most)) = self.work.iter_mut().max_by(|a, b| a.1.total_cmp(&b.1)) {
            *most += dropped;
        }
    }

    /// How long the rank has run with the tracer on, to the nanosecond.
    pub fn measured(&self) -> Duration {
        let seconds = self.start.map_or(0.0, |start| (self.now - start - self.unmeasured).max(0.0));
        Duration((seconds * 1e9).round() / 1e9)
    }
}
