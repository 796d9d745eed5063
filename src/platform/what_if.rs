//! Changes that apply to any platform, whatever file it came from.

use std::str::FromStr;

use super::Sharing;
use super::error::{PlatformError, bad_quantity, bad_value};
use super::resource::{HostSpec, LinkSpec, Role};
use crate::model::Adjustment;
use crate::units::{Bandwidth, Duration, Speed, UnitError};

/// The keys of [`WhatIfs::set`].
pub const KEYS: [&str; 7] =
    ["bandwidth", "latency", "speed", "node.bandwidth", "node.latency", "contention", "network"];

/// Finite, so that rates can be added and compared, yet a petabyte takes a nanosecond.
const IDEAL_BANDWIDTH: Bandwidth = Bandwidth(1e24);

/// The `N` of `xN`; none if `text` is not of that form.
pub fn scale_factor(key: &str, text: &str) -> Result<Option<f64>, PlatformError> {
    let Some(number) = Adjustment::factor_in(text) else { return Ok(None) };
    let factor = number.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor >= 0.0);
    factor.map(Some).ok_or_else(|| bad_value(key, text, "a factor, such as x2 or x0.5"))
}

/// `earlier`, followed by the value or the factor in `text`.
fn adjusted<T>(
    earlier: Adjustment,
    key: &str,
    text: &str,
    base: fn(T) -> f64,
) -> Result<Adjustment, PlatformError>
where
    T: FromStr<Err = UnitError>,
{
    Ok(earlier.then(match scale_factor(key, text)? {
        Some(factor) => Adjustment::by(factor),
        None => Adjustment::to(base(text.parse().map_err(|error| bad_quantity(key, error))?)),
    }))
}

fn positive(change: Adjustment, key: &str, text: &str) -> Result<Adjustment, PlatformError> {
    (change.of(1.0) > 0.0).then_some(change).ok_or_else(|| bad_value(key, text, "above 0"))
}

/// The new value of `figure`, which is `ratio` times what a replacement stands for.
fn in_proportion(change: Adjustment, figure: f64, ratio: f64) -> f64 {
    Adjustment { value: change.value.map(|value| value * ratio), ..change }.of(figure)
}

/// The factor on a link's profile or a Vivaldi distance; none if a replacement removes them.
fn surviving_factor(change: Adjustment) -> Option<f64> {
    change.value.is_none().then_some(change.factor)
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct WhatIfs {
    bandwidth: Adjustment,
    latency: Adjustment,
    speed: Adjustment,
    node_bandwidth: Adjustment,
    node_latency: Adjustment,
    pub no_contention: bool,
    pub ideal_network: bool,
}

impl WhatIfs {
    /// False if `key` is not among [`KEYS`].
    pub fn set(&mut self, key: &str, text: &str) -> Result<bool, PlatformError> {
        let bandwidth =
            |old: Adjustment| positive(adjusted(old, key, text, |b: Bandwidth| b.0)?, key, text);
        let latency = |old: Adjustment| adjusted(old, key, text, |latency: Duration| latency.0);
        let is_second = |words: [&str; 2]| match words.iter().position(|word| *word == text) {
            Some(position) => Ok(position == 1),
            None => Err(bad_value(key, text, format!("`{}` or `{}`", words[0], words[1]))),
        };
        match key {
            "bandwidth" => self.bandwidth = bandwidth(self.bandwidth)?,
            "latency" => self.latency = latency(self.latency)?,
            "speed" => {
                self.speed = positive(adjusted(self.speed, key, text, |s: Speed| s.0)?, key, text)?
            }
            "node.bandwidth" => self.node_bandwidth = bandwidth(self.node_bandwidth)?,
            "node.latency" => self.node_latency = latency(self.node_latency)?,
            "contention" => self.no_contention = is_second(["on", "off"])?,
            "network" => self.ideal_network = is_second(["real", "ideal"])?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn adjust_host(&self, host: &mut HostSpec) {
        host.speed.0 = self.speed.of(host.speed.0);
    }

    pub fn adjust_link(&self, link: &mut LinkSpec) {
        let (bandwidth, latency) = self.changes_for(link.role);
        let ratios = match link.role {
            Role::Derived { bandwidth, latency } if !self.ideal_network => (bandwidth, latency),
            _ => (1.0, 1.0),
        };
        link.bandwidth.0 = in_proportion(bandwidth, link.bandwidth.0, ratios.0);
        link.latency.0 = in_proportion(latency, link.latency.0, ratios.1);
        for (profile, change) in
            [(&mut link.bandwidth_profile, bandwidth), (&mut link.latency_profile, latency)]
        {
            let kept = profile.take().zip(surviving_factor(change));
            *profile = kept.map(|(profile, factor)| profile.scaled(factor));
        }
        if self.no_contention || self.ideal_network {
            link.sharing = Sharing::FatPipe;
        }
    }

    pub fn changes_links(&self) -> bool {
        *self != Self { speed: self.speed, ..Self::default() }
    }

    pub fn distance_factor(&self) -> f64 {
        surviving_factor(self.changes_for(Role::Cable).1).unwrap_or(0.0)
    }

    /// The changes to a link's bandwidth and latency.
    fn changes_for(&self, role: Role) -> (Adjustment, Adjustment) {
        match role {
            _ if self.ideal_network => (Adjustment::to(IDEAL_BANDWIDTH.0), Adjustment::to(0.0)),
            Role::Loopback | Role::Fabric => (self.node_bandwidth, self.node_latency),
            Role::Cable | Role::Derived { .. } => (self.bandwidth, self.latency),
        }
    }
}
