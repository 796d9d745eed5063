//! Settings as the user typed them.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Settings by key, with values as typed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Map<String, Value>")]
#[schemars(with = "BTreeMap<String, String>")]
pub struct Labels(pub Vec<(String, String)>);

impl Labels {
    /// The values of a key that comes twice are joined, in order.
    pub(super) fn joined<'s>(settings: impl IntoIterator<Item = (&'s String, &'s String)>) -> Self {
        let mut values = IndexMap::<&String, Vec<&str>>::new();
        for (key, value) in settings {
            values.entry(key).or_default().push(value);
        }
        Self(values.into_iter().map(|(key, values)| (key.clone(), values.join(" "))).collect())
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    /// The same, in an order that does not depend on that of the axes.
    pub(crate) fn sorted(&self) -> BTreeMap<String, String> {
        self.0.iter().cloned().collect()
    }
}

impl Serialize for Labels {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl TryFrom<Map<String, Value>> for Labels {
    type Error = &'static str;

    fn try_from(map: Map<String, Value>) -> Result<Self, Self::Error> {
        let label = |(key, value)| match value {
            Value::String(value) => Ok((key, value)),
            _ => Err("expected settings whose values are strings"),
        };
        map.into_iter().map(label).collect::<Result<_, _>>().map(Self)
    }
}

/// `bandwidth=x2 latency=1us`.
impl fmt::Display for Labels {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, (key, value))| {
            write!(out, "{}{key}={value}", if position == 0 { "" } else { " " })
        })
    }
}
