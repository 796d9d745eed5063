//! The user's speed-ups of the code between two locations of the program.

use rustc_hash::FxHashMap;

use super::ids::ProcessId;

pub(super) struct Speedups<'r> {
    /// By `file:line:file:line`.
    ratios: &'r FxHashMap<String, f64>,
    /// The last location of each process, and the speed-up that ended there.
    latest: FxHashMap<ProcessId, (String, f64)>,
}

impl<'r> Speedups<'r> {
    pub fn new(ratios: &'r FxHashMap<String, f64>) -> Self {
        Self { ratios, latest: FxHashMap::default() }
    }

    pub fn pass(&mut self, process: ProcessId, location: &str) {
        if !self.ratios.is_empty() {
            let (previous, ratio) = self.latest.entry(process).or_insert((":0".into(), 1.0));
            *ratio = self.ratios.get(&format!("{previous}:{location}")).copied().unwrap_or(1.0);
            location.clone_into(previous);
        }
    }

    /// What is left of `amount`, which lies between the process's last two locations.
    #[inline(always)]
    pub fn apply<T: std::ops::Div<f64, Output = T>>(&self, process: ProcessId, amount: T) -> T {
        if self.latest.is_empty() {
            return amount;
        }
        amount / self.latest.get(&process).map_or(1.0, |(_, ratio)| *ratio)
    }
}
