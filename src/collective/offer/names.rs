//! Finding an algorithm by what the user typed: our name for it, or a library's.

use super::Offer;
use crate::collective::catalog::nearest_to_unavailable;
use crate::collective::choice::Choice;
use crate::collective::error::{CollectiveError, CollectiveProblem};
use crate::collective::library::Library;
use crate::diagnostic::excerpt;
use crate::trace::CollectiveKind;
use crate::units::Bytes;

impl Choice {
    /// The algorithm called `name` for `kind`, such as `rdb`, `nary_4` or `pipeline@8KiB`. A name
    /// that is not ours may be Open MPI's or MPICH's. Names are case-sensitive.
    pub fn named(kind: CollectiveKind, name: &str) -> Result<Self, CollectiveError> {
        let Some((bare, size)) = name.split_once('@') else { return find(kind, name) };
        let choice = find(kind, bare)?;
        let refusal = |fault| CollectiveProblem::BadSegment { name: excerpt(name), fault };
        if !choice.algorithm().takes_segments {
            return Err(CollectiveError::from(refusal("takes no size of segment"))
                .help(format!("`mpireplay algorithms {kind}` shows those that do")));
        }
        let bytes = size.parse().ok().and_then(|Bytes(bytes)| i32::try_from(bytes).ok());
        let bytes = bytes.ok_or_else(|| refusal("needs a size below 2GiB after its `@`"))?;
        Ok(choice.with_segment(bytes.unsigned_abs()))
    }
}

fn find(kind: CollectiveKind, name: &str) -> Result<Choice, CollectiveError> {
    if let Some(choice) = Choice::in_catalog(kind, name) {
        return Ok(choice);
    }
    let offered = |library| Offer::all(library, kind).iter().find(|offer| offer.name == name);
    match (offered(Library::OpenMpi), offered(Library::Mpich)) {
        (Some(one), Some(other)) if one.choice != other.choice => {
            let problem = CollectiveProblem::AmbiguousAlgorithm { kind, name: excerpt(name) };
            let help = format!("Open MPI's is `{}`, and MPICH's `{}`", one.choice, other.choice);
            Err(CollectiveError::from(problem).help(help))
        }
        (Some(offer), _) | (None, Some(offer)) => Ok(offer.choice),
        (None, None) => Err(unknown(kind, name)),
    }
}

fn unknown(kind: CollectiveKind, typed: &str) -> CollectiveError {
    let name = excerpt(typed);
    if let Some(nearest) = nearest_to_unavailable(kind, typed) {
        return CollectiveError::from(CollectiveProblem::UnavailableAlgorithm { kind, name })
            .help(nearest);
    }
    let names: Vec<String> = Choice::all(kind).map(|choice| choice.to_string()).collect();
    CollectiveError::from(CollectiveProblem::UnknownAlgorithm { kind, name })
        .help(format!("`mpireplay algorithms {kind}` lists them"))
        .suggest(typed, names.iter().map(String::as_str))
}
