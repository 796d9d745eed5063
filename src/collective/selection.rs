//! Which algorithm each collective uses.

use std::sync::Arc;

use super::task::Task;
use super::{
    Choice, CollectiveError, CollectiveProblem, DecisionTable, Library, Rule, algorithms, selector,
    table,
};
use crate::diagnostic::excerpt;
use crate::trace::CollectiveKind;

type ByKind<T> = [T; CollectiveKind::ALL.len()];

/// The user's choices. For each call the first of these that speaks decides, in whatever order
/// they were given: a named algorithm, a rule of the decision table, the selector, the default.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    library: Library,
    named: ByKind<Option<Choice>>,
    table: Option<Arc<DecisionTable>>,
    selected: ByKind<Option<Choice>>,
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

    /// The same, but with `choice` named for its collective.
    pub fn with(&self, choice: Choice) -> Self {
        let mut selection = self.clone();
        selection.named[choice.kind() as usize] = Some(choice);
        selection
    }

    /// Names the selector of every collective that has a choice, as `smpi/coll-selector` does.
    pub fn set_selector(&mut self, name: &str) -> Result<(), CollectiveError> {
        if !selector::NAMES.contains(&name) {
            let error = CollectiveError::from(CollectiveProblem::UnknownSelector(excerpt(name)));
            return Err(error.help("the selectors are `default`, `mpich` and `ompi`"));
        }
        for kind in CollectiveKind::ALL.into_iter().filter(|kind| algorithms(*kind).len() > 1) {
            self.selected[kind as usize] = Some(Choice::named(kind, name)?);
        }
        Ok(())
    }

    /// Uses `table`, in place of any earlier one.
    pub fn set_table(&mut self, table: DecisionTable) {
        self.table = Some(Arc::new(table));
    }

    /// The same choices as one table, which needs no other setting beside it.
    pub fn to_table(&self) -> DecisionTable {
        let mut table = DecisionTable::default();
        for kind in CollectiveKind::ALL {
            self.rules(kind).iter().for_each(|rule| table.push(rule.clone()));
            let rest = self.fallback(kind);
            if !rest.is_default() {
                table.push(Rule::always(rest));
            }
        }
        table
    }

    /// What every call of `kind` uses; `None` if a decision table has a say.
    pub fn sole_choice(&self, kind: CollectiveKind) -> Option<Choice> {
        self.rules(kind).is_empty().then(|| self.fallback(kind))
    }

    /// The rules of the table, unless a named algorithm overrides them.
    fn rules(&self, kind: CollectiveKind) -> &[Rule] {
        match (&self.table, self.named[kind as usize]) {
            (Some(table), None) => table.rules(kind),
            _ => &[],
        }
    }

    /// What a call that no rule covers uses.
    fn fallback(&self, kind: CollectiveKind) -> Choice {
        let chosen = self.named[kind as usize].or(self.selected[kind as usize]);
        chosen.unwrap_or_else(|| Choice::default_for(kind))
    }

    #[inline]
    pub(super) fn choose(&self, task: &Task) -> Choice {
        table::decide(self.rules(task.kind), task).unwrap_or_else(|| self.fallback(task.kind))
    }
}

impl From<DecisionTable> for Selection {
    fn from(table: DecisionTable) -> Self {
        Self { table: Some(Arc::new(table)), ..Self::default() }
    }
}
