//! The buyer's question: which point takes the least hardware and is nearly as fast as the best?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Point, SweepResult};
use crate::platform::Hardware;
use crate::study::gate::Percent;
use crate::units::Time;

/// The cheapest of the points that pass their gates and are nearly as fast as the fastest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cheapest {
    /// How much longer than the fastest a point may take, in percent.
    pub within: f64,
    /// The point's `index`; null if there is none, or if one that is fast enough is no cluster, so
    /// that its parts cannot be counted.
    pub index: Option<usize>,
    /// Whether all those points had prices. If not, the fewest nodes decide, then the fewest
    /// switches, adapters and cables, and then the least bisection bandwidth.
    pub by_price: bool,
}

impl SweepResult {
    /// Sets [`Self::cheapest`]. Of points that cost the same, the fastest and then the first wins.
    pub fn choose_cheapest(&mut self, within: Percent) {
        let limit = self.fastest().map_or(0.0, |(_, time)| time.0 * (1.0 + within.0 / 100.0));
        let qualifies = |point: &&Point| {
            point.makespan.is_some_and(|time| time.0 <= limit) && point.breaches().next().is_none()
        };
        let offer = |point: &Point| Some((point.setup.hardware?, point.makespan?, point.index));
        let offers: Option<Vec<(Hardware, Time, usize)>> =
            self.points.iter().filter(qualifies).map(offer).collect();
        let offers = offers.unwrap_or_default();
        let by_price = offers.iter().all(|(hardware, ..)| hardware.price.is_some());
        let cheapest = offers.iter().min_by(|(one, time, _), (other, other_time, _)| {
            let cost = match one.price.zip(other.price) {
                Some((one, other)) if by_price => one.total_cmp(&other),
                _ => one.cmp_parts(other),
            };
            cost.then(time.0.total_cmp(&other_time.0))
        });
        let index = cheapest.map(|(.., index)| *index);
        self.cheapest =
            Some(Cheapest { within: within.0, index, by_price: by_price && index.is_some() });
    }
}
