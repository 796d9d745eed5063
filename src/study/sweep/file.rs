//! Study files.
//!
//! Serde checks the shape, and gives the JSON Schema. Settings are then taken from the document
//! itself, which keeps their order, their lines and their spelling.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Setting, Study, TRACE, Variation};
use crate::diagnostic::{SourceLine, excerpt};
use crate::input;
use crate::platform::BUILTINS;
use crate::study::gate::{Gate, Limits};
use crate::study::{StudyError, StudyProblem};
use crate::trace::{ReadOptions, limits};

const VERSION: u32 = 1;
const FILE_KEYS: [&str; 5] =
    [TRACE, "platform", "hostfile", "table", crate::model::simgrid::SPEEDUPS];

/// A study file, in TOML. Its paths are relative to its own folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[allow(dead_code, reason = "the values are read from the document, with their lines")]
pub struct StudyFile {
    /// The version of this format, which is 1.
    version: Option<u32>,
    /// The trace, or a list of its rank files. For several traces, vary `trace`.
    trace: Option<Values>,
    /// SimGrid XML, a TOML platform or a built-in name.
    platform: Option<String>,
    /// Hosts to put the ranks on.
    hostfile: Option<String>,
    /// block, cyclic or random:SEED.
    map: Option<String>,
    /// How many ranks each host takes.
    ranks_per_node: Option<Scalar>,
    /// How to read the trace, if it cannot be told: named, classic, tagged or native.
    dialect: Option<String>,
    /// The number of ranks, if the last ones have no lines.
    ranks: Option<Scalar>,
    /// Bytes in an element of a derived datatype.
    derived_bytes: Option<Scalar>,
    /// Whether to skip calls that are not modelled, instead of refusing the trace.
    #[serde(default)]
    skip_unmodelled: bool,
    /// The flops that a second between calls counts for, in OTF2 and DUMPI, such as "10Gf".
    traced_speed: Option<Scalar>,
    /// SimGrid options for every point, as with --cfg.
    cfg: Option<BTreeMap<String, Values>>,
    /// What-ifs for every point, as with --set.
    set: Option<BTreeMap<String, Values>>,
    /// The axes: for each key, a list of values and ranges, or one range.
    vary: Option<BTreeMap<String, Values>>,
    /// Limits that points must meet.
    #[serde(default)]
    gate: Vec<GateTable>,
}

/// Limits on some points, or on all.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[allow(dead_code, reason = "the values are read from the document, with their lines")]
struct GateTable {
    /// Only the points that have this value, or one of these, on each of these axes.
    r#where: Option<BTreeMap<String, Values>>,
    /// The longest that a point may take, such as "1.5s".
    max_makespan: Option<Scalar>,
    /// The most messages that a point may send.
    max_messages: Option<Scalar>,
    /// The most bytes that a point may send, such as "2GB".
    max_bytes: Option<Scalar>,
    /// The JSON result of an earlier sweep or run.
    baseline: Option<String>,
    /// How much slower than its baseline a point may be, in percent.
    max_regression: Option<Scalar>,
    /// How many more messages, and bytes, than its baseline a point may send, in percent.
    max_traffic_regression: Option<Scalar>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("type" = ["string", "number"]))]
struct Scalar(#[schemars(with = "serde_json::Value")] IgnoredAny);

/// A value, a list of values or, for a dotted key, a table of them.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("type" = ["string", "number", "boolean", "array", "object"]))]
struct Values(#[schemars(with = "serde_json::Value")] IgnoredAny);

type Node<'t> = Spanned<DeValue<'t>>;

impl Study {
    /// Reads a study file; none if `path` is a TOML list of jobs, which is a trace.
    pub fn load(path: &Path) -> Result<Option<Self>, StudyError> {
        let text = input::read_text(path)?;
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1);
        let reader = Reader { path, text: &text, starts: [0].into_iter().chain(lines).collect() };
        let malformed = |error: toml::de::Error| {
            StudyError::from(StudyProblem::Malformed(error.message().to_owned()))
                .at(error.span().map(|span| reader.line(span.start)))
        };
        let document = DeValue::Table(DeTable::parse(&text).map_err(malformed)?.into_inner());
        if document.get("job").is_some() {
            return Ok(None);
        }
        if let Some(found) = reader.parsed(&document, "version")?.filter(|found| *found > VERSION) {
            return Err(StudyProblem::Newer { path: path.to_owned(), found }.into());
        }
        toml::from_str::<StudyFile>(&text).map_err(malformed)?;
        reader.study(&document).map(Some)
    }
}

struct Reader<'t> {
    path: &'t Path,
    text: &'t str,
    /// Where each line starts.
    starts: Vec<usize>,
}

impl Reader<'_> {
    fn study(&self, document: &DeValue<'_>) -> Result<Study, StudyError> {
        let mut study = Study { file: Some(self.path.to_owned()), ..Study::default() };
        if let Some(trace) = document.get(TRACE) {
            study.trace = self.settings(TRACE, trace)?;
        }
        study.read = ReadOptions {
            dialect: self.parsed(document, "dialect")?,
            ranks: self.parsed(document, "ranks")?,
            derived_bytes: self.parsed(document, "derived-bytes")?,
            skip_unmodelled: self.parsed(document, "skip-unmodelled")?.unwrap_or(false),
            traced_speed: self.parsed(document, "traced-speed")?,
        };
        let is_unfit = study
            .read
            .traced_speed
            .is_some_and(|speed| !ReadOptions::TRACED_SPEEDS.contains(&speed));
        if let Some(speed) = document.get("traced-speed").filter(|_| is_unfit) {
            return Err(self.error(speed, "expected a speed from 1Mf to 10Tf".to_owned()));
        }
        let is_out_of_range = study.read.ranks.is_some_and(|n| !(1..=limits::RANKS).contains(&n));
        if let Some(ranks) = document.get("ranks").filter(|_| is_out_of_range) {
            return Err(self.error(ranks, format!("expected from 1 to {} ranks", limits::RANKS)));
        }
        for key in ["platform", "hostfile", "map", "ranks-per-node"] {
            study.fixed.extend(document.get(key).map(|node| self.setting(key, node)).transpose()?);
        }
        for (name, node) in entries(document.get("cfg")) {
            study.fixed.push(Setting { is_option: true, ..self.setting(&name, node)? });
        }
        for (key, node) in entries(document.get("set")) {
            study.fixed.push(self.setting(&key, node)?);
        }
        for (key, node) in entries(document.get("vary")) {
            study.varied.push(Variation::new(&key, self.settings(&key, node)?)?);
        }
        let gates = document.get("gate").and_then(|gates| gates.get_ref().as_array());
        for table in gates.into_iter().flat_map(|gates| gates.iter()) {
            study.gates.extend(self.gates(table)?);
        }
        Ok(study)
    }

    fn gates(&self, node: &Node<'_>) -> Result<Vec<Gate>, StudyError> {
        let table = node.get_ref();
        let mut only = Vec::new();
        for (key, node) in entries(table.get("where")) {
            let values = Variation::new(&key, self.settings(&key, node)?)?.values;
            only.push((key, values.into_iter().map(|value| value.label).collect()));
        }
        let baseline: Option<String> = self.parsed(table, "baseline")?;
        let limits = Limits {
            max_makespan: self.parsed(table, "max-makespan")?,
            max_messages: self.parsed(table, "max-messages")?,
            max_bytes: self.parsed(table, "max-bytes")?,
            baseline: baseline.map(|baseline| self.folder().join(baseline)),
            max_regression: self.parsed(table, "max-regression")?,
            max_traffic_regression: self.parsed(table, "max-traffic-regression")?,
        };
        let line = self.line(node.span().start);
        let mut gates = Gate::all(&limits).map_err(|error| error.at(line.clone()))?;
        if gates.is_empty() {
            return Err(StudyError::from(StudyProblem::IncompleteGate).at(line));
        }
        for gate in &mut gates {
            gate.only = only.clone();
            gate.line = Some(line.clone());
        }
        Ok(gates)
    }

    /// One value, or each of a list.
    fn settings(&self, key: &str, node: &Node<'_>) -> Result<Vec<Setting>, StudyError> {
        match node.get_ref().as_array() {
            Some(list) if list.is_empty() => {
                Err(StudyError::from(StudyProblem::EmptyValue(excerpt(key)))
                    .at(self.line(node.span().start)))
            }
            Some(list) => list.iter().map(|node| self.setting(key, node)).collect(),
            None => Ok(vec![self.setting(key, node)?]),
        }
    }

    fn setting(&self, key: &str, node: &Node<'_>) -> Result<Setting, StudyError> {
        let mut setting = Setting::new(key, &self.scalar(key, node)?);
        setting.line = Some(self.line(node.span().start));
        if FILE_KEYS.contains(&key) {
            let file = self.folder().join(&setting.label);
            let is_builtin = key == "platform" && BUILTINS.iter().any(|b| b.name == setting.label);
            if !is_builtin || file.is_file() {
                setting.value = Setting::file(key, &file)?.value;
            }
        }
        Ok(setting)
    }

    fn scalar(&self, key: &str, node: &Node<'_>) -> Result<String, StudyError> {
        match node.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Integer(_) | DeValue::Float(_) | DeValue::Boolean(_) => {
                Ok(self.text[node.span()].replace('_', ""))
            }
            _ => Err(self.error(node, format!("expected one value for `{}`", excerpt(key)))),
        }
    }

    fn parsed<T>(&self, table: &DeValue<'_>, key: &str) -> Result<Option<T>, StudyError>
    where
        T: std::str::FromStr<Err: std::fmt::Display>,
    {
        let parse = |node| {
            let text = self.scalar(key, node)?;
            text.parse().map_err(|error| self.error(node, format!("{key}: {error}")))
        };
        table.get(key).map(parse).transpose()
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn line(&self, offset: usize) -> SourceLine {
        let number = self.starts.partition_point(|start| *start <= offset);
        let end = self.starts.get(number).copied().unwrap_or(self.text.len());
        SourceLine::new(self.path, number as u64, &self.text[self.starts[number - 1]..end])
    }

    fn error(&self, node: &Node<'_>, message: impl Into<String>) -> StudyError {
        StudyError::from(StudyProblem::Malformed(message.into())).at(self.line(node.span().start))
    }
}

/// The entries of a table in the order written, with `a.b = 1` as the one key `a.b`.
fn entries<'n, 't>(table: Option<&'n Node<'t>>) -> Vec<(String, &'n Node<'t>)> {
    let mut found = Vec::new();
    for (key, node) in table.and_then(|node| node.get_ref().as_table()).into_iter().flatten() {
        match node.get_ref() {
            DeValue::Table(inner) if !inner.is_empty() => found.extend(
                entries(Some(node)).into_iter().map(|(rest, node)| (format!("{key}.{rest}"), node)),
            ),
            _ => found.push((key.to_string(), node)),
        }
    }
    found.sort_by_key(|(_, node)| node.span().start);
    found
}
