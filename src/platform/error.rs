//! What can be wrong with a platform, a hostfile or a what-if.

use std::path::PathBuf;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, excerpt};
use crate::hostlist::HostlistError;
use crate::input::InputError;
use crate::model::ModelProblem;
use crate::units::UnitError;
use crate::words::counted;

/// A [`PlatformProblem`] with its lines and the way out.
pub type PlatformError = Diagnostic<PlatformProblem>;

/// What is wrong. The messages document the variants.
#[allow(missing_docs)]
#[derive(Debug, Clone, thiserror::Error)]
pub enum PlatformProblem {
    #[error(transparent)]
    Model(Arc<ModelProblem>),
    #[error(transparent)]
    Input(Arc<InputError>),
    #[error(transparent)]
    Hostlist(HostlistError),
    #[error("`{0}` is neither a platform file nor a built-in platform")]
    NotFound(PathBuf),
    #[error("{} holds no {what}", path.display())]
    Empty { path: PathBuf, what: &'static str },
    #[error("invalid {language}: {message}")]
    Syntax { language: &'static str, message: String },
    #[error("unexpected {what} in <{parent}>")]
    Unexpected { what: String, parent: String },
    #[error("{owner} needs {what}")]
    Missing { owner: String, what: String },
    #[error("{key}: `{}` is not {expected}", excerpt(value))]
    BadValue { key: String, value: String, expected: String },
    #[error("there is no {kind} called `{}`", excerpt(name))]
    Unknown { kind: &'static str, name: String },
    #[error("the {kind} `{}` is declared twice", excerpt(name))]
    Duplicate { kind: &'static str, name: String },
    #[error("`{name}` is not in the zone `{zone}`")]
    OutsideZone { name: String, zone: String },
    #[error("{0}")]
    Inconsistent(String),
    #[error("{0} cannot be simulated, and ignoring it would give wrong times")]
    Unsupported(String),
    #[error("too many {what}: the limit is {limit}")]
    OverLimit { what: &'static str, limit: u64 },
    #[error("the host `{name}` cannot run a rank: {cause}")]
    UnusableHost { name: String, cause: &'static str },
    #[error("the link `{name}` cannot carry a message: {cause}")]
    UnusableLink { name: String, cause: &'static str },
    #[error("no route from `{from}` to `{to}`: {cause}")]
    NoRoute { from: String, to: String, cause: String },
    #[error("{ranks} ranks at {ranks_per_node} a node do not fit on {}", counted(*nodes as u64, "node"))]
    TooFewNodes { ranks: usize, ranks_per_node: usize, nodes: usize },
    #[error("SimGrid's XML cannot express {0}")]
    NotExportable(&'static str),
}

impl From<InputError> for PlatformError {
    fn from(error: InputError) -> Self {
        PlatformProblem::Input(Arc::new(error)).into()
    }
}

impl From<HostlistError> for PlatformError {
    fn from(error: HostlistError) -> Self {
        PlatformProblem::Hostlist(error).into()
    }
}

pub(super) fn bad_value(key: &str, value: &str, expected: impl Into<String>) -> PlatformError {
    PlatformProblem::BadValue { key: key.into(), value: value.into(), expected: expected.into() }
        .into()
}

pub(super) fn bad_quantity(key: &str, error: UnitError) -> PlatformError {
    bad_value(key, &error.text, error.expected)
}

pub(super) fn unknown(kind: &'static str, name: &str) -> PlatformError {
    PlatformProblem::Unknown { kind, name: name.into() }.into()
}

pub(super) fn duplicate(kind: &'static str, name: &str) -> PlatformError {
    PlatformProblem::Duplicate { kind, name: name.into() }.into()
}

pub(super) fn inconsistent(message: impl Into<String>) -> PlatformError {
    PlatformProblem::Inconsistent(message.into()).into()
}

pub(super) fn over_limit(what: &'static str, limit: impl Into<u64>) -> PlatformError {
    PlatformProblem::OverLimit { what, limit: limit.into() }.into()
}

/// `more`, if it fits beside `present`.
pub(super) fn within_limit(
    what: &'static str,
    limit: u32,
    present: u32,
    more: u64,
) -> Result<u32, PlatformError> {
    match more.saturating_add(present.into()) <= limit.into() {
        true => Ok(more as u32),
        false => Err(over_limit(what, limit)),
    }
}
