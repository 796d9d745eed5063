//! What a trace holds, counted without any replay.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::action::{Action, Peer};
use super::whole::Trace;
use crate::units::{Bytes, Flops};

/// The make-up of one trace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    /// `named`, `classic`, `tagged` or `native`.
    pub dialect: String,
    /// How many ranks it has.
    pub ranks: u32,
    /// How many communicators, that of the whole job included.
    pub communicators: usize,
    /// How many actions of each kind.
    pub actions: BTreeMap<String, u64>,
    /// In all `compute` lines.
    pub flops: Flops,
    /// Point-to-point messages. Those of collectives depend on the algorithm, and are left out.
    pub messages: u64,
    /// Their bytes.
    pub bytes: Bytes,
    /// The same by size, smallest first.
    pub message_sizes: Vec<SizeBand>,
}

/// The messages of one range of sizes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SizeBand {
    /// The smallest size in the range: 0, or a power of ten.
    pub from: Bytes,
    /// The first size above the range.
    pub below: Bytes,
    /// How many messages.
    pub messages: u64,
    /// Their bytes.
    pub bytes: Bytes,
}

impl Profile {
    /// Counts what is in `trace`.
    pub fn of(trace: &Trace) -> Self {
        // Names are static, so their address is a cheaper key than their letters.
        let mut counts = FxHashMap::<*const str, (&str, u64)>::default();
        let (mut flops, mut bands) = (Flops::ZERO, [SizeBand::default(); 20]);
        for action in (0..trace.ranks()).flat_map(|rank| trace.cursor(rank)) {
            counts.entry(action.name()).or_insert((action.name(), 0)).1 += 1;
            if let Action::Compute(amount) = action {
                flops += amount;
            }
            action.for_each_transfer(|transfer| {
                if !transfer.mode.receives() && transfer.peer != Peer::NULL {
                    let band = &mut bands[transfer.bytes.0.checked_ilog10().unwrap_or(0) as usize];
                    band.messages += 1;
                    band.bytes += transfer.bytes;
                }
            });
        }
        let mut actions = BTreeMap::new();
        counts
            .into_values()
            .for_each(|(name, count)| *actions.entry(name.to_owned()).or_default() += count);
        let sized = |(power, band): (u32, SizeBand)| SizeBand {
            from: Bytes(if power == 0 { 0 } else { 10u64.pow(power) }),
            below: Bytes(10u64.saturating_pow(power + 1)),
            ..band
        };
        Self {
            dialect: trace.format().to_owned(),
            ranks: trace.ranks(),
            communicators: trace.communicators().len(),
            actions,
            flops,
            messages: bands.iter().map(|band| band.messages).sum(),
            bytes: bands.iter().map(|band| band.bytes).sum(),
            message_sizes: (0..)
                .zip(bands)
                .filter(|(_, band)| band.messages > 0)
                .map(sized)
                .collect(),
        }
    }
}
