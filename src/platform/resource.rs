//! The figures of hosts and links.

use std::sync::Arc;

use super::Profile;
use crate::units::{Bandwidth, Duration, FIGURES, Speed};

/// A host of a platform; dense from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostId(pub u32);

/// A link of a platform; dense from 0. Each half of a split-duplex link has its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u32);

/// The first ids of some cables. Both are the same if the directions share one link.
#[derive(Debug, Clone, Copy)]
pub struct Cables {
    up: LinkId,
    down: LinkId,
}

impl Cables {
    pub fn new(up: LinkId, down: LinkId) -> Self {
        Self { up, down }
    }

    #[inline]
    pub fn up(self, index: u32) -> LinkId {
        LinkId(self.up.0 + index)
    }

    #[inline]
    pub fn down(self, index: u32) -> LinkId {
        LinkId(self.down.0 + index)
    }
}

/// What a replay needs to know of a host.
#[derive(Debug, Clone, Copy)]
pub struct Host<'a> {
    /// Of one core.
    pub speed: Speed,
    /// How many computations run at full speed at once.
    pub cores: u32,
    /// A factor on the speed.
    pub speed_profile: Option<&'a Profile>,
}

/// How the flows on a link get along.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sharing {
    /// They share the bandwidth.
    Shared,
    /// Each may take all of it.
    FatPipe,
}

/// What a replay needs to know of a link.
#[derive(Debug, Clone, Copy)]
pub struct Link<'a> {
    /// Until the profile's first event.
    pub bandwidth: Bandwidth,
    /// Until the profile's first event.
    pub latency: Duration,
    /// Whether flows contend.
    pub sharing: Sharing,
    /// Replaces the bandwidth, in bytes a second.
    pub bandwidth_profile: Option<&'a Profile>,
    /// Replaces the latency, in seconds.
    pub latency_profile: Option<&'a Profile>,
}

/// Where something is declared: a byte offset into the platform file.
pub type Origin = Option<usize>;

#[derive(Debug, Clone)]
pub struct HostSpec {
    pub speed: Speed,
    pub cores: u32,
    pub speed_profile: Option<Profile>,
    pub properties: Option<Arc<[(String, String)]>>,
    /// Why its profiles rule it out.
    pub refusal: Option<&'static str>,
    pub origin: Origin,
}

impl HostSpec {
    pub fn new(speed: Speed, cores: u32, origin: Origin) -> Self {
        Self { speed, cores, speed_profile: None, properties: None, refusal: None, origin }
    }

    #[inline]
    pub fn view(&self) -> Host<'_> {
        Host { speed: self.speed, cores: self.cores, speed_profile: self.speed_profile.as_ref() }
    }

    /// Why it cannot run a rank.
    pub fn defect(&self) -> Option<&'static str> {
        if !(self.speed.0 > 0.0 && self.speed.0.is_finite()) {
            Some("its speed is not a positive number")
        } else if self.speed.0 < *FIGURES.start() {
            Some("its speed is below the limit of 1e-30 flops a second")
        } else if self.speed_profile.as_ref().is_some_and(Profile::reaches_zero) {
            Some("its speed profile falls to 0")
        } else {
            self.refusal
        }
    }
}

/// What a link stands for, which decides the what-ifs that reach it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// A cable of the network.
    Cable,
    /// A backbone, limiter, bundle or pool, with its figures as multiples of its cluster's cables'.
    Derived { bandwidth: f64, latency: f64 },
    /// The way between two ranks of one host.
    Loopback,
    /// A device's link to the fabric inside its node.
    Fabric,
}

#[derive(Debug, Clone)]
pub struct LinkSpec {
    pub bandwidth: Bandwidth,
    pub latency: Duration,
    pub sharing: Sharing,
    pub role: Role,
    pub bandwidth_profile: Option<Profile>,
    pub latency_profile: Option<Profile>,
    /// Why the file rules it out.
    pub refusal: Option<&'static str>,
    pub origin: Origin,
}

impl LinkSpec {
    /// A shared cable.
    pub fn new(bandwidth: Bandwidth, latency: Duration, origin: Origin) -> Self {
        Self {
            bandwidth,
            latency,
            sharing: Sharing::Shared,
            role: Role::Cable,
            bandwidth_profile: None,
            latency_profile: None,
            refusal: None,
            origin,
        }
    }

    pub fn loopback(bandwidth: Bandwidth, latency: Duration, origin: Origin) -> Self {
        let cable = Self::new(bandwidth, latency, origin);
        Self { sharing: Sharing::FatPipe, role: Role::Loopback, ..cable }
    }

    /// A shared link that keeps its proportion to this cable under what-ifs.
    pub fn derive(&self, bandwidth: Bandwidth, latency: Duration) -> Self {
        let ratio = |part: f64, cable: f64| match cable > 0.0 {
            true => part / cable,
            false => f64::from(part > 0.0),
        };
        let role = Role::Derived {
            bandwidth: ratio(bandwidth.0, self.bandwidth.0),
            latency: ratio(latency.0, self.latency.0),
        };
        Self { role, ..Self::new(bandwidth, latency, self.origin) }
    }

    /// One link that stands for `width` of these cables side by side.
    pub fn widened(&self, width: u64) -> Self {
        if width == 1 {
            return self.clone();
        }
        let role = Role::Derived { bandwidth: width as f64, latency: 1.0 };
        Self { role, bandwidth: self.bandwidth * width as f64, ..self.clone() }
    }

    #[inline]
    pub fn view(&self) -> Link<'_> {
        Link {
            bandwidth: self.bandwidth,
            latency: self.latency,
            sharing: self.sharing,
            bandwidth_profile: self.bandwidth_profile.as_ref(),
            latency_profile: self.latency_profile.as_ref(),
        }
    }

    /// Why it cannot carry a message.
    pub fn defect(&self) -> Option<&'static str> {
        if self.refusal.is_some() {
            self.refusal
        } else if !(self.bandwidth.0 > 0.0 && self.bandwidth.0.is_finite()) {
            Some("its bandwidth is not a positive number")
        } else if self.bandwidth.0 < *FIGURES.start() {
            Some("its bandwidth is below the limit of 1e-30 bytes a second")
        } else if !(0.0..=*FIGURES.end()).contains(&self.latency.0) {
            Some("its latency is over the limit of 1e30 seconds")
        } else if self.bandwidth_profile.as_ref().is_some_and(Profile::reaches_zero) {
            Some("its bandwidth profile falls to 0")
        } else {
            None
        }
    }
}
