//! Which collectives a comparison is about, and which algorithms it tries for them.

use std::path::PathBuf;

use super::{StudyError, StudyProblem};
use crate::collective::{Choice, Selection, TableFormat, Target};
use crate::diagnostic::excerpt;
use crate::trace::CollectiveKind;

/// The sizes of segment that are tried are this, and each four times the one before.
const SMALLEST_SEGMENT: u32 = 2 << 10;

/// A size is tried if it cuts a message into this many segments.
const SEGMENTS: std::ops::RangeInclusive<u64> = 2..=127;

/// What to compare, and what to make of it.
#[derive(Debug, Clone, Default)]
pub struct CompareOptions {
    /// Only these; if there are none, all that the workload calls.
    pub collectives: Vec<CollectiveKind>,
    /// Only these, for each collective that has them; if there are none, all.
    pub algorithms: Vec<String>,
    /// Whether every replay runs to its end, however slow its algorithm.
    pub exhaustive: bool,
    /// Whether to search for a decision table.
    pub tune: bool,
    /// The library that the table is for. Only its algorithms are tried.
    pub target: Option<Target>,
    /// Where the library will find its file.
    pub file: Option<PathBuf>,
}

impl CompareOptions {
    /// The library that the table is for. A rules file can only be tuned into another.
    pub fn target_from(&self, start: &Selection) -> Option<Target> {
        let is_rules = start.table().is_some_and(|table| table.format() != TableFormat::Toml);
        self.target.or((self.tune && is_rules).then_some(Target::OpenMpi))
    }
}

/// What [`CompareOptions`] come to for one workload.
pub(super) struct Candidates {
    pub kinds: Vec<CollectiveKind>,
    /// Those that the user named, which are tried just as they are.
    named: Option<Vec<Choice>>,
    pub target: Option<Target>,
}

impl Candidates {
    pub fn new(
        options: &CompareOptions,
        start: &Selection,
        called: Vec<CollectiveKind>,
    ) -> Result<Self, StudyError> {
        if let Some(absent) = options.collectives.iter().find(|kind| !called.contains(kind)) {
            let names: Vec<&str> = called.iter().map(|kind| kind.name()).collect();
            let called = if names.is_empty() { "no collective".into() } else { names.join(", ") };
            return Err(StudyProblem::NotCalled { absent: *absent, called }.into());
        }
        let mut kinds = called;
        kinds.retain(|kind| options.collectives.is_empty() || options.collectives.contains(kind));
        let target = options.target_from(start);
        let mut named = Vec::new();
        for name in &options.algorithms {
            named.extend(named_among(&kinds, name, target)?);
        }
        target.map_or(Ok(()), |target| check_start(start, target))?;
        Ok(Self { kinds, named: (!named.is_empty()).then_some(named), target })
    }

    pub fn are_named(&self) -> bool {
        self.named.is_some()
    }

    /// The algorithms to try for calls of `kind` whose largest message has `bytes`.
    pub fn of(&self, kind: CollectiveKind, bytes: u64) -> Vec<Choice> {
        if let Some(named) = &self.named {
            return named.iter().copied().filter(|choice| choice.kind() == kind).collect();
        }
        let sizes = std::iter::successors(Some(SMALLEST_SEGMENT), |size| size.checked_mul(4));
        let sizes = sizes.filter(|size| SEGMENTS.contains(&(bytes / u64::from(*size))));
        let with_segments = |choice: Choice| {
            let sizes = sizes.clone().filter(move |_| choice.algorithm().takes_segments);
            [0].into_iter().chain(sizes).map(move |size| choice.with_segment(size))
        };
        let can_run = |choice: &Choice| self.target.is_none_or(|target| target.can_run(*choice));
        Choice::all(kind).filter(can_run).flat_map(with_segments).collect()
    }
}

/// The algorithm called `name`, for each of `kinds` that has one.
fn named_among(
    kinds: &[CollectiveKind],
    name: &str,
    target: Option<Target>,
) -> Result<Vec<Choice>, StudyError> {
    let mut found: Vec<Choice> = match kinds {
        [kind] => {
            vec![Choice::named(*kind, name).map_err(|error| error.map(StudyProblem::Choice))?]
        }
        _ => kinds.iter().flat_map(|kind| Choice::named(*kind, name)).collect(),
    };
    let Some(first) = found.first().copied() else {
        let error = StudyError::from(StudyProblem::NoSuchAlgorithm(excerpt(name)));
        return Err(error.help("`mpireplay algorithms` lists them"));
    };
    let Some(target) = target else { return Ok(found) };
    found.retain(|choice| target.can_run(*choice));
    if found.is_empty() { Err(not_exportable(first, target)) } else { Ok(found) }
}

/// Whatever the search starts from ends up in its table, so `target` must be able to take it.
fn check_start(start: &Selection, target: Target) -> Result<(), StudyError> {
    let library = start.library();
    if !target.includes(library) {
        let error = StudyError::from(StudyProblem::OtherLibrary { target, library });
        return Err(error.help(format!("tune it with --set mpi={target}")));
    }
    match start.table() {
        Some(table) if table.format() != target.format() => {
            let error = StudyError::from(StudyProblem::OtherTable(target));
            return Err(error.help("leave out --set table"));
        }
        // Every rule of such a file is Open MPI's own.
        Some(table) if table.format() == TableFormat::OpenMpiRules => {}
        Some(table) => {
            let mut rules = CollectiveKind::ALL.into_iter().flat_map(|kind| table.rules(kind));
            if let Some(rule) = rules.find(|rule| !target.can_run(rule.choice)) {
                return Err(not_exportable(rule.choice, target));
            }
        }
        None => {}
    }
    let mut chosen = CollectiveKind::ALL.into_iter().filter_map(|kind| start.departure(kind));
    match chosen.find(|choice| !target.can_run(*choice)) {
        Some(choice) => Err(not_exportable(choice, target)),
        None => Ok(()),
    }
}

fn not_exportable(choice: Choice, target: Target) -> StudyError {
    let (kind, name) = (choice.kind(), choice.to_string());
    StudyError::from(StudyProblem::NotExportable { target, kind, name })
        .help(format!("`mpireplay algorithms {kind}` shows which library has each algorithm"))
}
