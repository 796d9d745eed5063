//! The tree of activities, each a child of its cause, pruned as it grows.
//!
//! A pruning drops every activity that no live cause descends from. What is left is a tree with at
//! most one leaf a live cause, whose long unbranched stretches are then added up into the activity
//! that follows them. So its size goes by the ranks and the messages under way, and not by the
//! length of the run, even if the ranks never meet.

use std::ops::RangeInclusive;

use super::tally::{Link, Path, Scales};
use crate::replay::Cause;

/// Activities between two prunings, as long as the survivors are few. So many stay in the cache.
const BATCH: RangeInclusive<usize> = 4096..=32_768;
/// The end of a stretch is not worth adding up: most stretches are short, and soon dead.
const KEPT_OF_A_STRETCH: u8 = 32;

struct Node {
    link: Link,
    /// An index plus one, as in a [`Cause`]; 0 is the start. Parents come before their children.
    parent: usize,
    /// The activities between the parent and this one.
    between: Option<Box<Path>>,
}

/// What the descendants of a node make of it.
#[derive(Debug, Clone, Copy, Default)]
struct Mark {
    /// Live children, up to 2. A live cause counts for 2, as it may have more.
    children: u8,
    /// With one child: how many nodes follow without a branch, and the first of them that stays.
    following: u8,
    heir: u32,
    new_number: u32,
}

#[derive(Default)]
pub(super) struct Ancestry {
    nodes: Vec<Node>,
    /// Scratch space, indexed by [`Cause`].
    marks: Vec<Mark>,
}

impl Ancestry {
    #[inline(always)]
    pub fn add(&mut self, cause: Cause, link: Link) -> Cause {
        self.nodes.push(Node { link, parent: cause.0 as usize, between: None });
        Cause(self.nodes.len() as u64)
    }

    /// Keeps what `live` needs, and renumbers it. Returns how many activities to add before the
    /// next pruning for it to cost a constant for each.
    pub fn prune(&mut self, live: &mut [&mut Cause], scales: &Scales<'_>) -> usize {
        self.marks.clear();
        self.marks.resize(self.nodes.len() + 1, Mark::default());
        live.iter().for_each(|cause| self.marks[cause.0 as usize].children = 2);
        for number in (1..=self.nodes.len()).rev() {
            if self.marks[number].children > 0 {
                self.visit(number, scales);
            }
        }

        let (marks, mut number, mut kept) = (&mut self.marks, 0, 0);
        self.nodes.retain_mut(|node| {
            number += 1;
            let stays = marks[number].children > 0;
            if stays {
                kept += 1;
                (marks[number].new_number, node.parent) =
                    (kept, marks[node.parent].new_number as usize);
            }
            stays
        });
        live.iter_mut().for_each(|cause| cause.0 = marks[cause.0 as usize].new_number.into());
        (16 * self.nodes.len())
            .clamp(*BATCH.start(), *BATCH.end())
            .max(self.nodes.len() + live.len())
    }

    /// Keeps a live node or adds it to its heir, and tells its parent.
    fn visit(&mut self, number: usize, scales: &Scales<'_>) {
        let (mark, parent) = (self.marks[number], self.nodes[number - 1].parent);
        let following = if mark.children > 1 { 0 } else { mark.following };
        let heir = if following < KEPT_OF_A_STRETCH {
            number as u32
        } else {
            let (earlier, later) = self.nodes.split_at_mut(number);
            let heir = &mut later[mark.heir as usize - number - 1];
            earlier[number - 1].add_to(heir.between.get_or_insert_default(), scales);
            heir.parent = parent;
            self.marks[number].children = 0;
            mark.heir
        };
        let above = &mut self.marks[parent];
        (above.children, above.following, above.heir) =
            (2.min(above.children + 1), following.saturating_add(1), heir);
    }

    /// Everything from the start to `last`.
    pub fn path_to(mut self, last: Cause, scales: &Scales<'_>) -> Path {
        let (mut path, mut number) = (Path::default(), last.0 as usize);
        while number > 0 {
            self.nodes[number - 1].add_to(&mut path, scales);
            number = self.nodes[number - 1].parent;
        }
        path.put_in_order();
        path
    }
}

impl Node {
    fn add_to(&mut self, path: &mut Path, scales: &Scales<'_>) {
        path.add(&self.link, scales);
        if let Some(between) = self.between.take() {
            path.absorb(*between, scales);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replay::{Activity, ActivityKind, Label};
    use crate::scenario::Settings;
    use crate::trace::{ReadOptions, Workload};
    use crate::units::{Duration, Time};

    #[test]
    fn chains_that_never_meet_stay_short_and_lose_nothing() {
        const STEPS: u32 = 20_000;
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "0 sleep 1\n1 sleep 1\n").unwrap();
        let workload = Workload::read(&[file.path().into()], &ReadOptions::default()).unwrap();
        let scenario = Settings::default().scenario(&workload).unwrap();
        let scales = Scales::new(&scenario, Time(STEPS.into()), false);

        let (mut ancestry, mut tips) = (Ancestry::default(), [Cause::START; 2]);
        for step in 0..STEPS {
            for (process, tip) in (0..).zip(&mut tips) {
                let (start, end) = (Time(step.into()), Time((step + 1).into()));
                let (kind, cause) = (ActivityKind::Sleep, *tip);
                let link = Link::of(&Activity {
                    kind,
                    process,
                    action: 0,
                    label: Label::START,
                    collective: None,
                    start,
                    end,
                    cause,
                });
                let _dead_end = ancestry.add(cause, link);
                *tip = ancestry.add(cause, link);
            }
            if step % 1000 == 0 {
                ancestry.prune(&mut tips.each_mut(), &scales);
                assert!(ancestry.nodes.len() <= 2 * usize::from(KEPT_OF_A_STRETCH));
            }
        }
        let path = ancestry.path_to(tips[1], &scales);
        let sites: Vec<_> = path
            .places
            .iter()
            .map(|(site, weight)| (site.process, weight.steps, weight.time.sleep))
            .collect();
        assert_eq!(sites, [(1, STEPS.into(), Duration(STEPS.into()))]);
    }
}
