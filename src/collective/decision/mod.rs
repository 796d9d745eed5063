//! From a choice of algorithm to the code that runs one call, by way of the libraries' rules.

pub(super) mod mpich;
mod nonblocking;
mod open_mpi;
mod plan;
mod simgrid;
mod tuned;

pub(super) use self::plan::Plan;
use super::catalog::algorithm::{Body, Selector};
use super::choice::Choice;
use super::error::{CollectiveError, CollectiveProblem};
use super::family::{burst, pairwise};
use super::library::Library;
use super::needs::Needs;
use super::offer::Offer;
use super::table::DecisionTable;
use super::task::Task;
use crate::trace::CollectiveKind;

/// The plan for `task` under `choice`. A selector makes its own library that of the task.
#[inline]
pub(super) fn chosen(choice: Choice, task: &mut Task) -> Result<Plan, CollectiveError> {
    if task.library == Library::SimGrid && task.nonblocking && choice.is_default() {
        return Ok(simgrid::nonblocking(task.kind));
    }
    of_row(choice.under(task.library), task)
}

fn of_row(choice: Choice, task: &mut Task) -> Result<Plan, CollectiveError> {
    let usual = match choice.algorithm().body {
        Body::Selector(selector) => return selected(selector, task),
        Body::Fixed(run) => run,
        Body::Picked(pick) => pick(task),
    };
    if let Some(plan) = unavoidable(task) {
        return Ok(plan);
    }
    let run = Offer::of(task.library, choice).map_or(usual, |offer| offer.run);
    let plan = Plan::chosen(run, &choice);
    let Some(needs) = choice.algorithm().needs else { return Ok(plan) };
    let parameter = meet(needs, task).ok_or_else(|| not_applicable(choice, needs, task))?;
    Ok(Plan { parameter, ..plan })
}

/// The plan for `task` under `selector`, which makes its own library that of the task.
pub(super) fn selected(selector: Selector, task: &mut Task) -> Result<Plan, CollectiveError> {
    let decide = match selector {
        Selector::SimGridOmpi => return of_row(simgrid::ompi(task), task),
        Selector::OpenMpi => open_mpi::decide,
        Selector::Tuned => open_mpi::flat,
        Selector::Mpich => mpich::decide,
    };
    task.library =
        if selector == Selector::Mpich { Library::Mpich } else { task.library.or_open_mpi() };
    Ok(unavoidable(task).unwrap_or_else(|| decide(task)))
}

/// The plan of the task's library for ranks that are all alike.
pub(super) fn flat(task: &Task) -> Plan {
    let decide = if task.library == Library::Mpich { mpich::flat } else { open_mpi::flat };
    unavoidable(task).unwrap_or_else(|| decide(task))
}

/// What a real library does whichever algorithm is asked for.
#[inline]
fn unavoidable(task: &Task) -> Option<Plan> {
    use CollectiveKind::{Alltoall, Alltoallv};
    match task.library {
        Library::SimGrid => None,
        _ if task.team.size == 1 || (task.count == 0 && returns_if_empty(task)) => {
            Some(Plan::NOTHING)
        }
        _ if !(task.in_place && matches!(task.kind, Alltoall | Alltoallv)) => None,
        Library::Mpich => Some(Plan::of(pairwise::swaps_by_rank)),
        Library::OpenMpi | Library::OpenMpi4 => Some(Plan::of(pairwise::swaps_by_distance)),
    }
}

/// Whether the library sends nothing for a call without data.
fn returns_if_empty(task: &Task) -> bool {
    use CollectiveKind::*;
    match task.kind {
        // No rank of these knows that the others have no data either.
        Barrier | Alltoallv | Gatherv | Scatterv => false,
        Gather | Scatter | Allgather | Allgatherv | Alltoall | Exscan => {
            !task.nonblocking || task.library == Library::Mpich
        }
        Bcast | Reduce | Allreduce | ReduceScatter | ReduceScatterBlock | Scan => true,
    }
}

/// The algorithm's parameter, if `task` has what it needs.
fn meet(needs: Needs, task: &Task) -> Option<u32> {
    let ranks = task.team.size;
    let met = match needs {
        Needs::PowerOfTwo => ranks.is_power_of_two(),
        Needs::PowerOfTwoAndEqualBlocks => ranks.is_power_of_two() && task.has_equal_blocks(),
        Needs::TwoRanks => ranks <= 2,
        Needs::Mesh2d => return burst::mesh_row(ranks).map(|row| row as u32),
        Needs::Mesh3d => return burst::mesh_side(ranks).map(|side| side as u32),
    };
    met.then_some(0)
}

fn not_applicable(choice: Choice, needs: Needs, task: &Task) -> CollectiveError {
    let (kind, name, ranks) = (task.kind, choice.to_string(), task.team.size);
    CollectiveError::from(CollectiveProblem::NotApplicable { kind, name, needs, ranks })
        .help(format!("`mpireplay algorithms {kind}` lists the others"))
}

impl DecisionTable {
    /// Open MPI's fixed decisions for `kinds`, as `library` has them: SimGrid has its own version.
    pub fn ompi(library: Library, kinds: impl IntoIterator<Item = CollectiveKind>) -> Self {
        let mut table = Self::default();
        for kind in kinds {
            table.extend(match library {
                Library::SimGrid => simgrid::ompi_rules(kind),
                _ => tuned::rules(kind, |number| open_mpi::offer(library, kind, number).choice),
            });
        }
        table.tidied()
    }
}
