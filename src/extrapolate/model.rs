//! What some recordings of a program say about it on any grid.

use std::path::PathBuf;
use std::sync::Arc;

use super::Knowledge;
use super::delays::Medians;
use super::donors::Kinds;
use super::error::{ExtrapolationError, Refusal};
use super::growth::{SizeLaws, WorkLaws};
use super::recording::Recording;
use super::target::Targets;

#[derive(Debug)]
pub(super) struct Model {
    /// From the smallest; at least one.
    pub recordings: Vec<Arc<Recording>>,
    pub kinds: Kinds,
    pub sizes: SizeLaws,
    pub work: WorkLaws,
    pub medians: Medians,
}

impl Model {
    pub fn fit(
        recordings: Vec<Arc<Recording>>,
        known: Knowledge,
    ) -> Result<Self, ExtrapolationError> {
        let lone = || {
            Refusal::OneRecording.help(
                "add a recording with another number of ranks, or say how they change: --sizes weak --work weak",
            )
        };
        let (largest, smaller) = recordings.split_last().ok_or_else(lone)?;
        let kinds = Kinds::of(largest)?;
        if let Some(kind) = largest.sizes.sparse_kind() {
            return Err(Refusal::SparseLists { name: largest.name.clone(), kind }.into());
        }
        let sizes = match known.sizes {
            Some(scaling) => SizeLaws::stated(largest, scaling),
            None => SizeLaws::fitted(smaller.last().ok_or_else(lone)?, largest),
        };
        let work = match known.work {
            Some(scaling) => WorkLaws::stated(scaling),
            None => WorkLaws::fitted(smaller.last().ok_or_else(lone)?, largest),
        };
        let medians = Medians::of(largest, &kinds);
        Ok(Self { recordings, kinds, sizes, work, medians })
    }

    /// The recording whose ranks are copied.
    pub fn largest(&self) -> &Recording {
        &self.recordings[self.recordings.len() - 1]
    }

    pub fn targets(&self) -> Targets<'_> {
        Targets {
            largest: self.largest(),
            kinds: &self.kinds,
            smallest: &self.recordings[0].layout.grid,
        }
    }

    /// Every file that the recordings were read from.
    pub fn files(&self) -> Vec<PathBuf> {
        self.recordings.iter().flat_map(|one| one.trace.source().files().cloned()).collect()
    }
}
