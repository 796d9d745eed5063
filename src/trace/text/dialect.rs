//! Telling the dialects apart.
//!
//! `0 send 1 1000 0` is 1000 doubles in a classic trace and an empty message with tag 1000 in a
//! tagged one, so the dialect is settled once for the whole trace, from the first line that only
//! one of them could have.

use super::fields::{Field, Fields};
use super::verb::Verb;
use crate::trace::action::ActionId;
use crate::trace::draft::{Draft, DraftReader, Item};
use crate::trace::error::{Fault, TraceProblem};
use crate::trace::options::Dialect;
use crate::units::plural;

const CLASSIC_SPELLINGS: [&[u8]; 11] = [
    b"Isend",
    b"Irecv",
    b"waitAll",
    b"allReduce",
    b"allToAll",
    b"allToAllV",
    b"gatherV",
    b"scatterV",
    b"allGather",
    b"allGatherV",
    b"reduceScatter",
];

/// The dialect that alone can have this line.
#[inline]
pub(super) fn proof(verb: Verb, fields: &Fields<'_>) -> Option<Dialect> {
    match (verb, fields.rest()) {
        _ if fields.unused_option().is_some() => None,
        (Verb::Wait, []) | (Verb::Message(..), [_, _] | [_, Field::Text(_), _]) => {
            Some(Dialect::Classic)
        }
        (Verb::Message(..), [_, _, Field::Integer(-1..=6)]) => None,
        (Verb::Wait | Verb::Test, [_, _, _]) | (Verb::Message(..), [_, _, _, ..]) => {
            Some(Dialect::Tagged)
        }
        _ => None,
    }
}

/// Classic or tagged, and the action that proves it if one does.
pub(super) fn detect(draft: &Draft) -> Result<(Dialect, Option<ActionId>), Fault> {
    let mut hints = Hints::default();
    let mut reader = DraftReader::new(&draft.tape);
    for (rank, stretches) in draft.ranks() {
        let mut action = ActionId { rank, index: 0 };
        for (_, stretch) in stretches {
            reader.open(stretch);
            while let Some(item) = reader.next() {
                if let Item::New(line) = item
                    && let Some(dialect) = hints.look_at(action, line)
                {
                    return Ok((dialect, Some(action)));
                } else if !matches!(item, Item::Site(_) | Item::Forget) {
                    action.index = action.index.saturating_add(1);
                }
            }
        }
    }
    match hints.ambiguous {
        _ if hints.spelled_classic => Ok((Dialect::Classic, None)),
        None => Ok((Dialect::Tagged, None)),
        Some((action, second, third)) => {
            let problem = TraceProblem::AmbiguousDialect {
                classic: format!(
                    "{second} element{} of datatype {third}",
                    plural(second.unsigned_abs())
                ),
                tagged: format!(
                    "{third} element{} with tag {second}",
                    plural(third.unsigned_abs())
                ),
            };
            Err(Fault::new(problem.help("pass --dialect classic or --dialect tagged"), [action]))
        }
    }
}

/// What the lines so far suggest, without proof.
#[derive(Default)]
struct Hints {
    spelled_classic: bool,
    /// The first message that the two dialects read differently, with its second and third fields.
    ambiguous: Option<(ActionId, i64, i64)>,
}

impl Hints {
    /// Returns the dialect that `line` proves.
    fn look_at(&mut self, action: ActionId, line: &[u8]) -> Option<Dialect> {
        let (name, rest) = Fields::split_name(line);
        self.spelled_classic |= CLASSIC_SPELLINGS.contains(&name);
        let verb = Verb::from_name(name)
            .filter(|verb| matches!(verb, Verb::Message(..) | Verb::Wait | Verb::Test))?;
        let fields = Fields::new(rest);
        // With a second field of 0, the two readings differ by six bytes at most.
        if let (Verb::Message(..), &[_, Field::Integer(second), Field::Integer(third)]) =
            (verb, fields.rest())
            && second != 0
            && fields.unused_option().is_none()
        {
            self.ambiguous.get_or_insert((action, second, third));
        }
        proof(verb, &fields)
    }
}
