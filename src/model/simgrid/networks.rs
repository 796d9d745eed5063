//! SimGrid's network models, with their defaults.

use crate::model::{Factors, InfinibandFactors, NetworkModel, Piecewise};

pub(super) const NAMES: &str = "one of SMPI, LV08, CM02, raw, IB and Constant";

/// (flows above this many bytes, latency factor, bandwidth factor), fitted on gigabit Ethernet.
const SMPI_FACTORS: [(u64, f64, f64); 9] = [
    (0, 2.01467, 0.812084),
    (257, 1.95341, 0.338112),
    (732, 1.9503, 0.341987),
    (1426, 1.61075, 0.608902),
    (3484, 1.88101, 0.77493),
    (5776, 2.18796, 1.08739),
    (9376, 2.59299, 0.58729),
    (15424, 3.48845, 0.697866),
    (65472, 11.6436, 0.940694),
];

/// TCP with no correction at all: a window, and acknowledgements on the way back.
fn tcp() -> NetworkModel {
    NetworkModel { window: 4_194_304.0, cross_traffic: true, ..NetworkModel::default() }
}

fn corrected(latency: Piecewise<f64>, bandwidth: Piecewise<f64>, weight: f64) -> NetworkModel {
    let factors = Factors { latency: Some(latency), bandwidth: Some(bandwidth) };
    NetworkModel { factors, weight, ..tcp() }
}

/// SimGrid's default.
pub(in crate::model) fn smpi_network() -> NetworkModel {
    let latency = SMPI_FACTORS.map(|(size, factor, _)| (size, factor));
    let bandwidth = SMPI_FACTORS.map(|(size, _, factor)| (size, factor));
    corrected(Piecewise::new(1.0, latency.into()), Piecewise::new(1.0, bandwidth.into()), 8775.0)
}

/// The model that `network/model` calls `name`.
pub(super) fn named(name: &str) -> Option<NetworkModel> {
    Some(match name.to_ascii_lowercase().as_str() {
        "smpi" => smpi_network(),
        "lv08" => corrected(Piecewise::constant(13.01), Piecewise::constant(0.97), 20537.0),
        "cm02" => tcp(),
        "raw" => NetworkModel::default(),
        "ib" => {
            let factors = InfinibandFactors { receiving: 0.965, sending: 0.925, crowded: 1.35 };
            NetworkModel { infiniband: Some(factors), ..smpi_network() }
        }
        "constant" => NetworkModel { constant: true, ..tcp() },
        _ => return None,
    })
}
