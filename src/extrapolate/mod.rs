//! Predicts the trace of many ranks from recordings of a few.
//!
//! The method is for programs whose ranks sit on a grid. It refuses all others, since a wrong trace is
//! worse than none.
//!
//! 1. `layout` finds the grid from who talks to whom, and `recording` measures each input on it.
//! 2. `donors` sorts the ranks of the largest input into kinds, and `growth` fits how sizes and work
//!    change. Together they are a `model`, which must pass the `self_test`.
//! 3. `target` chooses the new grid, and `halo` sees whether the program can stay as it is on it.
//! 4. `copy` writes each new rank from a recorded one of its kind. `butterfly` lengthens what grows
//!    with the grid, and `delays` keeps the copies from all being late together.

mod butterfly;
mod calls;
mod copy;
mod delays;
mod donors;
mod error;
mod findings;
mod grid;
mod growth;
mod halo;
mod layout;
mod model;
mod program;
mod recording;
mod self_test;
mod target;

use std::path::PathBuf;
use std::sync::Arc;

pub use error::{ExtrapolationError, Refusal};
pub use findings::{Findings, SizeGrowth};
pub use grid::Grid;
pub use growth::Scaling;
pub use layout::Topology;
pub use self_test::SelfTest;

use crate::trace::{Approximation, ReadOptions, Trace, Workload};
use layout::Census;
use model::Model;
use recording::Recording;

/// What the user knows of a program. Whatever is not given is fitted, which takes two recordings.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Knowledge {
    /// How the sizes of messages, all-to-alls and file accesses change.
    pub sizes: Option<Scaling>,
    /// How the computation of a rank changes.
    pub work: Option<Scaling>,
}

/// Recordings of one program that have passed the self-test, and can be taken to other rank counts.
#[derive(Debug)]
pub struct Extrapolator {
    model: Model,
    self_test: Option<SelfTest>,
}

impl Extrapolator {
    /// Reads each path as one recording.
    pub fn read(
        paths: &[PathBuf],
        options: &ReadOptions,
        known: Knowledge,
    ) -> Result<Self, ExtrapolationError> {
        let read = |path: &PathBuf| {
            let (name, workload) =
                (path.display().to_string(), Workload::read(std::slice::from_ref(path), options)?);
            match workload.list {
                Some(_) => Err(Refusal::JobList(name).into()),
                None => Ok((name, Arc::clone(&workload.jobs[0].trace))),
            }
        };
        Self::new(paths.iter().map(read).collect::<Result<_, ExtrapolationError>>()?, known)
    }

    /// Takes traces with their names, in any order.
    pub fn new(
        mut traces: Vec<(String, Arc<Trace>)>,
        known: Knowledge,
    ) -> Result<Self, ExtrapolationError> {
        traces.sort_by_key(|(_, trace)| trace.ranks());
        if let Some([(first, trace), (second, _)]) =
            traces.windows(2).find(|pair| pair[0].1.ranks() == pair[1].1.ranks())
        {
            let (first, second, ranks) = (first.clone(), second.clone(), trace.ranks());
            return Err(Refusal::SameRanks { first, second, ranks }
                .help("name one recording for each number of ranks, each as one file or folder"));
        }
        let model = Model::fit(lay_out(traces)?, known)?;
        let self_test = self_test::run(&model, known)?;
        Ok(Self { model, self_test })
    }

    /// The grid of `ranks` with the recorded proportions.
    pub fn grid(&self, ranks: u32) -> Result<Grid, ExtrapolationError> {
        self.model.targets().choose(ranks)
    }

    /// The trace on `grid`. `progress` takes the number of ranks that are written.
    pub fn trace(
        &self,
        grid: &Grid,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Trace, ExtrapolationError> {
        let grid = grid.squeezed_to(self.model.largest().layout.grid.extents().len());
        self.model.targets().check(&grid)?;
        if let [.., second, largest] = &self.model.recordings[..] {
            halo::check(second, largest, &self.model.sizes, &grid)?;
        }
        copy::write(&self.model, &grid, Some(&self.provenance()), progress)
    }

    /// The recording of so many ranks, if there is one.
    pub fn recording(&self, ranks: u32) -> Option<Arc<Trace>> {
        let found = self.model.recordings.iter().find(|recording| recording.ranks() == ranks);
        found.map(|recording| Arc::clone(&recording.trace))
    }

    /// Every file that the recordings were read from.
    pub fn files(&self) -> Vec<PathBuf> {
        self.model.files()
    }

    /// What the recordings have shown.
    pub fn findings(&self) -> Findings {
        Findings::of(&self.model, self.self_test)
    }

    /// What every trace that it writes says of itself.
    fn provenance(&self) -> Approximation {
        let inputs = self.model.recordings.iter().map(|one| {
            format!("{} ({})", one.name, crate::words::counted(one.ranks().into(), "rank"))
        });
        let tested = self.self_test.map_or("it has had no self-test".to_owned(), |test| {
            format!("in the self-test, {test}")
        });
        let message = format!(
            "the trace is extrapolated from {}, and assumes that the program does nothing new on more ranks; {tested}",
            inputs.collect::<Vec<_>>().join(", ")
        );
        Approximation { kind: "extrapolated".to_owned(), message, count: 1 }
    }
}

/// Lays the largest trace on the simplest grid that explains it, and the others on grids like it.
fn lay_out(
    mut traces: Vec<(String, Arc<Trace>)>,
) -> Result<Vec<Arc<Recording>>, ExtrapolationError> {
    let Some((name, trace)) = traces.pop() else { return Ok(Vec::new()) };
    if trace.ranks() < 3 {
        return Err(Refusal::TooFewRanks(name)
            .help("add a recording with at least three ranks along each axis"));
    }
    let layout =
        Census::of(&trace)?.simplest_layout().ok_or_else(|| Refusal::Irregular(name.clone()))?;
    let largest = Recording::measure(name, trace, layout)?;
    // An irregular program fits a small periodic grid by chance, and is best told so before all else.
    donors::Kinds::of(&largest)?;
    let mut recordings = Vec::new();
    for (name, trace) in traces {
        let Some(layout) = Census::of(&trace)?.layout_like(&largest.layout) else {
            let (largest, grid) = (largest.name, largest.layout.grid);
            return Err(Refusal::OtherLayout { name, largest, grid }.help(
                "leave it out, or record the same program with the same kind of decomposition",
            ));
        };
        recordings.push(Arc::new(Recording::measure(name, trace, layout)?));
    }
    recordings.push(Arc::new(largest));
    Ok(recordings)
}
