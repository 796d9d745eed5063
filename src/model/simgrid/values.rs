//! The values of SimGrid's options, as they are written.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::diagnostic::SourceLine;
use crate::input;
use crate::model::{InfinibandFactors, ModelError, ModelProblem, Overhead, Piecewise};
use crate::units::{Duration, FIGURES};

/// 0 or a number among [`FIGURES`], which may have a unit of time.
pub(super) fn number(text: &str) -> Option<f64> {
    tiny_number(text).filter(|number| *number == 0.0 || FIGURES.contains(number))
}

/// A number that nothing is divided by, and that may therefore be as small as a regression left it.
fn tiny_number(text: &str) -> Option<f64> {
    let Duration(number) = text.parse().ok()?;
    (0.0..=*FIGURES.end()).contains(&number).then_some(number)
}

pub(super) fn seconds(text: &str) -> Option<Duration> {
    number(text).map(Duration)
}

/// A yes or a no, in any of SimGrid's spellings.
pub fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "yes" | "1" | "on" | "true" => Some(true),
        "no" | "0" | "off" | "false" => Some(false),
        _ => None,
    }
}

/// `threshold:numbers;threshold:numbers;...`, or one bare number.
fn table<T: Copy>(
    text: &str,
    below: T,
    value: impl Fn(&[&str]) -> Option<T>,
) -> Option<Piecewise<T>> {
    if !text.contains(':') {
        return Some(Piecewise::constant(value(&[text])?));
    }
    let band = |entry: &str| {
        let fields: Vec<&str> = entry.split(':').collect();
        Some((number(fields[0])? as u64, value(&fields[1..])?))
    };
    let bands = text.split(';').filter(|entry| !entry.trim().is_empty()).map(band);
    Some(Piecewise::new(below, bands.collect::<Option<_>>()?))
}

/// A table of factors that pass `is_valid`. Sizes below every band have the factor 1.
pub(super) fn factors(text: &str, is_valid: fn(&f64) -> bool) -> Option<Piecewise<f64>> {
    table(text, 1.0, |fields| match fields {
        [factor] => number(factor).filter(is_valid),
        _ => None,
    })
}

pub(super) fn overhead(text: &str) -> Option<Overhead> {
    let costs = |fields: &[&str]| {
        let numbers: Vec<f64> = fields.iter().copied().map(tiny_number).collect::<Option<_>>()?;
        Some((*numbers.first()?, numbers.get(1).copied().unwrap_or(0.0)))
    };
    table(text, (0.0, 0.0), costs).map(Overhead::new)
}

pub(super) fn infiniband(text: &str) -> Option<InfinibandFactors> {
    let factors = text.split(';').map(|part| number(part).filter(|factor| *factor > 0.0));
    let [receiving, sending, crowded] = factors.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some(InfinibandFactors { receiving, sending, crowded })
}

/// A header line, then `"file:line:file:line",ratio` a line.
pub(super) fn read_speedups(path: &Path) -> Result<FxHashMap<String, f64>, ModelError> {
    let text = input::read_text(path).map_err(ModelProblem::Input)?;
    let mut reader =
        csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    let row = |row: csv::Result<csv::StringRecord>| {
        let row = row.unwrap_or_default();
        let ratio = row.get(1).and_then(number).filter(|ratio| *ratio > 0.0 && row.len() == 2);
        let offset = row.position().map_or(0, |position| position.byte() as usize + 1);
        let ratio = ratio.ok_or_else(|| {
            ModelError::from(ModelProblem::BadSpeedup)
                .at(SourceLine::at_offset(path, &text, offset))
        })?;
        Ok((row[0].to_owned(), ratio))
    };
    reader.records().map(row).collect()
}
