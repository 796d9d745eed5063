//! The messages of Open MPI and MPICH, against observations and schedules worked out by hand.

use std::collections::BTreeMap;

use mpireplay::collective::{Call, DecisionTable, Group, Library, Selection, Step};
use mpireplay::trace::CollectiveKind::{self, *};
use serde::Deserialize;

use crate::collective_model::steps_of;

/// Messages and bytes, by source and destination.
pub type Traffic = BTreeMap<(u32, u32), (u64, u64)>;

/// A call with equal blocks.
#[derive(Clone, Copy)]
pub struct Plain {
    pub kind: CollectiveKind,
    pub bytes: u64,
    pub root: u32,
    pub nonblocking: bool,
    pub in_place: bool,
}

impl Plain {
    pub fn new(kind: CollectiveKind, bytes: u64) -> Self {
        Self { kind, bytes, root: 0, nonblocking: false, in_place: false }
    }

    /// Reductions add doubles, and the other calls move bytes.
    pub fn element(&self) -> u64 {
        match self.kind {
            Reduce | Allreduce | ReduceScatter | ReduceScatterBlock | Scan | Exscan => 8,
            _ => 1,
        }
    }

    fn steps(&self, selection: &Selection, group: &Group, rank: u32) -> Vec<Step> {
        let Self { kind, root, nonblocking, in_place, .. } = *self;
        let (element, count) = (self.element(), self.bytes / self.element());
        let list = vec![count; group.size() as usize];
        let (counts, received): (&[u64], &[u64]) = match kind {
            Alltoallv => (&list, &list),
            Allgatherv | ReduceScatter | ReduceScatterBlock => (&list, &[]),
            Scatterv if rank == root => (&list, &[]),
            Gatherv if rank == root => (&[], &list),
            _ => (&[], &[]),
        };
        let call = Call {
            kind,
            rank,
            root,
            count,
            element,
            counts,
            received,
            nonblocking,
            in_place,
            group,
        };
        steps_of(&call, selection, false).unwrap()
    }

    pub fn traffic(&self, selection: &Selection, group: &Group) -> Traffic {
        let mut traffic = Traffic::new();
        for rank in 0..group.size() {
            for step in self.steps(selection, group, rank) {
                if let Step::Send { to, bytes } | Step::Isend { to, bytes } = step {
                    let pair = traffic.entry((rank, to)).or_default();
                    *pair = (pair.0 + 1, pair.1 + bytes);
                }
            }
        }
        traffic
    }
}

pub fn under(library: Library) -> Selection {
    let mut selection = Selection::default();
    selection.set_library(library);
    selection
}

fn nodes(count: u32, ranks_each: u32) -> Group {
    Group::new((0..count * ranks_each).map(|rank| rank / ranks_each))
}

fn traffic_of(pairs: &[(u32, u32, u64, u64)]) -> Traffic {
    pairs.iter().map(|(from, to, messages, bytes)| ((*from, *to), (*messages, *bytes))).collect()
}

fn totals(traffic: &Traffic) -> (u64, u64) {
    traffic.values().fold((0, 0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1))
}

#[derive(Deserialize)]
struct Fact {
    name: String,
    collective: String,
    ranks: u32,
    /// The ranks of each node, if there are several.
    nodes: Option<Vec<usize>>,
    bytes: u64,
    root: Option<u32>,
    messages: u64,
    total_bytes: u64,
    pairs: Option<Vec<(u32, u32, u64, u64)>>,
    /// The messages and bytes that each rank sends.
    sent: Option<Vec<(u64, u64)>>,
    /// The rules file that Open MPI was given.
    rules: Option<String>,
}

/// The names of the facts in `file` that `library` does not reproduce.
fn departures(file: &str, library: Library) -> Vec<String> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/real-collectives");
    let text = std::fs::read_to_string(format!("{folder}/{file}")).unwrap();
    assert!(text.lines().count() > 20);
    let departure = |line: &str| {
        let fact: Fact = serde_json::from_str(line).unwrap();
        let kind = CollectiveKind::from_name(fact.collective.trim_start_matches('i')).unwrap();
        let (root, nonblocking) = (fact.root.unwrap_or(0), fact.collective.starts_with('i'));
        let call = Plain { root, nonblocking, ..Plain::new(kind, fact.bytes) };
        let mut selection = under(library);
        if let Some(rules) = &fact.rules {
            selection.set_table(DecisionTable::parse(file.as_ref(), rules).unwrap());
        }
        let sizes = fact.nodes.unwrap_or(vec![fact.ranks as usize]);
        let group = Group::new((0..).zip(sizes).flat_map(|(node, ranks)| vec![node; ranks]));
        let traffic = call.traffic(&selection, &group);
        let sent_by = |rank| {
            totals(&traffic.range((rank, 0)..(rank + 1, 0)).map(|(k, v)| (*k, *v)).collect())
        };
        let sent: Vec<_> = (0..fact.ranks).map(sent_by).collect();
        let agrees = totals(&traffic) == (fact.messages, fact.total_bytes)
            && fact.sent.is_none_or(|observed| sent == observed)
            && fact.pairs.is_none_or(|pairs| traffic == traffic_of(&pairs));
        (!agrees).then(|| format!("{} {sent:?} {}", fact.name, fact.rules.unwrap_or_default()))
    };
    text.lines().filter_map(departure).collect()
}

#[test]
fn both_versions_of_open_mpi_send_what_was_observed() {
    for library in [Library::OpenMpi, Library::OpenMpi4] {
        assert_eq!(departures("facts.jsonl", library), [""; 0], "{library}");
    }
}

#[test]
fn open_mpi_4_sends_what_was_observed_with_roots_odd_sizes_and_rules_files() {
    assert_eq!(departures("version-4.jsonl", Library::OpenMpi4), [""; 0]);
}

#[test]
fn han_and_mpich_send_what_was_observed_on_several_nodes() {
    let han = departures("han.jsonl", Library::OpenMpi);
    assert_eq!([han, departures("mpich.jsonl", Library::Mpich)].concat(), [""; 0]);
}

#[test]
fn no_real_library_spends_messages_on_finding_the_hosts() {
    let (call, group) = (Plain::new(Allreduce, 8), nodes(64, 4));
    // Up and down within each host, and between hosts either that or six rounds of doubling.
    assert_eq!(totals(&call.traffic(&under(Library::OpenMpi), &group)).0, 2 * 255);
    assert_eq!(totals(&call.traffic(&under(Library::Mpich), &group)).0, 2 * 192 + 6 * 64);
    let mut selection = under(Library::SimGrid);
    selection.set_selector("mpich").unwrap();
    assert!(totals(&call.traffic(&selection, &group)).0 > 256 * 255);
}

#[test]
fn a_selector_means_the_true_decisions_under_any_real_library() {
    let group = nodes(32, 4);
    for (selector, meant, other) in
        [("ompi", Library::OpenMpi, Library::Mpich), ("mpich", Library::Mpich, Library::OpenMpi4)]
    {
        let mut selection = under(other);
        selection.set_selector(selector).unwrap();
        for kind in [Bcast, Allreduce, Allgatherv, Scan, ReduceScatter] {
            let call = Plain::new(kind, 16);
            assert_eq!(call.traffic(&selection, &group), call.traffic(&under(meant), &group));
        }
    }
}

#[test]
fn han_cuts_a_broadcast_into_segments_and_goes_by_the_roots_place() {
    // Rank 3 is second on its host, so ranks 1, 3 and 5 work across the hosts.
    let call = Plain { root: 3, ..Plain::new(Bcast, 160 << 10) };
    let pairs = [(1, 0), (3, 1), (3, 2), (3, 5), (5, 4)].map(|pair| (pair, (3, 160 << 10)));
    assert_eq!(call.traffic(&under(Library::OpenMpi), &nodes(3, 2)), Traffic::from(pairs));
}

#[test]
fn han_stands_aside_in_open_mpi_4_on_one_level_and_on_unequal_hosts() {
    let (new, old) = (under(Library::OpenMpi), under(Library::OpenMpi4));
    let is_by_han = |kind, group: &Group| {
        let call = Plain::new(kind, 1 << 20);
        call.traffic(&new, group) != call.traffic(&old, group)
    };
    let unequal = Group::new([0, 0, 0, 1, 1, 2]);
    assert!(is_by_han(Bcast, &nodes(3, 2)) && is_by_han(Allreduce, &unequal));
    assert!(!is_by_han(Bcast, &unequal) && !is_by_han(Alltoall, &nodes(3, 2)));
    assert!(!is_by_han(Allreduce, &nodes(6, 1)) && !is_by_han(Allreduce, &nodes(1, 6)));
}

#[test]
fn mpich_reduces_through_the_leaders() {
    let (mpich, group) = (under(Library::Mpich), nodes(2, 2));
    let to_rank_3 = |bytes| Plain { root: 3, ..Plain::new(Reduce, bytes) }.traffic(&mpich, &group);
    assert_eq!(to_rank_3(8), traffic_of(&[(1, 0, 1, 8), (0, 2, 1, 8), (2, 3, 1, 8)]));
    // Each pair swaps halves and gathers them, and rank 0 hands the result to the root.
    let pair = |leader, other| [(leader, other, 1, 2048), (other, leader, 2, 4096)];
    let expected = [&pair(0, 1)[..], &pair(2, 3), &pair(0, 2), &[(0, 3, 1, 4096)]].concat();
    assert_eq!(to_rank_3(4096), traffic_of(&expected));
}

#[test]
fn mpich_chooses_by_size_among_ranks_that_are_alike() {
    for (kind, ranks, bytes, name) in [
        (Bcast, 8, 12_288, "binomial_tree"),
        (Bcast, 8, 12_289, "scatter_rdb_allgather"),
        (Bcast, 12, 12_289, "scatter_LR_allgather"),
        (Allreduce, 8, 56, "rdb"),
        (Allreduce, 8, 64, "rab_rdb"),
        (Allgather, 8, (64 << 10) - 1, "rdb"),
        (Allgather, 8, 64 << 10, "NTSLR"),
        (Allgather, 10, (8 << 10) - 1, "bruck"),
        (Alltoall, 9, 256, "bruck"),
        (Alltoall, 8, 256, "batches_32"),
        (Alltoall, 40, 257, "batches_32"),
        (Alltoall, 8, (32 << 10) + 1, "pair"),
        (ReduceScatter, 8, 64 << 10, "mpich_pair"),
        (Scan, 6, 8, "rdb"),
    ] {
        let (call, group) = (Plain::new(kind, bytes), nodes(ranks, 1));
        let mut named = under(Library::Mpich);
        named.set(kind, name).unwrap();
        let by_default = call.steps(&under(Library::Mpich), &group, 0);
        assert_eq!(by_default, call.steps(&named, &group, 0), "{kind} of {bytes} on {ranks}");
    }
}

#[test]
fn calls_in_place_take_other_schedules() {
    let (open_mpi, group) = (under(Library::OpenMpi), nodes(32, 1));
    let alltoall = Plain::new(Alltoall, 8);
    assert_eq!(totals(&alltoall.traffic(&open_mpi, &group)).0, 32 * 5);
    let in_place = Plain { in_place: true, ..alltoall };
    assert_eq!(totals(&in_place.traffic(&open_mpi, &group)), (32 * 31, 32 * 31 * 8));

    let iallreduce = Plain { nonblocking: true, ..Plain::new(Allreduce, 1 << 20) };
    assert_eq!(totals(&iallreduce.traffic(&open_mpi, &group)).0, 32 * 10);
    let in_place = Plain { in_place: true, ..iallreduce };
    assert_eq!(totals(&in_place.traffic(&open_mpi, &group)).0, 2 * 31);
}

#[test]
fn arithmetic_follows_each_arrival_but_not_under_simgrid() {
    let (call, group) = (Plain::new(Allreduce, 8192), nodes(4, 1));
    let combined = |library| {
        let mut selection = under(library);
        selection.set(Allreduce, "rab_rdb").unwrap();
        let steps = call.steps(&selection, &group, 1).into_iter();
        steps.filter(|step| matches!(step, Step::Combine { .. })).collect::<Vec<_>>()
    };
    assert_eq!(combined(Library::Mpich), [4096, 2048].map(|bytes| Step::Combine { bytes }));
    assert_eq!(combined(Library::SimGrid), []);
}
