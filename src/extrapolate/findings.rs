//! What the recordings have shown, for the user to judge.

use super::grid::{AXES, Axes, Grid};
use super::layout::{Family, Topology};
use super::model::Model;
use super::program::Class;
use super::recording::Sum;
use super::self_test::SelfTest;

/// The model of a program.
#[derive(Debug, Clone, PartialEq)]
pub struct Findings {
    /// The name and the grid of each recording, from the smallest.
    pub recordings: Vec<(String, Grid)>,
    /// How messages travel along each axis.
    pub topologies: Vec<Topology>,
    /// Whether ranks also exchange across the diagonal.
    pub transposes: bool,
    /// The classes of calls whose sizes are not all small and fixed.
    pub sizes: Vec<SizeGrowth>,
    /// The computation of a rank goes as this power of the number of ranks.
    pub work_exponent: f64,
    /// Nothing if there is only one recording.
    pub self_test: Option<SelfTest>,
}

/// How the sizes of one class of calls change.
#[derive(Debug, Clone, PartialEq)]
pub struct SizeGrowth {
    /// The calls, in words.
    pub calls: String,
    /// The mean bytes of a call in the largest recording. Those of an all-to-all are all its blocks.
    pub bytes: f64,
    /// They go as this power of the number of ranks.
    pub exponent: f64,
}

impl Findings {
    pub(super) fn of(model: &Model, self_test: Option<SelfTest>) -> Self {
        let largest = model.largest();
        let grid = &largest.layout.grid;
        let mut classes = largest.sizes.classes();
        classes.retain(|class| class.general() == *class);
        let growth = |class: Class| {
            let Sum { total, count } = model.sizes.varying(largest, class);
            let exponent = model.sizes.law(class).map_or(0.0, |law| law.exponent_of_ranks(grid));
            let bytes = total / count * f64::from(class.blocks(grid));
            (total > 0.0).then(|| SizeGrowth { calls: describe(class, grid), bytes, exponent })
        };
        Self {
            recordings: model
                .recordings
                .iter()
                .map(|one| (one.name.clone(), one.layout.grid.clone()))
                .collect(),
            topologies: largest.layout.topologies[..grid.extents().len()].to_vec(),
            transposes: largest.layout.family == Family::TransposingButterflies,
            sizes: classes.into_iter().filter_map(growth).collect(),
            work_exponent: model.work.overall.exponent_of_ranks(grid),
            self_test,
        }
    }
}

fn describe(class: Class, grid: &Grid) -> String {
    let named = |axes: Axes| {
        let numbers = (0..AXES.min(grid.extents().len())).filter(|axis| axes.has(*axis));
        match &numbers.map(|axis| (axis + 1).to_string()).collect::<Vec<_>>()[..] {
            [] => "no axis".to_owned(),
            [one] => format!("axis {one}"),
            several => format!("axes {}", several.join(", ")),
        }
    };
    match class {
        Class::Message { crossed, .. } => format!("messages across {}", named(crossed)),
        Class::Access { crossed } => format!("one-sided transfers across {}", named(crossed)),
        Class::Collective { kind, axes, .. } if grid.span(axes) == grid.ranks() => kind.to_string(),
        Class::Collective { kind, axes, .. } => format!("{kind} along {}", named(axes)),
        Class::File => "file accesses".to_owned(),
    }
}
