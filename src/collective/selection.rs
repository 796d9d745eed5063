//! Which algorithm each collective uses.

use std::sync::Arc;

use super::catalog::algorithm::Selector;
use super::choice::Choice;
use super::decision::{self, Plan};
use super::error::{CollectiveError, CollectiveProblem};
use super::library::Library;
use super::table::{DecisionTable, Rule, TableFormat};
use super::task::Task;
use crate::diagnostic::excerpt;
use crate::trace::CollectiveKind::{self, ReduceScatter, ReduceScatterBlock};

type ByKind<T> = [T; CollectiveKind::ALL.len()];

/// The names that every collective has.
const SELECTORS: [&str; 3] = ["default", "mpich", "ompi"];

/// The user's choices. For each call the first of these that speaks decides, in whatever order
/// they were given: a named algorithm, a rule of the decision table, the selector, the library.
///
/// What is said of `reduce_scatter` holds for `reduce_scatter_block` too, unless that has a name or
/// a rule of its own.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    library: Library,
    named: ByKind<Option<Choice>>,
    table: Option<Arc<DecisionTable>>,
    selected: ByKind<Option<Choice>>,
    /// The most messages that one call may post at once, over all its ranks.
    room: Option<u64>,
}

impl Selection {
    /// Leaves to `library` whatever the user does not choose.
    pub fn set_library(&mut self, library: Library) {
        self.library = library;
    }

    /// The library that decides whatever the user does not.
    pub fn library(&self) -> Library {
        self.library
    }

    /// Names the algorithm of one collective, as `smpi/<collective>:<name>` does.
    pub fn set(&mut self, kind: CollectiveKind, name: &str) -> Result<(), CollectiveError> {
        self.named[kind as usize] = Some(Choice::named(kind, name)?);
        Ok(())
    }

    /// The same choices, but with `choice` named for its collective.
    pub fn with(&self, choice: Choice) -> Self {
        let mut selection = self.clone();
        selection.named[choice.kind() as usize] = Some(choice);
        selection
    }

    /// Names the selector of every collective, as `smpi/coll-selector` does.
    pub fn set_selector(&mut self, name: &str) -> Result<(), CollectiveError> {
        if !SELECTORS.contains(&name) {
            let error = CollectiveError::from(CollectiveProblem::UnknownSelector(excerpt(name)));
            return Err(error.help("the selectors are `default`, `mpich` and `ompi`"));
        }
        for kind in CollectiveKind::ALL {
            self.selected[kind as usize] = Some(Choice::named(kind, name)?);
        }
        Ok(())
    }

    /// Uses `table`, in place of any earlier one.
    pub fn set_table(&mut self, table: DecisionTable) {
        self.table = Some(Arc::new(table));
    }

    /// Refuses the calls whose ranks would together post more than `messages` at once.
    pub fn set_room(&mut self, messages: u64) {
        self.room = Some(messages);
    }

    /// What [`Self::set_room`] was given.
    pub fn room(&self) -> Option<u64> {
        self.room
    }

    /// The same library with `table`, and no other choice.
    pub fn with_only(&self, table: DecisionTable) -> Self {
        let Self { library, room, .. } = *self;
        Self { library, room, table: Some(Arc::new(table)), ..Self::default() }
    }

    /// The decision table, if there is one.
    pub fn table(&self) -> Option<&DecisionTable> {
        self.table.as_deref()
    }

    /// The same choices as rules, in the terms of the table if there is one.
    pub fn to_rules(&self) -> Vec<Rule> {
        let mut rules = Vec::new();
        for kind in CollectiveKind::ALL {
            if let Some(table) = self.table().filter(|_| self.named(kind).is_none()) {
                rules.extend_from_slice(table.rules(kind));
            }
            // Unless they are named, the blocks go by the rules of reduce_scatter, which then end
            // as their own would. A rule for every call would hide those.
            let is_implied = kind == ReduceScatterBlock
                && self.named(kind).is_none()
                && self.table().is_some_and(|table| !table.rules(ReduceScatter).is_empty());
            rules.extend(self.departure(kind).filter(|_| !is_implied).map(Rule::always));
        }
        rules
    }

    /// What a name or a selector gives `kind` in place of the library's own decision.
    pub fn departure(&self, kind: CollectiveKind) -> Option<Choice> {
        let choice = self.fallback(kind).under(self.library);
        let is_own = match self.library {
            Library::SimGrid => choice.is_default(),
            real => choice.is_alias_of(&Choice::default_for(kind).under(real)),
        };
        (!is_own).then_some(choice)
    }

    /// What every call of `kind` uses; `None` if a decision table has a say.
    pub fn sole_choice(&self, kind: CollectiveKind) -> Option<Choice> {
        let has_a_say = |table: &DecisionTable| {
            table.format() == TableFormat::OpenMpiRules
                || !table.rules(kind).is_empty()
                || (kind == ReduceScatterBlock && !table.rules(ReduceScatter).is_empty())
        };
        let is_sole = self.named(kind).is_some() || !self.table().is_some_and(has_a_say);
        is_sole.then(|| self.fallback(kind).under(self.library))
    }

    #[inline]
    fn named(&self, kind: CollectiveKind) -> Option<Choice> {
        match self.named[kind as usize] {
            None if kind == ReduceScatterBlock => Some(self.named(ReduceScatter)?.for_kind(kind)),
            named => named,
        }
    }

    /// What a call that no rule covers uses.
    #[inline]
    fn fallback(&self, kind: CollectiveKind) -> Choice {
        let chosen = self.named(kind).or(self.selected[kind as usize]);
        chosen.unwrap_or_else(|| Choice::default_for(kind))
    }

    /// The plan for `task`, whose library becomes that of the rules that decided it.
    #[inline]
    pub(super) fn plan(&self, task: &mut Task) -> Result<Plan, CollectiveError> {
        let plan = self.decide(task)?;
        match self.room {
            Some(room) if plan.is_at_once => check_room(task, room).map(|()| plan),
            _ => Ok(plan),
        }
    }

    #[inline]
    fn decide(&self, task: &mut Task) -> Result<Plan, CollectiveError> {
        let kind = task.kind;
        let Some(table) = self.table().filter(|_| self.named(kind).is_none()) else {
            return decision::chosen(self.fallback(kind), task);
        };
        let ruled = table.decide_task(kind, task);
        match table.format() {
            TableFormat::Toml => {
                let ruled = match ruled {
                    None if kind == ReduceScatterBlock => table.decide_task(ReduceScatter, task),
                    ruled => ruled,
                };
                decision::chosen(ruled.unwrap_or_else(|| self.fallback(kind)).for_kind(kind), task)
            }
            TableFormat::OpenMpiRules => {
                task.library = task.library.or_open_mpi();
                match ruled.filter(|_| !task.nonblocking) {
                    Some(choice) => decision::chosen(choice, task),
                    None if table.displaces_han() => decision::selected(Selector::Tuned, task),
                    None => decision::selected(Selector::OpenMpi, task),
                }
            }
        }
    }
}

/// Refuses `task`, whose ranks each post a message for every other, if those do not fit in `room`.
fn check_room(task: &Task, room: u64) -> Result<(), CollectiveError> {
    use CollectiveKind::*;
    let (kind, ranks) = (task.kind, task.team.size);
    let messages = match kind {
        // Only the blocks that are not empty are sent, and the trace itself lists each of those.
        Alltoallv if task.library == Library::OpenMpi => 0,
        Scan | Exscan => ranks * (ranks - 1) / 2,
        _ => ranks * (ranks - 1),
    };
    if messages <= room {
        return Ok(());
    }
    let cheaper = match kind {
        Alltoall | Allgather => "bruck",
        Alltoallv => "batches_32",
        Allgatherv => "ompi_bruck",
        ReduceScatter | ReduceScatterBlock => "ompi_butterfly",
        _ => "rdb",
    };
    Err(CollectiveError::from(CollectiveProblem::TooManyPending { kind, ranks, messages, room })
        .help(format!("--set {kind}={cheaper} keeps few messages pending")))
}
