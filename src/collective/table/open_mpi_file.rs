//! Decision tables as the rules files of Open MPI's `tuned` component.
//!
//! Such a file is whole numbers in any layout: how many collectives; for each its id and how many
//! rank counts; for each of those the count and how many rules; and for each rule its least size,
//! algorithm, fan-out and segment. Open MPI drops a faulty file, or the faulty part of one, without
//! a word. Here each of those faults is an error.

use std::collections::BTreeSet;
use std::fmt;
use std::iter::Peekable;
use std::path::Path;

use super::{DecisionTable, Rule, TableFormat, decision_size};
use crate::collective::choice::Choice;
use crate::collective::error::{CollectiveError, CollectiveProblem};
use crate::collective::library::Library;
use crate::collective::offer::Offer;
use crate::diagnostic::{SourceLine, excerpt};
use crate::trace::CollectiveKind::{self, *};

/// The collectives that take rules, by id.
const IDS: [(u64, CollectiveKind); 14] = [
    (0, Allgather),
    (1, Allgatherv),
    (2, Allreduce),
    (3, Alltoall),
    (4, Alltoallv),
    (6, Barrier),
    (7, Bcast),
    (8, Exscan),
    (9, Gather),
    (11, Reduce),
    (12, ReduceScatter),
    (13, ReduceScatterBlock),
    (14, Scan),
    (15, Scatter),
];

const HEADER: &str = "rule-file-version-";
const MOST_CHAINS: u64 = 32;

/// The algorithm that a fifth number gives a window of requests. We replay a window as batches.
const WINDOWED: (CollectiveKind, u64) = (Alltoall, 4);
const BATCHES: &str = "batches_N";

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    /// The number and the text of its line.
    line: (u64, &'a str),
}

fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    (1..).zip(text.lines()).flat_map(|line| {
        let before_comment = line.1.split('#').next().unwrap_or_default();
        before_comment.split_whitespace().map(move |text| Word { text, line })
    })
}

/// No TOML table starts as a rules file does.
pub fn is_rules_file(text: &str) -> bool {
    words(text).next().is_some_and(|word| {
        word.text.starts_with(HEADER) || word.text.starts_with(|first: char| first.is_ascii_digit())
    })
}

pub fn parse(path: &Path, text: &str) -> Result<DecisionTable, CollectiveError> {
    let mut reader = Reader { path, words: words(text).peekable(), line: (1, ""), version: 1 };
    reader.header()?;
    let mut table = DecisionTable::new(TableFormat::OpenMpiRules);
    let mut seen = BTreeSet::new();
    let collectives = reader.number("the number of collectives")?;
    for _ in 0..collectives {
        let kind = reader.kind()?;
        if !seen.insert(kind) {
            return Err(reader.error(format!("{kind} is listed twice; Open MPI drops the first")));
        }
        table.extend(reader.collective(kind)?);
    }
    match reader.word() {
        None => Ok(table),
        Some(_) => Err(reader
            .error("Open MPI stops reading before this line")
            .help("one of the counts of collectives, rank counts or rules above is too small")),
    }
}

struct Reader<'a, W: Iterator> {
    path: &'a Path,
    words: Peekable<W>,
    /// That of the last word read.
    line: (u64, &'a str),
    version: u8,
}

impl<'a, W: Iterator<Item = Word<'a>>> Reader<'a, W> {
    fn error(&self, message: impl Into<String>) -> CollectiveError {
        CollectiveError::from(CollectiveProblem::BadRules(message.into())).at(SourceLine::new(
            self.path,
            self.line.0,
            self.line.1,
        ))
    }

    fn word(&mut self) -> Option<&'a str> {
        let word = self.words.next()?;
        self.line = word.line;
        Some(word.text)
    }

    fn header(&mut self) -> Result<(), CollectiveError> {
        if self.words.peek().is_some_and(|word| word.text.starts_with(HEADER)) {
            self.version = match self.word().and_then(|word| word.strip_prefix(HEADER)) {
                Some("1") => 1,
                Some("2") => 2,
                _ => return Err(self.error("the versions are 1 and 2")),
            };
        }
        Ok(())
    }

    fn number(&mut self, what: &str) -> Result<u64, CollectiveError> {
        let Some(word) = self.word() else {
            let error = self.error(format!("the file ends before {what}"));
            return Err(error.help("Open MPI ignores the whole of such a file"));
        };
        let number = match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => word.parse(),
        };
        match number {
            Ok(number) if number > 7 && word.starts_with('0') && !word.starts_with("0x") => {
                Err(self
                    .error(format!("Open MPI reads `{word}` as octal"))
                    .help("drop the leading 0"))
            }
            Ok(number) => Ok(number),
            Err(_) => Err(self
                .error(format!("expected {what}, found `{}`", excerpt(word)))
                .help("Open MPI reads whole numbers only, without units or names")),
        }
    }

    /// A number that Open MPI keeps in an `int`.
    fn small_number(&mut self, what: &str) -> Result<u32, CollectiveError> {
        let number = i32::try_from(self.number(what)?).map(i32::unsigned_abs);
        number.map_err(|_| self.error(format!("{what} must be below 2^31")))
    }

    fn kind(&mut self) -> Result<CollectiveKind, CollectiveError> {
        let id = self.number("the id of a collective")?;
        IDS.iter().find(|known| known.0 == id).map(|known| known.1).ok_or_else(|| {
            let ids = IDS.map(|(id, kind)| format!("{id} {kind}")).join(", ");
            self.error(format!("no collective with id {id} takes rules")).help(format!("use {ids}"))
        })
    }

    fn collective(&mut self, kind: CollectiveKind) -> Result<Vec<Rule>, CollectiveError> {
        let mut rules: Vec<Rule> = Vec::new();
        let mut previous: Option<(u32, usize)> = None;
        for _ in 0..self.number("the number of rank counts")? {
            let ranks = self.small_number("a rank count")?;
            if let Some((fewer, first_rule)) = previous {
                if ranks <= fewer {
                    return Err(self
                        .error(format!("rank count {ranks} is not above {fewer}"))
                        .help("Open MPI looks no further than the first count that is too large"));
                }
                for rule in &mut rules[first_rule..] {
                    rule.ranks = *rule.ranks.start()..=ranks - 1;
                }
            }
            // The first rank count also serves all smaller communicators.
            let fewest = if previous.is_some() { ranks } else { 1 };
            previous = Some((ranks, rules.len()));
            rules.extend(self.row(kind, fewest)?);
        }
        rules.retain(|rule| !rule.ranks.is_empty());
        Ok(rules)
    }

    /// The rules of one rank count.
    fn row(&mut self, kind: CollectiveKind, fewest: u32) -> Result<Vec<Rule>, CollectiveError> {
        let mut bands: Vec<(u64, Option<Choice>)> = Vec::new();
        for _ in 0..self.number("the number of rules")? {
            let from = self.number("the least size of a rule")?;
            let fault = match bands.last() {
                None if from > 0 => "the first size must be 0, or Open MPI ignores the whole file",
                Some((before, _)) if from <= *before => "sizes must rise from rule to rule",
                Some(_) if decision_size(kind, 0, &[], 1, 1).is_none() => {
                    "Open MPI takes the size of this collective for 0, and never uses this rule"
                }
                _ => {
                    bands.push((from, self.choice(kind)?));
                    continue;
                }
            };
            return Err(self.error(fault));
        }
        let rule = |(index, (from, choice)): (usize, &(u64, Option<Choice>))| {
            let below = bands.get(index + 1).map(|next| next.0);
            Some(Rule { ranks: fewest..=u32::MAX, from: *from, below, choice: (*choice)? })
        };
        Ok(bands.iter().enumerate().filter_map(rule).collect())
    }

    /// `None` for algorithm 0, which leaves the call to the fixed decisions.
    fn choice(&mut self, kind: CollectiveKind) -> Result<Option<Choice>, CollectiveError> {
        let offers = Offer::all(Library::OpenMpi, kind);
        let number = self.number("the number of an algorithm")?;
        let offer = offers.iter().find(|offer| u64::from(offer.number) == number);
        if offer.is_none() && number > 0 {
            let known: Vec<_> =
                offers.iter().map(|offer| format!("{} {}", offer.number, offer.name)).collect();
            let error = self.error(format!("Open MPI has no {kind} algorithm {number}"));
            return Err(error.help(format!("it has {}", known.join(", "))));
        }
        let fan_out = self.number("a fan-out")?.clamp(1, MOST_CHAINS) as u32;
        let segment = self.small_number("the bytes of a segment")?;
        let window = self.window()?;
        if window > 0 && (kind, number) == WINDOWED {
            return Ok(Choice::spellings(kind)
                .find(|choice| choice.spelling() == BATCHES)
                .map(|batches| batches.with_arity(window)));
        }
        Ok(offer.map(|offer| {
            let choice =
                if offer.takes_arity { offer.choice.with_arity(fan_out) } else { offer.choice };
            let segmented = choice.with_segment(segment);
            // The plain ring ignores a size that would make it the segmented one.
            let is_same =
                Offer::of(Library::OpenMpi, segmented).map(|other| other.name) == Some(offer.name);
            if is_same { segmented } else { choice }
        }))
    }

    /// In version 2, a rule may have a fifth number on its line.
    fn window(&mut self) -> Result<u32, CollectiveError> {
        let is_on_line = self.words.peek().is_some_and(|word| word.line.0 == self.line.0);
        if self.version == 2 && is_on_line { self.small_number("a window") } else { Ok(0) }
    }
}

/// Writes a table whose rules name only algorithms that Open MPI has.
pub fn write(table: &DecisionTable, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let listed: Vec<_> = IDS.iter().filter(|(_, kind)| !table.rules(*kind).is_empty()).collect();
    if table.rules(WINDOWED.0).iter().any(|rule| rule.choice.spelling() == BATCHES) {
        writeln!(out, "{HEADER}2")?;
    }
    line(out, listed.len(), "collectives")?;
    for (id, kind) in listed {
        let rows = table.rows(*kind);
        writeln!(out)?;
        line(out, id, kind)?;
        line(out, rows.len(), "rank counts")?;
        for (ranks, bands) in rows {
            line(out, format!("{ranks} {}", bands.len()), "from this many ranks; rules")?;
            bands.into_iter().try_for_each(|(from, choice)| write_rule(out, from, choice))?;
        }
    }
    Ok(())
}

fn write_rule(out: &mut fmt::Formatter<'_>, from: u64, choice: Option<Choice>) -> fmt::Result {
    let Some(choice) = choice else {
        return line(out, format!("{from} 0 0 0"), "  Open MPI's own choice");
    };
    let (arity, segment) = (choice.arity(), choice.segment());
    if choice.spelling() == BATCHES {
        return line(out, format!("{from} {} 0 0 {arity}", WINDOWED.1), "  linear_sync");
    }
    let offer = Offer::of(Library::OpenMpi, choice).ok_or(fmt::Error)?;
    line(out, format!("{from} {} {arity} {segment}", offer.number), format!("  {}", offer.name))
}

fn line(
    out: &mut fmt::Formatter<'_>,
    numbers: impl fmt::Display,
    comment: impl fmt::Display,
) -> fmt::Result {
    writeln!(out, "{:<23} # {comment}", numbers.to_string())
}
