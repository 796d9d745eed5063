//! Our own keys of the model, as a TOML platform, `--set` and `--vary` name them.

use std::str::FromStr;

use serde::Deserialize;
use strum::{IntoEnumIterator, VariantNames};
use toml::Value;

use super::error::bad_value;
use super::{Adjustment, Change, ENVELOPE_BYTES, Figure, ModelError, ModelProblem, Piecewise};
use crate::diagnostic::excerpt;
use crate::units::{Bandwidth, Bytes, Duration, FIGURES, UnitError};

/// The key that chooses the library on the command line.
pub const MPI: &str = "mpi";
const LIBRARY: &str = "mpi.library";
pub(super) const TRANSPORT: &str = "mpi.transport";
pub(super) const NOISE_SEED: &str = "noise.seed";
pub(super) const PROGRESS: &str = "mpi.progress";

type Reader = fn(&str, &Value) -> Result<Change, ModelError>;

/// The keys that are not a [`Figure`].
const KEYS: [(&str, Reader); 11] = [
    (MPI, |key, value| word(key, value).map(Change::Library)),
    (LIBRARY, |key, value| word(key, value).map(Change::Library)),
    (TRANSPORT, |key, value| word(key, value).map(Change::Wire)),
    (PROGRESS, |key, value| word(key, value).map(Change::Progress)),
    ("sharing", |key, value| word(key, value).map(Change::Sharing)),
    ("model.base", |key, value| word(key, value).map(Change::Base)),
    ("model.latency_factors", |key, value| factors(key, value).map(Change::LatencyFactors)),
    ("model.bandwidth_factors", |key, value| factors(key, value).map(Change::BandwidthFactors)),
    ("model.node_latency_factors", |key, value| {
        factors(key, value).map(Change::NodeLatencyFactors)
    }),
    ("model.node_bandwidth_factors", |key, value| {
        factors(key, value).map(Change::NodeBandwidthFactors)
    }),
    (NOISE_SEED, |key, value| {
        let text = plain_text(value);
        text.parse()
            .map(Change::NoiseSeed)
            .map_err(|_| bad_value(key, &text, "a whole number from 0"))
    }),
];

/// Every key.
pub fn all() -> impl Iterator<Item = &'static str> + Clone {
    KEYS.iter().map(|(key, _)| *key).chain(Figure::iter().map(Figure::key))
}

/// Whether `key` is one of them, or a mistake in one of their tables.
pub fn is_in_their_tables(key: &str) -> bool {
    all().any(|known| known.split('.').next() == key.split('.').next())
}

/// The change that gives `key` this value of a TOML file.
pub fn change(key: &str, value: &Value) -> Result<Change, ModelError> {
    if let Some((_, read)) = KEYS.iter().find(|(known, _)| *known == key) {
        return read(key, value);
    }
    match key.parse() {
        Ok(figure) => Ok(Change::Figure(figure, adjustment(figure, &plain_text(value))?)),
        Err(_) => Err(ModelError::from(ModelProblem::UnknownKey(excerpt(key)))
            .help(format!("the keys are {}", all().collect::<Vec<_>>().join(", ")))
            .suggest(key, all())),
    }
}

/// A value of the command line as it would be read from a file, where text has quotes.
pub fn typed(text: &str) -> Value {
    text.parse().unwrap_or_else(|_| Value::from(text))
}

/// A value of a file as it would be typed on the command line.
pub fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn word<T: FromStr + VariantNames>(key: &str, value: &Value) -> Result<T, ModelError> {
    let text = plain_text(value);
    let expected = || format!("one of {}", T::VARIANTS.join(", "));
    text.to_ascii_lowercase().parse().map_err(|_| bad_value(key, &text, expected()))
}

fn adjustment(figure: Figure, text: &str) -> Result<Adjustment, ModelError> {
    use Figure::*;
    let refuse = |expected: &str| bad_value(figure.key(), text, expected);
    let may_be_zero = matches!(
        figure,
        EagerLimit | NodeEagerLimit | Overhead | NodeOverhead | NoiseDuration | FileLatency
    );
    let check = |number: f64| match number {
        _ if FIGURES.contains(&number) => Ok(number),
        0.0 if may_be_zero => Ok(number),
        _ if may_be_zero => Err(refuse("0, or a value from 1e-30 to 1e30")),
        _ => Err(refuse("a value from 1e-30 to 1e30")),
    };
    if let Some(factor) = Adjustment::factor_in(text) {
        let factor = factor.parse().map_err(|_| refuse("a factor, such as x2 or x0.5"))?;
        return check(factor).map(Adjustment::by);
    }
    let in_unit = |parsed: Result<f64, UnitError>| parsed.map_err(|error| refuse(error.expected));
    let number = |expected, is_valid: fn(&f64) -> bool| {
        text.trim().parse().ok().filter(is_valid).ok_or_else(|| refuse(expected))
    };
    let value = match figure {
        EagerLimit | NodeEagerLimit => in_unit(text.parse().map(|Bytes(size)| size as f64)),
        Overhead | NodeOverhead | NoisePeriod | NoiseDuration | FileLatency => {
            in_unit(text.parse().map(|Duration(seconds)| seconds))
        }
        MemoryBandwidth | ReduceBandwidth | FileNodeBandwidth | FileBandwidth => {
            in_unit(text.parse().map(|Bandwidth(rate)| rate))
        }
        MessageRate => number("messages a second, such as 1e8", |_| true),
        PairShare | PayloadShare => number("a share above 0, up to 1", |share| *share <= 1.0),
        BusyLatency => number("a factor from 1", |factor| *factor >= 1.0),
    };
    check(value?).map(Adjustment::to)
}

/// The factor for messages of `from` bytes or more, up to the next piece.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Piece {
    from: Value,
    factor: f64,
}

fn factors(key: &str, value: &Value) -> Result<Piecewise<f64>, ModelError> {
    let refuse =
        |rule: &str| ModelError::from(ModelProblem::Inconsistent(format!("{key}: {rule}")));
    let pieces =
        Vec::<Piece>::deserialize(value.clone()).map_err(|error| refuse(error.message()))?;
    let mut bands = vec![(0, 1.0)];
    for Piece { from, factor } in pieces {
        let Bytes(from) = plain_text(&from).parse().map_err(|error| refuse(&format!("{error}")))?;
        // A band starts just above its threshold, and goes by the size with the envelope.
        let threshold = from.saturating_add(ENVELOPE_BYTES - 1);
        if bands.last().is_some_and(|(last, _)| *last >= threshold) {
            return Err(refuse("each `from` must be above the one before"));
        } else if !FIGURES.contains(&factor) {
            return Err(refuse("each `factor` must be above 0, from 1e-30 to 1e30"));
        }
        bands.push((threshold, factor));
    }
    Ok(Piecewise::new(1.0, bands))
}
