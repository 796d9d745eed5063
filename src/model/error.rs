//! What can be wrong with a change to the model.

use crate::collective::{CollectiveError, CollectiveProblem};
use crate::diagnostic::{Diagnostic, excerpt};
use crate::input::InputError;

/// A [`ModelProblem`], with its line and the way out.
pub type ModelError = Diagnostic<ModelProblem>;

/// Why a key, an option or a value cannot be used. Each variant's message says it all.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ModelProblem {
    #[error(transparent)]
    Collective(CollectiveProblem),
    #[error(transparent)]
    Input(InputError),
    #[error("unknown option `{0}`")]
    UnknownOption(String),
    #[error("unknown key `{0}`")]
    UnknownKey(String),
    #[error("`{value}` is no value for {name}: expected {expected}")]
    BadValue { name: String, value: String, expected: String },
    #[error("expected `\"file:line:file:line\",ratio`, with a ratio above 0")]
    BadSpeedup,
    #[error("{0}")]
    Inconsistent(String),
}

pub(super) fn bad_value(name: &str, value: &str, expected: impl Into<String>) -> ModelError {
    let (name, value) = (name.to_owned(), excerpt(value));
    ModelProblem::BadValue { name, value, expected: expected.into() }.into()
}

impl From<CollectiveError> for ModelError {
    fn from(error: CollectiveError) -> Self {
        error.map(ModelProblem::Collective)
    }
}
