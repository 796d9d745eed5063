//! The settings of `--log`. A category has those of the nearest one above it that has any.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::{Channel, Layout, LogError, LogProblem, Topic};
use crate::diagnostic::excerpt;

/// From the most talkative.
const THRESHOLDS: [&str; 7] = ["trace", "debug", "verbose", "info", "warning", "error", "critical"];
const VERBOSE: usize = 2;
const INFO: usize = 3;

/// Where lines go.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Sink {
    /// Standard error.
    #[default]
    Stderr,
    /// Standard output.
    Stdout,
    /// A file, which they replace.
    File(PathBuf),
}

#[derive(Debug, Default)]
struct Category {
    threshold: Option<usize>,
    layout: Option<Layout>,
    sink: Option<Sink>,
    /// Whether its lines are kept from the categories above it, which a layout or a sink implies.
    is_closed: bool,
}

/// All that `--log` has said.
#[derive(Debug, Default)]
pub struct LogSettings {
    categories: IndexMap<String, Category>,
    hides_locations: bool,
}

impl LogSettings {
    /// Applies one setting, such as `smpi_replay.thresh:verbose`.
    pub fn apply(&mut self, text: &str) -> Result<(), LogError> {
        if text == "no_loc" {
            self.hides_locations = true;
            return Ok(());
        }
        let parts = text
            .split_once('.')
            .and_then(|(category, rest)| Some((category, rest.split_once([':', '='])?)));
        let (category, (name, value)) = parts.ok_or_else(|| LogProblem::Shape(excerpt(text)))?;
        let category = self.categories.entry(category.to_owned()).or_default();
        // Any beginning of a setting's name stands for it, and no name at all for the threshold.
        if "threshold".starts_with(name) {
            let threshold = THRESHOLDS.iter().position(|known| known.eq_ignore_ascii_case(value));
            category.threshold = Some(threshold.ok_or(LogProblem::Threshold(excerpt(value)))?);
            return Ok(());
        } else if "fmt".starts_with(name) {
            category.layout = Some(Layout::parse(value)?);
        } else if "additivity".starts_with(name) {
            if !["no", "off", "0"].iter().any(|no| no.eq_ignore_ascii_case(value)) {
                return Err(LogProblem::Additivity(excerpt(text)).into());
            }
        } else if "appender".starts_with(name) {
            category.sink = Some(match (value, value.strip_prefix("file:")) {
                ("stderr", _) => Sink::Stderr,
                ("stdout", _) => Sink::Stdout,
                (_, Some(path)) if !path.is_empty() => Sink::File(path.into()),
                _ => return Err(LogProblem::Appender(excerpt(value)).into()),
            });
        } else {
            return Err(LogProblem::Setting(excerpt(name)).into());
        }
        category.is_closed = true;
        Ok(())
    }

    /// The categories that are asked for lines about SimGrid's own workings, which do not exist here.
    pub fn unmet(&self) -> impl Iterator<Item = &str> {
        self.categories.iter().filter_map(|(name, category)| {
            let met = if name == Topic::Action.origin().category { VERBOSE } else { INFO };
            (category.threshold? < met).then_some(name.as_str())
        })
    }

    /// How the lines of a topic are written; `None` if they are not.
    pub fn channel(&self, topic: Topic) -> Option<Channel> {
        let lineage = [topic.origin().category, "smpi", "root"];
        let lineage = || lineage.iter().filter_map(|name| self.categories.get(*name));
        let threshold = lineage().find_map(|category| category.threshold).unwrap_or(INFO);
        let (layout, sink) = match lineage().find(|category| category.is_closed) {
            Some(Category { layout: None, sink: None, .. }) => return None,
            Some(category) => (category.layout.clone(), category.sink.clone()),
            None => (None, None),
        };
        (threshold <= if topic.is_verbose() { VERBOSE } else { INFO }).then(|| Channel {
            topic,
            layout: layout.unwrap_or_else(|| Layout::default_for(topic, !self.hides_locations)),
            sink: sink.unwrap_or_default(),
        })
    }
}
