//! Tries the method on a recording that it has not seen.
//!
//! With three recordings or more, the largest is predicted from the others, and both are replayed.
//! With two, the sizes are fitted through both and prove nothing, so the larger is shrunk to the
//! smaller and only messages are counted. Computation is left out: two recordings of one run differ
//! in it by more than any fault that this could find.

use std::fmt;
use std::sync::Arc;

use super::error::{ExtrapolationError, Refusal};
use super::model::Model;
use super::recording::Recording;
use super::{Knowledge, copy};
use crate::replay::{Watchers, replay};
use crate::scenario::Settings;
use crate::trace::{Trace, Workload};
use crate::words::signed_percent;

const MESSAGES_TOLERANCE: f64 = 0.05;
const TOLERANCE: f64 = 0.10;

/// A cluster on which both the links within a node and the network count. The model is SimGrid's,
/// whose algorithms do not switch on a small error in a size.
const BENCH: [(&str, &str); 5] = [
    ("platform", "infiniband"),
    ("ranks-per-node", "8"),
    ("mpi", "simgrid"),
    ("allreduce", "rdb"),
    (crate::model::simgrid::COMPUTES, "no"),
];

/// How far a prediction of one recording is from it. An error of 0.01 is 1 % too much.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SelfTest {
    /// The ranks of the recording that was copied.
    pub from: u32,
    /// Those of the one that was predicted.
    pub ranks: u32,
    /// In messages, those of collectives included.
    pub messages: f64,
    /// In their bytes, unless the sizes were fitted to this recording.
    pub bytes: Option<f64>,
    /// Likewise in the makespan without computation.
    pub network_time: Option<f64>,
}

/// Nothing if there is only one recording.
pub(super) fn run(model: &Model, known: Knowledge) -> Result<Option<SelfTest>, ExtrapolationError> {
    let [others @ .., largest] = &model.recordings[..] else { return Ok(None) };
    let Some(second) = others.last() else { return Ok(None) };
    // The others may be too small to copy, as eight ranks are in three dimensions.
    let blind = Model::fit(others.to_vec(), known).ok().filter(|blind| {
        blind.targets().check(&largest.layout.grid).is_ok()
            && !second.layout.grid.extents().contains(&1)
    });
    let test = match blind {
        Some(blind) => compare(&blind, largest)?,
        None => {
            model.targets().check(&second.layout.grid).map_err(|_| {
                Refusal::TooFewRanks(second.name.clone())
                    .help("the two largest recordings need at least two ranks along each axis")
            })?;
            SelfTest { bytes: None, network_time: None, ..compare(model, second)? }
        }
    };
    let is_off = |error: Option<f64>| error.is_some_and(|error| error.abs() > TOLERANCE);
    if test.messages.abs() > MESSAGES_TOLERANCE || is_off(test.bytes) || is_off(test.network_time) {
        return Err(Refusal::SelfTest(test.to_string()).help(
            "the limits are 5 % in messages and 10 % in the rest; the recordings must be of one program that does as many steps in each, with its problem scaled by one rule",
        ));
    }
    Ok(Some(test))
}

fn compare(model: &Model, truth: &Recording) -> Result<SelfTest, ExtrapolationError> {
    let predicted = Arc::new(copy::write(model, &truth.layout.grid, None, &|_| ())?);
    let (predicted, recorded) = rayon::join(|| figures(&predicted), || figures(&truth.trace));
    let failed =
        |what: String| move |cause| Refusal::SelfTest(format!("{what} does not replay: {cause}"));
    let recorded = recorded.map_err(failed(truth.name.clone()))?;
    let predicted = predicted.map_err(failed(format!("the prediction of {}", truth.name)))?;
    let error = |figure: usize| match predicted[figure] - recorded[figure] {
        0.0 => 0.0,
        difference => difference / recorded[figure],
    };
    let (from, ranks) = (model.largest().ranks(), truth.ranks());
    Ok(SelfTest {
        from,
        ranks,
        messages: error(0),
        bytes: Some(error(1)),
        network_time: Some(error(2)),
    })
}

/// The messages, the bytes, and the makespan without computation.
fn figures(trace: &Arc<Trace>) -> Result<[f64; 3], String> {
    let (workload, mut settings) = (Workload::single("", Arc::clone(trace)), Settings::default());
    let scenario = BENCH
        .iter()
        .try_for_each(|(key, value)| settings.set(key, value))
        .and_then(|()| settings.scenario(&workload))
        .map_err(|error| error.to_string())?;
    let outcome =
        replay(&workload, &scenario, Watchers::default()).map_err(|error| error.to_string())?;
    let total = |figure: fn(&_) -> u64| outcome.processes.iter().map(figure).sum::<u64>() as f64;
    Ok([total(|process| process.messages), total(|process| process.bytes.0), outcome.makespan.0])
}

/// `64 ranks predicted from 27 are off by +0.0 % in messages, ...`.
impl fmt::Display for SelfTest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { from, ranks, messages, bytes, network_time } = *self;
        write!(
            out,
            "{ranks} ranks predicted from {from} are off by {} in messages",
            signed_percent(messages)
        )?;
        match bytes.zip(network_time) {
            Some((bytes, time)) => write!(
                out,
                ", {} in bytes and {} in network time",
                signed_percent(bytes),
                signed_percent(time)
            ),
            None => out.write_str("; sizes are not tested without a third recording"),
        }
    }
}
