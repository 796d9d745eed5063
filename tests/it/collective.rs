//! Names, choices, limits and a few schedules worked out by hand.

use mpireplay::collective::Step::{self, *};
use mpireplay::collective::{
    Call, Choice, DecisionTable, Group, Library, Memo, Schedule, Selection,
};
use mpireplay::trace::CollectiveKind::{self, *};

use crate::collective_model::steps_of;

fn call(kind: CollectiveKind, group: &Group, rank: u32, bytes: u64) -> Call<'_> {
    let (counts, received) = (&[], &[]);
    Call {
        kind,
        rank,
        root: 0,
        count: bytes,
        element: 1,
        counts,
        received,
        nonblocking: false,
        in_place: false,
        group,
    }
}

fn named(kind: CollectiveKind, name: &str) -> Selection {
    let mut selection = Selection::default();
    selection.set(kind, name).unwrap();
    selection
}

fn steps(call: Call, name: &str) -> Vec<Step> {
    steps_of(&call, &named(call.kind, name), true).unwrap()
}

fn load(text: &str) -> Result<DecisionTable, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.toml");
    std::fs::write(&path, text).unwrap();
    DecisionTable::load(&path).map_err(|error| error.to_string())
}

#[test]
fn nary_trees_are_laid_from_the_root() {
    let group = Group::new(0..9);
    // With rank 7 on top, rank 8 is position 1, whose children 4 to 6 are ranks 2 to 4.
    let rooted = |kind| Call { root: 7, ..call(kind, &group, 8, 5) };
    let to = |to| Isend { to, bytes: 5 };
    assert_eq!(steps(rooted(Bcast), "nary_3"), [Recv { from: 7 }, to(2), to(3), to(4), WaitAll]);
    assert_eq!(
        steps(rooted(Bcast), "nary_serial_3"),
        [Recv { from: 7 }, to(2), WaitAll, to(3), WaitAll, to(4), WaitAll]
    );
    let from = |from| Irecv { from };
    assert_eq!(
        steps(rooted(Reduce), "nary_3"),
        [from(2), from(3), from(4), WaitAll, Send { to: 7, bytes: 5 }]
    );
}

#[test]
fn the_halving_tree_hands_on_the_nearer_half() {
    let group = Group::new(0..8);
    let to = |to| Isend { to, bytes: 5 };
    let of = |rank| steps(call(Bcast, &group, rank, 5), "halving_tree");
    assert_eq!(of(0), [to(1), WaitAll, to(5), WaitAll, to(7), WaitAll]);
    assert_eq!(of(1), [Recv { from: 0 }, to(2), WaitAll, to(4), WaitAll]);
    assert_eq!(of(6), [Recv { from: 5 }]);
}

#[test]
fn the_classic_alltoall_goes_by_size_and_ranks() {
    for (ranks, bytes, name) in [
        (13, 199, "bruck"),
        (12, 199, "basic_linear"),
        (13, 200, "basic_linear"),
        (13, 2999, "basic_linear"),
        (13, 3000, "ring"),
    ] {
        let group = Group::new(0..ranks);
        let call = call(Alltoall, &group, 3, bytes);
        assert_eq!(steps(call, "classic"), steps(call, name), "{ranks} ranks, {bytes} bytes");
    }
}

#[test]
fn nonblocking_calls_are_flat_unless_an_algorithm_is_named() {
    let group = Group::new(0..4);
    let blocking = call(Bcast, &group, 3, 8);
    let nonblocking = Call { nonblocking: true, ..blocking };
    assert_eq!(steps(blocking, "default"), [Recv { from: 2 }]);
    assert_eq!(steps(nonblocking, "default"), [Recv { from: 0 }]);
    assert_eq!(steps(nonblocking, "binomial_tree"), [Recv { from: 2 }]);
}

#[test]
fn a_name_beats_a_table_which_beats_a_selector() {
    let group = Group::new(0..16);
    let (small, large) = (call(Allreduce, &group, 5, 1008), call(Allreduce, &group, 5, 1 << 20));
    let mut selection = Selection::default();
    selection.set_table(load("allreduce = [{ below = '1KiB', algorithm = 'lr' }]").unwrap());
    selection.set_selector("ompi").unwrap();
    assert_eq!(steps_of(&small, &selection, true).unwrap(), steps(small, "lr"));
    assert_eq!(steps_of(&large, &selection, true).unwrap(), steps(large, "rab_rdb"));
    selection.set(Allreduce, "rdb").unwrap();
    selection.set_selector("mpich").unwrap();
    assert_eq!(steps_of(&small, &selection, true).unwrap(), steps(small, "rdb"));
}

#[test]
fn every_name_is_found_again_and_each_collective_starts_with_its_default() {
    for kind in CollectiveKind::ALL {
        for choice in Choice::all(kind) {
            assert_eq!(Choice::named(kind, &choice.to_string()).unwrap(), choice);
        }
        assert_eq!(Choice::named(kind, "default").unwrap(), Choice::default_for(kind));
    }
}

#[test]
fn refusals_name_the_way_out() {
    let refusal = |kind, name| Choice::named(kind, name).unwrap_err().to_string();
    assert!(refusal(Bcast, "ntsl").ends_with("did you mean `NTSL`?"));
    assert!(refusal(Allreduce, "impi").ends_with("the nearest is `mpich`"));
    assert!(refusal(Bcast, "nary_0").starts_with("there is no bcast algorithm called `nary_0`"));
    assert!(refusal(Scan, "rdb@8KiB").starts_with("`rdb@8KiB` takes no size of segment"));
    assert!(refusal(Bcast, "pipeline@big").contains("needs a size below 2GiB"));
    assert!(Selection::default().set_selector("mvapich2").is_err());

    let group = Group::new(0..12);
    let refusal = |kind, bytes, name| {
        steps_of(&call(kind, &group, 0, bytes), &named(kind, name), true).unwrap_err().to_string()
    };
    assert!(refusal(Alltoall, 8, "pair").contains("needs a power-of-two rank count"));
    assert!(refusal(Bcast, 1 << 50, "NTSL").contains("the limit is 4194304"));
    assert!(refusal(Allgather, u64::MAX, "bruck").contains("too large"));
    assert!(refusal(Allgatherv, 8, "ring").contains("do not fit its communicator"));
}

#[test]
fn the_largest_sizes_overflow_nowhere() {
    let group = Group::new((0..64).map(|rank| rank / 4));
    let counts = [1 << 48; 64];
    for choice in CollectiveKind::ALL.into_iter().flat_map(Choice::all) {
        let kind = choice.kind();
        let lists =
            matches!(kind, Alltoallv | Scatterv | Allgatherv | ReduceScatter | ReduceScatterBlock);
        let counts: &[u64] = if lists { &counts } else { &[] };
        let received = if kind == Gatherv { &[1; 64] } else { counts };
        let call = Call { counts, received, ..call(kind, &group, 0, 1 << 54) };
        match steps_of(&call, &named(kind, &choice.to_string()), true) {
            Ok(steps) => assert!(steps.len() < 10_000, "{kind} {choice}"),
            Err(error) => assert!(
                ["limit", "needs"].iter().any(|word| error.to_string().contains(word)),
                "{kind} {choice}: {error}"
            ),
        }
    }
}

#[test]
fn rounds_stay_short_on_many_ranks() {
    for (ranks, name, messages) in [(8192, "lr", 2 * 8191), (1 << 20, "rdb", 20)] {
        let (group, selection) = (Group::new(0..ranks), named(Allreduce, name));
        let call = call(Allreduce, &group, 77, 1 << 20);
        let (mut schedule, mut round, mut sends) = (Schedule::default(), Vec::new(), 0);
        schedule.start();
        while schedule.next_round(&call, &selection, &mut false, &mut round).unwrap() {
            assert!(round.len() <= 6, "{name}");
            sends += round.drain(..).filter(|step| matches!(step, Isend { .. })).count();
        }
        assert_eq!(sends, messages);
    }
}

#[test]
fn remembered_schedules_are_those_that_would_be_worked_out_anew() {
    let mut rng = fastrand::Rng::with_seed(7);
    let group = Group::new([0, 0, 1, 1]);
    for library in [Library::SimGrid, Library::OpenMpi, Library::Mpich] {
        // Under SimGrid this selector discovers the hosts, in a rank's first call only.
        let mut selection = named(Bcast, "mpich");
        selection.set_library(library);
        let (mut memo, mut hosts_known) = (Memo::default(), [false; 4]);
        for _ in 0..3000 {
            let (kind, rank) = (rng.choice([Bcast, Allreduce, Alltoall]).unwrap(), rng.u32(..4));
            let call = Call {
                root: if kind == Bcast { rng.u32(..2) } else { 0 },
                element: rng.choice([1, 8]).unwrap(),
                nonblocking: rng.bool(),
                in_place: rng.bool(),
                ..call(kind, &group, rank, rng.choice([0, 1, 8000]).unwrap())
            };
            let knows = &mut hosts_known[rank as usize];
            let anew = steps_of(&call, &selection, *knows).unwrap();
            let (mut schedule, mut round, mut all) = (Schedule::default(), Vec::new(), Vec::new());
            let member = rank.into();
            while memo
                .next_round(member, &mut schedule, &call, &selection, knows, &mut round)
                .unwrap()
            {
                all.append(&mut round);
            }
            assert_eq!(all, anew, "{library} {call:?}");
        }
    }
}

#[test]
fn a_table_reads_back_as_written() {
    let table = DecisionTable::ompi(Library::OpenMpi, CollectiveKind::ALL);
    assert_eq!(load(&table.to_string()).unwrap(), table);
    let typed = "\u{feff}[[bcast]]\r\nranks = '8 - 15'\r\nfrom = 1000\r\nbelow = '1MiB'\r\n\
                 algorithm = 'chains_5@4kB'\r\n[[bcast]]\r\nranks = 4\r\nalgorithm = 'ompi'\r\n";
    let tidy = "schema = 1\n\nbcast = [\n  \
                { ranks = \"8-15\", from = 1000, below = \"1MiB\", algorithm = \"chains_5@4000\" },\n  \
                { ranks = 4, algorithm = \"ompi\" },\n]\n";
    assert_eq!(load(typed).unwrap().to_string(), tidy);
}

#[test]
fn a_bad_table_is_blamed_by_line() {
    for (second_line, expected) in [
        ("schema = 2", "reads schema 1 only"),
        ("alreduce = []", "did you mean `allreduce`?"),
        ("bcast = [{ algorithm = 'NTSLL' }]", "did you mean `NTSL`?"),
        ("bcast = [{ algorithm = 'NTSL', size = 3 }]", "unknown field `size`"),
        ("bcast = [{ below = 3 }]", "missing field `algorithm`"),
        ("bcast = [{ algorithm = 'NTSL', ranks = '9-3' }]", "expected ranks such as"),
        ("bcast = [{ algorithm = 'NTSL', below = '3 apples' }]", "is not a size"),
        ("bcast = [{ algorithm = 'NTSL', below = -3 }]", "not negative"),
        ("bcast = [{ algorithm = 'NTSL', from = 9, below = 9 }]", "covers no size"),
        ("alltoallv = [{ algorithm = 'ring', below = 9 }]", "by `ranks` alone"),
        ("bcast = ['NTSL']", "expected a rule"),
        ("bcast = [{", "bad decision table"),
    ] {
        let error = load(&format!("# mine\n{second_line}")).unwrap_err();
        assert!(error.contains(expected) && error.contains("table.toml:2"), "{error}");
    }
}

#[test]
fn tidying_drops_hidden_rules_and_joins_neighbours() {
    let bcast = |rules: &str| load(&format!("bcast = [{rules}]")).unwrap();
    let untidy = bcast(
        "{ from = 64, below = 256, algorithm = 'NTSL' }, { from = 16, below = 64, algorithm = 'NTSL' },
         { from = 256, below = 999, algorithm = 'NTSL' }, { ranks = 4, from = 999, algorithm = 'NTSL' },
         { ranks = 8, from = 20, below = 999, algorithm = 'NTSB' }, { algorithm = 'ompi' },
         { algorithm = 'mpich' }",
    );
    let tidy = bcast(
        "{ from = 16, below = 999, algorithm = 'NTSL' }, { ranks = 4, from = 999, algorithm = 'NTSL' },
         { algorithm = 'ompi' }",
    );
    assert_eq!(untidy.tidied(), tidy);
}
