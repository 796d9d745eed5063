//! Splits a sweep among machines, and joins their results.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_POINTS, SweepResult};
use crate::diagnostic::excerpt;
use crate::study::{StudyError, StudyProblem};

const MISSING_SHOWN: usize = 20;

/// One of several parts of a sweep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// Which, from 1.
    pub index: u32,
    /// Of how many.
    pub count: u32,
}

impl Shard {
    pub(super) const WHOLE: Self = Self { index: 1, count: 1 };

    fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index)
    }

    /// Its points among `size`. They are dealt like cards, each round starting one shard later:
    /// otherwise a last axis of `count` values would give one shard all the points of a slow trace.
    pub(super) fn points(self, size: usize) -> Vec<usize> {
        let (own, count) = (self.index as usize - 1, self.count as usize);
        let of_round = |round| round * count + (own + count - round % count) % count;
        (0..size.div_ceil(count)).map(of_round).filter(|index| *index < size).collect()
    }
}

impl FromStr for Shard {
    type Err = StudyProblem;

    fn from_str(text: &str) -> Result<Self, StudyProblem> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.is_valid());
        shard.ok_or_else(|| StudyProblem::BadShard(excerpt(text)))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

/// Joins all the shards of one sweep, each with its file's name, into what the sweep would have
/// given whole. A whole sweep counts as shard 1/1.
pub fn merge(parts: Vec<(PathBuf, SweepResult)>) -> Result<SweepResult, StudyError> {
    let shard_of = |part: &SweepResult| part.shard.unwrap_or(Shard::WHOLE);
    let Some((first_path, first)) = parts.iter().min_by_key(|(_, part)| shard_of(part).index)
    else {
        return Err(StudyProblem::Malformed("there is nothing to merge".to_owned()).into());
    };
    let (count, size) = (shard_of(first).count, first.whole_size());
    let mut seen = BTreeMap::new();
    for (path, part) in &parts {
        let shard = shard_of(part);
        let differences = [
            (part.axes != first.axes, "its axes differ"),
            (part.fingerprint != first.fingerprint, "an input, a setting or the version differs"),
            (shard.count != count, "its number of shards differs"),
            (part.gates != first.gates, "its gates differ"),
        ];
        if let Some((_, why)) = differences.into_iter().find(|(differs, _)| *differs) {
            let (path, first) = (path.clone(), first_path.clone());
            return Err(StudyProblem::ForeignShard { path, first, why }.into());
        }
        let indexes = part.points.iter().map(|point| point.index);
        if !shard.is_valid() || size > MAX_POINTS || !indexes.eq(shard.points(size)) {
            return Err(StudyProblem::DamagedShard(path.clone()).into());
        }
        if let Some(first) = seen.insert(shard.index, path) {
            let (shard, first, second) = (shard.to_string(), first.clone(), path.clone());
            return Err(StudyProblem::RepeatedShard { shard, first, second }.into());
        }
    }
    if seen.len() < count as usize {
        let missing = (1..=count).filter(|index| !seen.contains_key(index));
        let shown: Vec<String> =
            missing.take(MISSING_SHOWN).map(|index| index.to_string()).collect();
        let more = if seen.len() + shown.len() < count as usize { ", ..." } else { "" };
        return Err(StudyProblem::MissingShards { missing: shown.join(", ") + more, count }.into());
    }

    // What the first shard's own points showed comes back in the order of the whole.
    let mut whole = SweepResult { shard: None, cheapest: None, ..first.clone() };
    whole.approximations.retain(|one| first.points.iter().all(|p| !p.approximations.contains(one)));
    Ok(whole.with_points(parts.into_iter().flat_map(|(_, part)| part.points).collect()))
}

#[cfg(test)]
mod tests {
    use super::Shard;

    #[test]
    fn shards_split_the_points_evenly() {
        for (size, count) in (0..30).flat_map(|size| (1..12).map(move |count| (size, count))) {
            let parts: Vec<_> =
                (1..=count).map(|index| Shard { index, count }.points(size)).collect();
            assert!(parts.iter().all(|part| part.len() >= size / count as usize));
            let mut all = parts.concat();
            all.sort_unstable();
            assert!(all.into_iter().eq(0..size));
        }
    }

    #[test]
    fn no_shard_keeps_to_one_value_of_the_last_axis() {
        assert_eq!(Shard { index: 1, count: 2 }.points(8), [0, 3, 4, 7]);
    }
}
