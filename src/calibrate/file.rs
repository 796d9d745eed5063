//! The TOML platform that a calibration writes.

use std::fmt::{self, Display};

use indexmap::IndexMap;
use toml::Value;

use super::error::{CalibrationError, CalibrationProblem};
use crate::model::{keys, simgrid};
use crate::trace::CollectiveKind;

/// In the order in which they are written; the first has the keys that are in no table.
const TABLES: [&str; 5] = ["", "node", "network", "mpi", "model"];

/// The keys of `--set` that have another name in a file.
const RENAMED: [(&str, &str); 5] = [
    ("bandwidth", "network.bandwidth"),
    ("latency", "network.latency"),
    ("speed", "node.speed"),
    ("ranks-per-node", "node.ranks"),
    (keys::MPI, "mpi.library"),
];

/// The keys of `--set` that a platform file cannot hold.
const OF_A_RUN: [&str; 6] = ["platform", "hostfile", "map", "table", "contention", "network"];

#[derive(Debug, Clone)]
struct Entry {
    value: Value,
    /// Where it comes from, for the reader.
    remark: Option<&'static str>,
}

/// Values by dotted key.
#[derive(Debug, Clone, Default)]
pub(super) struct PlatformFile(IndexMap<String, Entry>);

impl PlatformFile {
    /// Sets what `--set key=text` would.
    pub fn state(&mut self, key: &str, text: &str) -> Result<(), CalibrationError> {
        let (key, text) = (key.trim(), text.trim());
        let option = match CollectiveKind::from_name(key) {
            Some(kind) => Some(simgrid::Setting::algorithm(kind, text)),
            None if key == "selector" => Some(simgrid::Setting::selector(text)),
            None => key.contains('/').then(|| simgrid::Setting::new(key, text)),
        };
        let key = match option.transpose().map_err(crate::scenario::ScenarioError::from)? {
            Some(setting) => format!("options.{}", setting.name),
            None if OF_A_RUN.contains(&key) => {
                return Err(CalibrationProblem::NotOfAPlatform(key.to_owned()).into());
            }
            None => RENAMED
                .iter()
                .find(|(name, _)| *name == key)
                .map_or(key, |(_, renamed)| renamed)
                .to_owned(),
        };
        self.0.insert(key, Entry { value: keys::typed(text), remark: None });
        Ok(())
    }

    /// Sets `key`, unless it has a value already.
    pub fn fill(
        &mut self,
        key: &str,
        value: impl Into<Value>,
        remark: impl Into<Option<&'static str>>,
    ) {
        self.0
            .entry(key.to_owned())
            .or_insert(Entry { value: value.into(), remark: remark.into() });
    }

    /// The value of `key`, as it would be typed.
    pub fn get(&self, key: &str) -> Option<String> {
        self.0.get(key).map(|entry| keys::plain_text(&entry.value))
    }
}

impl Display for PlatformFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tables: IndexMap<&str, Vec<_>> = TABLES.map(|table| (table, Vec::new())).into();
        for (key, entry) in &self.0 {
            let (table, field) = key.split_once('.').unwrap_or(("", key));
            tables.entry(table).or_default().push((field, entry));
        }
        for (table, entries) in tables.into_iter().filter(|(_, entries)| !entries.is_empty()) {
            if !table.is_empty() {
                writeln!(out, "\n[{table}]")?;
            }
            for (field, Entry { value, remark }) in entries {
                remark.iter().try_for_each(|remark| writeln!(out, "# {remark}"))?;
                match table {
                    "options" => write!(out, "{} = ", Value::from(field))?,
                    _ => write!(out, "{field} = ")?,
                }
                match value.as_array().filter(|items| items.iter().all(Value::is_table)) {
                    Some(pieces) => {
                        writeln!(out, "[")?;
                        pieces.iter().try_for_each(|piece| writeln!(out, "  {piece},"))?;
                        writeln!(out, "]")?;
                    }
                    None => writeln!(out, "{value}")?,
                }
            }
        }
        Ok(())
    }
}
