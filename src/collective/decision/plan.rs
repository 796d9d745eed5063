//! What a decision comes to.

use crate::collective::choice::Choice;
use crate::collective::offer::Offer;
use crate::collective::script::Run;

/// The code that carries out a task, with its parameters.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub run: Run,
    pub parameter: u32,
    pub segment: u32,
    /// Whether each rank posts a message for every other before it waits.
    pub is_at_once: bool,
}

impl Plan {
    /// No message at all.
    pub const NOTHING: Self = Self::of(|_, _| Ok(()));

    pub const fn of(run: Run) -> Self {
        Self { run, parameter: 0, segment: 0, is_at_once: false }
    }

    pub const fn at_once(run: Run) -> Self {
        Self { is_at_once: true, ..Self::of(run) }
    }

    /// `run`, with the parameters of `choice`.
    pub fn chosen(run: Run, choice: &Choice) -> Self {
        let is_at_once = choice.algorithm().is_at_once;
        Self { run, parameter: choice.arity(), segment: choice.segment(), is_at_once }
    }

    pub fn offered(offer: &Offer) -> Self {
        Self::chosen(offer.run, &offer.choice)
    }
}
