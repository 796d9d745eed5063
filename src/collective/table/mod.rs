//! Decision tables: an algorithm by collective, rank count and message size.

mod open_mpi_file;
mod toml_file;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use super::call::elements;
use super::choice::Choice;
use super::error::{CollectiveError, CollectiveProblem};
use super::task::Task;
use crate::diagnostic::SourceLine;
use crate::input;
use crate::trace::CollectiveKind;

/// One line of a decision table.
#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    /// The sizes of communicator that it is for.
    pub ranks: RangeInclusive<u32>,
    /// The least size that it is for, as [`TableFormat::size`] measures it.
    pub from: u64,
    /// The least size that it is no longer for.
    pub below: Option<u64>,
    /// The algorithm, and with it the collective.
    pub choice: Choice,
}

impl Rule {
    /// The rule that gives `choice` to every call of its collective.
    pub fn always(choice: Choice) -> Self {
        Self { ranks: 1..=u32::MAX, from: 0, below: None, choice }
    }

    /// Its ranks as a table has them: `16`, `8-15` or `64+`.
    pub fn ranks_as_text(&self) -> String {
        match (*self.ranks.start(), *self.ranks.end()) {
            (fewest, u32::MAX) => format!("{fewest}+"),
            (fewest, most) if fewest == most => most.to_string(),
            (fewest, most) => format!("{fewest}-{most}"),
        }
    }

    /// Whether it is for a call of `size` bytes on `ranks` ranks.
    fn covers(&self, ranks: u32, size: u64) -> bool {
        self.ranks.contains(&ranks) && self.from <= size && self.below.is_none_or(|end| size < end)
    }

    fn hides(&self, other: &Self) -> bool {
        let largest = other.below.map_or(u64::MAX, |end| end.saturating_sub(1));
        self.covers(*other.ranks.start(), other.from) && self.covers(*other.ranks.end(), largest)
    }

    /// Takes over the sizes of `other`, if they adjoin its own and nothing else differs.
    fn absorb(&mut self, other: &Self) -> bool {
        if (&self.ranks, self.choice) != (&other.ranks, other.choice) {
            return false;
        }
        if self.below == Some(other.from) {
            self.below = other.below;
        } else if other.below == Some(self.from) {
            self.from = other.from;
        } else {
            return false;
        }
        true
    }
}

/// The kind of file that a table is written as, which also says what its sizes measure.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TableFormat {
    /// Our own.
    #[default]
    Toml,
    /// A rules file of Open MPI's `tuned` component. As in Open MPI, it has no say in non-blocking
    /// calls. It is taken to come with han turned off, if [that is needed](DecisionTable::displaces_han).
    OpenMpiRules,
}

impl TableFormat {
    /// The size that such a table goes by, for a call of the given [`decision_size`].
    pub fn size(self, kind: CollectiveKind, size: u64, element: u64, ranks: u32) -> u64 {
        use CollectiveKind::*;
        match (self, kind) {
            (Self::OpenMpiRules, Allgather | Alltoall | Gather | Scatter | ReduceScatterBlock) => {
                size.saturating_mul(ranks.into())
            }
            (Self::OpenMpiRules, Scan | Exscan) => element.saturating_mul(ranks.into()),
            _ => size,
        }
    }
}

/// Sizes in rising order, each with the algorithm that is used from it on, if a rule gives one.
pub(super) type Bands = Vec<(u64, Option<Choice>)>;

/// Rules, of which the first that covers a call decides it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DecisionTable {
    format: TableFormat,
    rules: [Vec<Rule>; CollectiveKind::ALL.len()],
}

impl DecisionTable {
    /// A table without rules.
    pub fn new(format: TableFormat) -> Self {
        Self { format, ..Self::default() }
    }

    /// Reads the table in the file at `path`, in either format.
    pub fn load(path: &Path) -> Result<Self, CollectiveError> {
        let text = input::read_text(path)
            .map_err(|error| CollectiveProblem::Unreadable(Arc::new(error)))?;
        Self::parse(path, &text)
    }

    /// Reads the table in `text`, in either format. Errors blame `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Self, CollectiveError> {
        if open_mpi_file::is_rules_file(text) {
            open_mpi_file::parse(path, text)
        } else if text.trim_start().starts_with('{') {
            let problem = CollectiveProblem::BadTable("it is JSON".to_owned());
            Err(CollectiveError::from(problem)
                .at(SourceLine::at_offset(path, text, 0))
                .help("a table is TOML, or an Open MPI rules file of plain numbers"))
        } else {
            toml_file::parse(path, text)
        }
    }

    /// How it is written.
    pub fn format(&self) -> TableFormat {
        self.format
    }

    /// Adds a rule, after those that its collective has.
    pub fn push(&mut self, rule: Rule) {
        self.rules[rule.choice.kind() as usize].push(rule);
    }

    /// The rules for `kind`, in order.
    pub fn rules(&self, kind: CollectiveKind) -> &[Rule] {
        &self.rules[kind as usize]
    }

    /// The algorithm of the first rule for `kind` that covers a call of `size` on `ranks` ranks.
    pub fn decide(&self, kind: CollectiveKind, ranks: u32, size: u64) -> Option<Choice> {
        self.rules(kind).iter().find(|rule| rule.covers(ranks, size)).map(|rule| rule.choice)
    }

    /// Whether it is a rules file for a collective that han would take. In Open MPI 5 such a file
    /// has an effect only if han is turned off.
    pub fn displaces_han(&self) -> bool {
        use CollectiveKind::*;
        let of_han = [Barrier, Bcast, Reduce, Allreduce, Gather, Scatter, Allgather];
        self.format == TableFormat::OpenMpiRules
            && of_han.into_iter().any(|kind| !self.rules(kind).is_empty())
    }

    /// Its decisions for `kind`, from each rank count and each size at which they change.
    pub(super) fn rows(&self, kind: CollectiveKind) -> Vec<(u32, Bands)> {
        let (mut rank_counts, mut sizes) = (BTreeSet::from([1]), BTreeSet::from([0]));
        for rule in self.rules(kind) {
            rank_counts.insert(*rule.ranks.start());
            rank_counts.extend(rule.ranks.end().checked_add(1));
            sizes.insert(rule.from);
            sizes.extend(rule.below);
        }
        let row = |ranks: u32| {
            let mut bands: Bands =
                sizes.iter().map(|size| (*size, self.decide(kind, ranks, *size))).collect();
            bands.dedup_by_key(|band| band.1);
            (ranks, bands)
        };
        rank_counts.into_iter().map(row).collect()
    }

    /// The algorithm for `task`, taken as a `kind`.
    pub(super) fn decide_task(&self, kind: CollectiveKind, task: &Task) -> Option<Choice> {
        let ranks = task.team.size as u32;
        let size = self.format.size(kind, size_of_task(kind, task), task.element, ranks);
        self.decide(kind, ranks, size)
    }

    /// The same decisions, without the rules that an earlier one hides, and with one rule for
    /// successive ones that give adjoining sizes the same algorithm.
    pub fn tidied(self) -> Self {
        let mut tidy = Self::new(self.format);
        for (kept, rules) in tidy.rules.iter_mut().zip(self.rules) {
            for rule in rules {
                let is_hidden = kept.iter().any(|earlier| earlier.hides(&rule));
                if !is_hidden && !kept.last_mut().is_some_and(|last| last.absorb(&rule)) {
                    kept.push(rule);
                }
            }
        }
        tidy
    }
}

impl Extend<Rule> for DecisionTable {
    fn extend<I: IntoIterator<Item = Rule>>(&mut self, rules: I) {
        rules.into_iter().for_each(|rule| self.push(rule));
    }
}

/// The text that [`DecisionTable::load`] reads.
impl fmt::Display for DecisionTable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.format {
            TableFormat::Toml => toml_file::write(self, out),
            TableFormat::OpenMpiRules => open_mpi_file::write(self, out),
        }
    }
}

/// The [`decision_size`] of `task`, taken as a `kind`; 0 if it has none.
#[inline]
pub(super) fn size_of_task(kind: CollectiveKind, task: &Task) -> u64 {
    decision_size(kind, task.count, &[], task.element, task.team.size as u32).unwrap_or(0)
}

/// The size in bytes that decision tables go by, which all ranks of a call agree on: one block for
/// gather, scatter, allgather, alltoall and reduce_scatter_block, the mean block for allgatherv, and
/// otherwise the whole vector. `None` for a collective that has no such size. The arguments are
/// those of a [`Call`](super::Call).
pub fn decision_size(
    kind: CollectiveKind,
    count: u64,
    counts: &[u64],
    element: u64,
    ranks: u32,
) -> Option<u64> {
    use CollectiveKind::*;
    let bytes = || elements(count, counts).saturating_mul(element);
    match kind {
        Barrier | Alltoallv | Gatherv | Scatterv => None,
        Allgatherv | ReduceScatterBlock => bytes().checked_div(ranks.into()),
        _ => Some(bytes()),
    }
}
