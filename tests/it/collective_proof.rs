//! Every algorithm pairs its messages, never deadlocks, and can deliver all the data.

use fastrand::Rng;
use mpireplay::collective::{Call, Choice, CollectiveProblem, Group, Library, Selection, Step};
use mpireplay::trace::CollectiveKind::{self, *};
use rayon::prelude::*;
use strum::VariantArray;

use crate::collective_libraries::under;
use crate::collective_model::{Run, steps_of};

/// One call, with the arguments of all its ranks.
#[derive(Debug)]
struct Trial {
    kind: CollectiveKind,
    root: usize,
    element: u64,
    /// Elements: `counts[from][to]` for alltoallv, else `counts[0][block]`.
    counts: Vec<Vec<u64>>,
    hosts: Vec<u32>,
    hosts_known: bool,
    nonblocking: bool,
    in_place: bool,
}

impl Trial {
    fn random(kind: CollectiveKind, ranks: usize, rng: &mut Rng) -> Self {
        let element = rng.choice([1, 4, 8, 12]).unwrap();
        // Sizes spread over all the thresholds, but many ranks get few segments.
        let bits = rng.u32(..=if ranks <= 8 { 24 } else { 17 });
        let count = |rng: &mut Rng| rng.u64(1 << bits >> 1..1 << bits) / element;
        let is_uneven = match kind {
            Alltoallv | Gatherv | Scatterv | Allgatherv => true,
            ReduceScatter => rng.bool(),
            _ => false,
        };
        let mut row = || match is_uneven {
            true => (0..ranks).map(|_| count(rng) * rng.u64(..3)).collect(),
            false => vec![count(rng); ranks],
        };
        let mut counts: Vec<Vec<u64>> =
            (0..if kind == Alltoallv { ranks } else { 1 }).map(|_| row()).collect();
        let in_place = rng.u8(..8) == 0;
        if in_place && kind == Alltoallv {
            // A rank gets back as much as it gives.
            for (from, to) in (0..ranks).flat_map(|from| (0..from).map(move |to| (from, to))) {
                counts[from][to] = counts[to][from];
            }
        }
        let divisors: Vec<usize> = (1..=ranks).filter(|k| ranks.is_multiple_of(*k)).collect();
        let (per_host, placement) = (rng.choice(divisors).unwrap(), rng.u8(..4));
        let hosts = (0..ranks).map(|rank| match placement {
            0 => rng.usize(..per_host) as u32,
            1 => (rank % per_host) as u32,
            _ => (rank / per_host) as u32,
        });
        let hosts = hosts.collect();
        let is_rooted = matches!(kind, Bcast | Reduce | Gather | Gatherv | Scatter | Scatterv);
        let root = if is_rooted { rng.usize(..ranks) } else { 0 };
        let (hosts_known, nonblocking) = (rng.u8(..8) > 0, false);
        Self { kind, root, element, counts, hosts, hosts_known, nonblocking, in_place }
    }

    /// `None` if the algorithm says that it does not apply.
    fn programs(&self, selection: &Selection) -> Option<Vec<Vec<Step>>> {
        let group = Group::new(self.hosts.iter().copied());
        let program = |rank: usize| {
            let received: Vec<u64> = self.counts.iter().map(|row| row[rank]).collect();
            let (counts, received): (&[u64], &[u64]) = match self.kind {
                Alltoallv => (&self.counts[rank], &received),
                Allgatherv | ReduceScatter | ReduceScatterBlock => (&self.counts[0], &[]),
                Scatterv if rank == self.root => (&self.counts[0], &[]),
                Gatherv if rank == self.root => (&[], &self.counts[0]),
                _ => (&[], &[]),
            };
            let call = Call {
                kind: self.kind,
                rank: rank as u32,
                root: self.root as u32,
                count: self.counts[0][rank],
                element: self.element,
                counts,
                received,
                nonblocking: self.nonblocking,
                in_place: self.in_place,
                group: &group,
            };
            let refusal = steps_of(&call, selection, self.hosts_known).map_err(|error| {
                assert!(
                    matches!(*error.problem, CollectiveProblem::NotApplicable { .. }),
                    "{error}"
                );
            });
            refusal.ok()
        };
        (0..self.hosts.len()).map(program).collect()
    }

    /// The bytes of `to`'s result that depend on `from`'s data.
    fn owed(&self, from: usize, to: usize) -> u64 {
        let block = |owner: usize| self.counts[0][owner] * self.element;
        let only_if = |is_owed: bool, bytes: u64| if is_owed { bytes } else { 0 };
        match self.kind {
            Barrier => 0,
            Bcast | Scatter | Scatterv => only_if(from == self.root, block(to)),
            Reduce | Gather | Gatherv => only_if(to == self.root, block(from)),
            Allreduce | Allgather | Allgatherv | Alltoall => block(from),
            Alltoallv => self.counts[from][to] * self.element,
            ReduceScatter | ReduceScatterBlock => block(to),
            Scan | Exscan => only_if(from < to, block(from)),
        }
    }

    fn check(&self, programs: &[Vec<Step>], rng: &mut Rng) -> Result<(), String> {
        let (run, ranks) = (Run::new(programs)?, programs.len());
        for (from, to) in (0..ranks).flat_map(|from| (0..ranks).map(move |to| (from, to))) {
            if (self.kind == Barrier || self.owed(from, to) > 0) && !run.has_heard(to, from) {
                return Err(format!("rank {to} leaves without hearing from rank {from}"));
            }
        }
        // Combining P vectors takes P - 1 moves of each element, and spreading the result as many.
        let laps = match self.kind {
            Allreduce => 2,
            Bcast | Reduce => 1,
            _ => 0,
        };
        if run.bytes_sent() < laps * (ranks as u64 - 1) * self.counts[0][0] * self.element {
            return Err(format!("{} bytes in all are too few", run.bytes_sent()));
        }
        // A flow for each rank is too slow on many ranks.
        let samples = if ranks <= 8 { (0..ranks).collect() } else { vec![rng.usize(..ranks)] };
        samples.into_iter().try_for_each(|rank| self.check_flows(&run, rank, rng.usize(..ranks)))
    }

    /// Reducing P vectors takes P - 1 operations on each element, wherever they are done.
    fn check_arithmetic(&self, programs: &[Vec<Step>], library: Library) -> Result<(), String> {
        let combined = |step: &Step| if let Step::Combine { bytes } = step { *bytes } else { 0 };
        let combined: u64 = programs.iter().flatten().map(combined).sum();
        let (others, vector) = (programs.len() as u64 - 1, self.counts[0][0] * self.element);
        let least = match self.kind {
            _ if library == Library::SimGrid => None,
            Reduce | Allreduce | Scan => Some(others * vector),
            Exscan => Some(others.saturating_sub(1) * vector),
            ReduceScatter | ReduceScatterBlock => {
                Some(others * self.counts[0].iter().sum::<u64>() * self.element)
            }
            _ => None,
        };
        match least {
            None if combined > 0 => Err("it does arithmetic".to_owned()),
            Some(least) if combined < least => Err(format!("combines {combined} of {least} bytes")),
            _ => Ok(()),
        }
    }

    /// Data that is neither combined nor copied on its way must fit through all at once.
    fn check_flows(&self, run: &Run, rank: usize, other: usize) -> Result<(), String> {
        let everyone = || 0..self.hosts.len();
        let from_all = |to| everyone().map(|from| (from, to)).collect::<Vec<_>>();
        let to_all = |from| everyone().map(|to| (from, to)).collect::<Vec<_>>();
        let demands = match self.kind {
            Barrier => vec![],
            Bcast => vec![vec![(self.root, rank)]],
            Reduce => vec![vec![(rank, self.root)]],
            Allreduce | Scan | Exscan => vec![vec![(other, rank)]],
            Gather | Gatherv => vec![from_all(self.root)],
            Scatter | Scatterv => vec![to_all(self.root)],
            Allgather | Allgatherv => vec![from_all(rank)],
            ReduceScatter | ReduceScatterBlock => vec![to_all(rank)],
            Alltoall | Alltoallv => vec![from_all(rank), to_all(rank)],
        };
        for pairs in demands {
            let (held, wanted): (Vec<_>, Vec<_>) = (pairs.iter().copied())
                .map(|(from, to)| ((from, self.owed(from, to)), (to, self.owed(from, to))))
                .unzip();
            let (flow, owed) = (run.flow(&held, &wanted), held.iter().map(|part| part.1).sum());
            if flow < owed {
                return Err(format!("only {flow} of {owed} bytes can pass between {pairs:?}"));
            }
        }
        Ok(())
    }
}

/// One name for each schedule.
fn distinct_choices() -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    for choice in CollectiveKind::ALL.into_iter().flat_map(Choice::all) {
        if !choices.iter().any(|seen| seen.kind() == choice.kind() && seen.is_alias_of(&choice)) {
            choices.push(choice);
        }
    }
    choices
}

/// Tries every algorithm on the rank counts that `rank_counts` gives for its number.
fn prove(
    rank_counts: impl Fn(usize) -> Vec<usize> + Sync,
    configure: fn(&mut Selection, &mut Rng),
) {
    let first_fault = |(number, choice): (usize, Choice)| {
        let mut rng = Rng::with_seed(number as u64);
        let mut applied = 0;
        for ranks in rank_counts(number) {
            let mut trial = Trial::random(choice.kind(), ranks, &mut rng);
            trial.nonblocking = rng.u8(..8) == 0;
            let mut selection = Selection::default();
            let library = *rng.choice(Library::VARIANTS).unwrap();
            selection.set_library(library);
            configure(&mut selection, &mut rng);
            let largest = trial.counts[0][0] * trial.element;
            let segment = if rng.bool() { 0 } else { rng.u64(largest / 40..=largest) as u32 };
            let choice = choice.with_segment(segment);
            selection.set(choice.kind(), &choice.to_string()).unwrap();
            let Some(programs) = trial.programs(&selection) else { continue };
            applied += 1;
            let arithmetic = trial.check_arithmetic(&programs, library);
            if let Err(fault) = trial.check(&programs, &mut rng).and(arithmetic) {
                return Some(format!(
                    "{} {choice} under {library}: {fault}\n{trial:?}",
                    choice.kind()
                ));
            }
        }
        (applied == 0).then(|| format!("{} {choice} never applied", choice.kind()))
    };
    let faults: Vec<String> =
        distinct_choices().into_par_iter().enumerate().filter_map(first_fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn choose_any_for_all(selection: &mut Selection, rng: &mut Rng) {
    for kind in CollectiveKind::ALL {
        let general = Choice::all(kind).filter(|choice| choice.algorithm().needs.is_none());
        let choice = rng.choice(general.collect::<Vec<_>>()).unwrap();
        selection.set(kind, &choice.to_string()).unwrap();
    }
}

#[test]
fn every_algorithm_is_sound() {
    // Between them, the algorithms cover every count up to 70.
    prove(|number| (1..=17).chain([32, 18 + number % 53]).collect(), |_, _| {});
}

#[test]
fn algorithms_are_sound_whatever_they_are_built_on() {
    prove(|_| vec![1, 2, 3, 4, 4, 6, 8, 12], choose_any_for_all);
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn every_algorithm_is_sound_on_every_rank_count() {
    let rank_counts = |_| (1..=70).flat_map(|ranks| vec![ranks; 4 + 200 / ranks]).collect();
    prove(rank_counts, |_, _| {});
    prove(|_| (1..=16).flat_map(|ranks| [ranks; 10]).collect(), choose_any_for_all);
}

#[test]
fn each_librarys_own_decisions_are_sound() {
    let every_kind = |library: &Library| CollectiveKind::ALL.map(|kind| (*library, kind));
    let cases: Vec<_> = Library::VARIANTS.iter().flat_map(every_kind).collect();
    cases.into_par_iter().enumerate().for_each(|(number, (library, kind))| {
        let mut rng = Rng::with_seed(number as u64);
        for (ranks, nonblocking) in (1..=12).flat_map(|ranks| [(ranks, false), (ranks, true)]) {
            let trial = Trial { nonblocking, ..Trial::random(kind, ranks, &mut rng) };
            let programs = trial.programs(&under(library)).unwrap();
            assert_eq!(trial.check(&programs, &mut rng), Ok(()), "{library} {trial:?}");
            assert_eq!(trial.check_arithmetic(&programs, library), Ok(()), "{library} {trial:?}");
        }
    });
}

#[test]
fn the_proof_catches_faults() {
    let fault = |kind, programs: &[Vec<Step>]| {
        let mut rng = Rng::with_seed(0);
        let counts = vec![vec![10; programs.len()]];
        let trial =
            Trial { root: 0, element: 1, counts, ..Trial::random(kind, programs.len(), &mut rng) };
        trial.check(programs, &mut rng).unwrap_err()
    };
    let (send, recv) = (|to, bytes| Step::Send { to, bytes }, |from| Step::Recv { from });
    let head_on = [vec![send(1, 0), recv(1)], vec![send(0, 0), recv(0)]];
    assert!(fault(Barrier, &head_on).contains("stuck"));
    let unwaited = [vec![Step::Isend { to: 1, bytes: 10 }], vec![recv(0)]];
    assert!(fault(Bcast, &unwaited).contains("pending"));
    let reports_too_soon = [
        vec![recv(1), send(1, 0)],
        vec![send(0, 0), recv(2), recv(0), send(2, 0)],
        vec![send(1, 0), recv(1)],
    ];
    assert_eq!(fault(Barrier, &reports_too_soon), "rank 0 leaves without hearing from rank 2");
    let narrow_first_hop = [vec![send(1, 9)], vec![recv(0), send(2, 11)], vec![recv(1)]];
    assert!(fault(Bcast, &narrow_first_hop).starts_with("only 9 of 10 bytes"));
    let drops_a_block = [vec![recv(1)], vec![recv(2), send(0, 10)], vec![send(1, 10)]];
    assert!(fault(Gather, &drops_a_block).starts_with("only 20 of 30 bytes"));
}
