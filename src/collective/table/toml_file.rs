//! Decision tables as TOML.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Spanned;
use toml::de::DeTable;

use super::{DecisionTable, Rule, decision_size};
use crate::collective::choice::{Choice, exact_size};
use crate::collective::error::{CollectiveError, CollectiveProblem};
use crate::diagnostic::{SourceLine, excerpt};
use crate::trace::CollectiveKind;
use crate::units::Bytes;

/// The version of the format that is written, and the newest that is read.
const SCHEMA: u64 = 1;

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a rule, such as { below = \"8KiB\", algorithm = \"rdb\" }"
)]
struct WrittenRule {
    ranks: Option<Spanned<NumberOrText>>,
    from: Option<Spanned<NumberOrText>>,
    below: Option<Spanned<NumberOrText>>,
    algorithm: Spanned<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a whole number that is not negative, or text in quotes")]
enum NumberOrText {
    Number(u64),
    Text(String),
}

pub fn parse(path: &Path, text: &str) -> Result<DecisionTable, CollectiveError> {
    Source { path, text }.table()
}

struct Source<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Source<'_> {
    fn line(&self, span: Range<usize>) -> SourceLine {
        SourceLine::at_offset(self.path, self.text, span.start)
    }

    fn error(&self, span: Range<usize>, message: impl fmt::Display) -> CollectiveError {
        let problem = CollectiveProblem::BadTable(excerpt(&message.to_string()));
        CollectiveError::from(problem).at(self.line(span))
    }

    fn toml_error(&self, error: toml::de::Error) -> CollectiveError {
        self.error(error.span().unwrap_or_default(), error.message())
    }

    fn table(&self) -> Result<DecisionTable, CollectiveError> {
        let toml_error = |error| self.toml_error(error);
        let mut entries = DeTable::parse(self.text).map_err(toml_error)?.into_inner();
        if let Some(schema) = entries.remove("schema") {
            let span = schema.span();
            if u64::deserialize(schema.into_deserializer()).map_err(toml_error)? != SCHEMA {
                return Err(self.error(span, format!("this release reads schema {SCHEMA} only")));
            }
        }
        let mut lists = BTreeMap::new();
        for (key, value) in entries {
            let Some(kind) = CollectiveKind::from_name(key.get_ref()) else {
                let error = self.error(key.span(), format!("`{key}` is not a collective"));
                return Err(
                    error.suggest(key.get_ref(), CollectiveKind::ALL.map(|kind| kind.name()))
                );
            };
            let rules = Vec::<WrittenRule>::deserialize(value.into_deserializer());
            if lists.insert(kind, rules.map_err(toml_error)?).is_some() {
                return Err(self.error(key.span(), format!("{kind} has two lists of rules")));
            }
        }
        let mut table = DecisionTable::default();
        for (kind, rules) in lists {
            for rule in rules {
                table.push(self.rule(kind, &rule)?);
            }
        }
        Ok(table)
    }

    fn rule(&self, kind: CollectiveKind, written: &WrittenRule) -> Result<Rule, CollectiveError> {
        let name = &written.algorithm;
        let choice = Choice::named(kind, name.get_ref())
            .map_err(|error| error.at(self.line(name.span())))?;
        let mut rule = Rule::always(choice);
        if let Some(ranks) = &written.ranks {
            rule.ranks = rank_range(ranks.get_ref()).ok_or_else(|| {
                self.error(ranks.span(), "expected ranks such as 16, \"8-15\" or \"64+\"")
            })?;
        }
        if let Some(from) = &written.from {
            rule.from = self.size(kind, from)?;
        }
        if let Some(below) = &written.below {
            let end = self.size(kind, below)?;
            if end <= rule.from {
                return Err(self.error(below.span(), "this rule covers no size"));
            }
            rule.below = Some(end);
        }
        Ok(rule)
    }

    fn size(
        &self,
        kind: CollectiveKind,
        size: &Spanned<NumberOrText>,
    ) -> Result<u64, CollectiveError> {
        if decision_size(kind, 0, &[], 1, 1).is_none() {
            let message = format!("{kind} has no size that all its ranks agree on");
            return Err(self.error(size.span(), message).help("choose by `ranks` alone"));
        }
        match size.get_ref() {
            NumberOrText::Number(bytes) => Ok(*bytes),
            NumberOrText::Text(text) => match text.parse() {
                Ok(Bytes(bytes)) => Ok(bytes),
                Err(error) => Err(self.error(size.span(), error)),
            },
        }
    }
}

fn rank_range(written: &NumberOrText) -> Option<RangeInclusive<u32>> {
    let number = |text: &str| text.trim().parse::<u32>().ok();
    let (fewest, most) = match written {
        NumberOrText::Number(ranks) => u32::try_from(*ranks).ok().map(|ranks| (ranks, ranks))?,
        NumberOrText::Text(text) => match (text.trim().strip_suffix('+'), text.split_once('-')) {
            (Some(fewest), _) => (number(fewest)?, u32::MAX),
            (_, Some((fewest, most))) => (number(fewest)?, number(most)?),
            _ => (number(text)?, number(text)?),
        },
    };
    (fewest.max(1) <= most).then_some(fewest..=most)
}

pub fn write(table: &DecisionTable, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    writeln!(out, "schema = {SCHEMA}")?;
    for kind in CollectiveKind::ALL.into_iter().filter(|kind| !table.rules(*kind).is_empty()) {
        writeln!(out, "\n{kind} = [")?;
        table.rules(kind).iter().try_for_each(|rule| writeln!(out, "  {rule},"))?;
        writeln!(out, "]")?;
    }
    Ok(())
}

/// An inline TOML table.
impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("{ ")?;
        match (*self.ranks.start(), *self.ranks.end()) {
            (..=1, u32::MAX) => {}
            (fewest, most) if fewest == most => write!(out, "ranks = {most}, ")?,
            _ => write!(out, "ranks = \"{}\", ", self.ranks_as_text())?,
        }
        if self.from > 0 {
            write!(out, "from = {}, ", size_value(self.from))?;
        }
        if let Some(below) = self.below {
            write!(out, "below = {}, ", size_value(below))?;
        }
        write!(out, "algorithm = \"{}\" }}", self.choice)
    }
}

/// A TOML value that reads back as exactly `bytes`, which is not 0.
fn size_value(bytes: u64) -> String {
    if bytes.is_multiple_of(1024) {
        format!("\"{}\"", exact_size(bytes))
    } else {
        bytes.to_string()
    }
}
