//! What went wrong in a sweep, cut to a readable length.

use indexmap::{IndexMap, IndexSet};

use super::{Block, Section, Weight, remainder};
use crate::study::gate::Verdict;
use crate::study::sweep::{Point, SweepResult};
use crate::words::counted;

const BREACHES_SHOWN: usize = 20;
const CHANGES_SHOWN: usize = 10;
const FAILURES_SHOWN: usize = 5;

/// What went wrong in a sweep. At a terminal it goes to standard error; a document includes it.
pub struct Troubles {
    /// Which points fail a gate and by how much, the worst first.
    pub breaches: Vec<String>,
    /// Points without a result, and their error. Those that fail alike are told once.
    pub failures: Vec<(String, String)>,
}

impl Troubles {
    /// Those of a sweep.
    pub fn of(result: &SweepResult) -> Self {
        Self { breaches: breaches(result), failures: failures(result) }
    }

    pub(super) fn sections(self) -> impl Iterator<Item = Section> {
        let failures = self.failures.into_iter().map(|(points, error)| {
            Section::new(format!("No result at {points}")).block(Block::Verbatim(error))
        });
        let breaches = Section::new("Failed gates").list(self.breaches);
        [breaches].into_iter().chain(failures).map(|section| section.weight(Weight::Failure))
    }
}

/// What else has changed since the baselines of `verdicts`, and may be the cause of a regression.
pub(super) fn since_the_baseline<'v>(verdicts: impl IntoIterator<Item = &'v Verdict>) -> Section {
    let changes: IndexSet<_> = verdicts.into_iter().flat_map(|verdict| &verdict.changes).collect();
    let shown = changes.iter().take(CHANGES_SHOWN).map(ToString::to_string);
    Section::new("Changed since the baseline")
        .weight(Weight::Lead)
        .list(shown.chain(remainder(changes.len(), CHANGES_SHOWN)))
}

fn breaches(result: &SweepResult) -> Vec<String> {
    let mut all: Vec<_> = result
        .points
        .iter()
        .flat_map(|point| point.breaches().map(move |verdict| (point, verdict)))
        .map(|(point, verdict)| {
            (verdict.measure.of(point).unwrap_or_default() / verdict.limit, point, verdict)
        })
        .collect();
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let shown = all.iter().take(BREACHES_SHOWN);
    shown
        .map(|(_, point, verdict)| format!("{}: {}", point.settings, verdict.message))
        .chain(remainder(all.len(), BREACHES_SHOWN))
        .collect()
}

fn failures(result: &SweepResult) -> Vec<(String, String)> {
    let mut groups = IndexMap::new();
    for (point, failure) in result.points.iter().flat_map(|p| p.failure.iter().map(move |f| (p, f)))
    {
        // Deadlocks that differ only in their time are alike.
        let text = failure.message.as_str();
        let story = text.strip_prefix("deadlock at ").and_then(|rest| rest.split_once(": "));
        groups.entry(story.map_or(text, |(_, story)| story)).or_insert((point, text, 0)).2 += 1;
    }
    let tell = |&(point, text, count): &(&Point, &str, u64)| match count {
        1 => (point.settings.to_string(), text.to_owned()),
        _ => (
            format!("{} and {}", point.settings, counted(count - 1, "more point")),
            text.to_owned(),
        ),
    };
    let others: u64 = groups.values().skip(FAILURES_SHOWN).map(|(.., count)| count).sum();
    let rest = (others > 0).then(|| {
        (counted(others, "more point"), "other failures, which the JSON and CSV hold".to_owned())
    });
    groups.values().take(FAILURES_SHOWN).map(tell).chain(rest).collect()
}
