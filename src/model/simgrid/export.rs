//! A model as the options of an XML platform, for SimGrid to read.

use super::Setting;
use super::options::{NETWORK_MODEL, PRECISION};
use crate::model::{Base, Change, Piecewise};

/// Options of old files that change no time, and on which today's SimGrid stops.
const OBSOLETE: [&str; 5] = [
    "host/model",
    "network/coordinates",
    "network/sender-gap",
    "smpi/running-power",
    "workstation/model",
];

/// Turns off what SimGrid's default model adds for TCP on gigabit Ethernet.
const PLAIN: [(&str, &str); 5] = [
    ("smpi/lat-factor", "0:1"),
    ("smpi/bw-factor", "0:1"),
    ("network/TCP-gamma", "0"),
    ("network/weight-S", "0"),
    ("network/crosstraffic", "no"),
];

/// The options that say what `settings` and `changes` do, or else what no option can say. Both come
/// in the order in which they apply, and `changes` includes those of the settings.
pub fn exported_options<'c>(
    settings: &[Setting],
    changes: impl DoubleEndedIterator<Item = &'c Change>,
) -> Result<Vec<(String, String)>, &'static str> {
    if settings.iter().any(|setting| setting.name == NETWORK_MODEL || setting.name == PRECISION) {
        return Err("network/model or precision/timing; pass them to smpirun instead");
    }
    let (mut options, mut base) = (Vec::new(), None);
    for change in changes.rev() {
        match change {
            Change::Base(chosen) => base = base.or(Some(*chosen)),
            Change::LatencyFactors(factors) => options.push(table("smpi/lat-factor", factors)),
            Change::BandwidthFactors(factors) => options.push(table("smpi/bw-factor", factors)),
            Change::NodeLatencyFactors(_) | Change::NodeBandwidthFactors(_) => {
                return Err("factors that hold within a node alone");
            }
            _ => {}
        }
    }
    let current =
        settings.iter().rev().filter(|setting| !OBSOLETE.contains(&setting.name.as_str()));
    options.extend(current.map(for_both_versions));
    if base == Some(Base::Plain) {
        options.extend(PLAIN.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
    let mut seen = rustc_hash::FxHashSet::default();
    options.retain(|(name, _)| seen.insert(name.clone()));
    Ok(options)
}

/// SimGrid 3.32 has tables only, where 4.1 also takes one number for every size.
fn table(name: &str, factors: &Piecewise<f64>) -> (String, String) {
    let mut bands: Vec<String> =
        factors.bands().map(|(size, factor)| format!("{size}:{factor}")).collect();
    if bands.is_empty() {
        bands.push(format!("0:{}", factors.at(0)));
    }
    (name.to_owned(), bands.join(";"))
}

/// An option as both SimGrid 3.32 and 4.1 take it under their default network model.
fn for_both_versions(Setting { name, value, .. }: &Setting) -> (String, String) {
    let name = match name.as_str() {
        "network/latency-factor" => "smpi/lat-factor",
        "network/bandwidth-factor" => "smpi/bw-factor",
        "smpi/barrier-finalization" => "smpi/finalization-barrier",
        "precision/work-amount" => "maxmin/precision",
        "smpi/reduce-scatter" => "smpi/reduce_scatter",
        same => same,
    };
    let is_bare = !value.contains(':') && !value.is_empty();
    let value = match name {
        "smpi/os" | "smpi/ois" | "smpi/or" if is_bare => format!("0:{value}:0"),
        _ => value.clone(),
    };
    (name.to_owned(), value)
}
