//! Tables that go to real libraries, and rules files that come from them. `.ci/run` installs what
//! the ignored tests need.

use std::path::Path;
use std::time::Duration;

use assert_cmd::Command;
use mpireplay::collective::{Choice, DecisionTable, Group, Library, Offer, Rule, Target};
use mpireplay::trace::CollectiveKind::{self, *};
use serde_json::Value;

use crate::collective_libraries::{Plain, Traffic, under};
use crate::study_support::{Desk, items};

const RANKS: u32 = 7;
const PLATFORM: &str = "-p ethernet-10g --ranks-per-node 1";

/// The calls of `tests/programs/tunable.c`.
fn calls() -> Vec<Plain> {
    let steps = [(Bcast, 8), (Allreduce, 16_384), (Scan, 8)].repeat(10);
    let last = [(Reduce, 1 << 20), (Allgather, 16), (Allgather, 100_000)];
    let all = [&[(Bcast, 1 << 20)], &steps[..], &last].concat();
    all.into_iter().map(|(kind, bytes)| Plain::new(kind, bytes)).collect()
}

/// A desk with those calls in `trace.txt`.
fn desk() -> Desk {
    let line = |Plain { kind, bytes, .. }: Plain| match kind {
        Bcast => format!("bcast {bytes} 0"),
        Allgather => format!("allgather {bytes} {bytes}"),
        Reduce => format!("reduce {} 0 0 unit=8", bytes / 8),
        _ => format!("{kind} {} 0 unit=8", bytes / 8),
    };
    let lines = |rank| calls().into_iter().map(move |call| format!("{rank} {}\n", line(call)));
    let desk = Desk::new();
    let text: String = (0..RANKS).flat_map(lines).collect();
    desk.write("trace.txt", format!("mpireplay-trace 1\n{text}"));
    desk
}

fn tune(desk: &Desk, options: &str) -> Value {
    let command = format!("compare trace.txt {PLATFORM} --tune {options} --format json");
    serde_json::from_str::<Value>(&desk.run(&command, 0).out).unwrap()["tuning"].take()
}

fn flags(tuning: &Value) -> Vec<&str> {
    items(&tuning["export"]["flags"]).iter().map(|flag| flag.as_str().unwrap()).collect()
}

fn parse(text: &str) -> Result<DecisionTable, String> {
    DecisionTable::parse(Path::new("rules.txt"), text).map_err(|error| error.to_string())
}

#[test]
fn exported_rules_replay_to_the_tuned_makespan() {
    let desk = desk();
    let tuning = tune(&desk, "--for openmpi -o rules.txt");
    assert!(tuning["change"].as_f64().unwrap() < -0.1, "{tuning}");
    let rules = parse(&desk.read("rules.txt")).unwrap();
    assert!(rules.rules(Bcast).iter().any(|rule| rule.choice.segment() > 0), "{rules}");
    let run = format!("run trace.txt {PLATFORM} --set mpi=openmpi --set table=rules.txt");
    assert_eq!(desk.json(&run, 0)["makespan"], tuning["makespan"]);

    let again = tune(&desk, "--set mpi=openmpi --set table=rules.txt --collective scan");
    assert_eq!(parse(again["table"].as_str().unwrap()).unwrap().rules(Bcast), rules.rules(Bcast));
}

#[test]
fn the_flags_are_printed_for_a_shell_and_turn_han_off_only_if_it_is_in_the_way() {
    let desk = desk();
    let printed = |collective| {
        let options = format!("--tune --for openmpi --collective {collective} -o it's.txt");
        desk.run(&format!("compare trace.txt {PLATFORM} {options}"), 0).out
    };
    let (bcast, scan) = (printed("bcast"), printed("scan --set scan=rdb"));
    assert!(bcast.contains("mpirun --mca coll_tuned_use_dynamic_rules 1 --mca"), "{bcast}");
    assert!(bcast.contains("/it's.txt\" --mca coll '^han'"), "{bcast}");
    assert!(scan.contains("coll_tuned_dynamic_rules_filename") && !scan.contains("han'"), "{scan}");
}

#[test]
fn what_a_library_cannot_take_is_refused() {
    let desk = desk();
    for (options, expected) in [
        ("--for openmpi --set allreduce=lr", "cannot give allreduce the algorithm `lr`"),
        ("--for mpich --algorithm knomial", "cannot give bcast the algorithm `knomial`"),
        ("--for mpich --set mpi=openmpi", "tune it with --set mpi=mpich"),
    ] {
        let error = desk.run(&format!("compare trace.txt --tune {options}"), 2).err;
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_rules_file_goes_by_open_mpis_sizes_and_rank_counts() {
    // From 8 ranks, and so on fewer too, an allgather of 1,000 bytes in all or more is Bruck's.
    let text = "1 # collectives\r\n0 2\r\n8 2  0 0 0 0  0x3e8 2 0 0\r\n16 1  0 4 0 0";
    let mut selection = under(Library::OpenMpi);
    selection.set_table(parse(text).unwrap());
    let messages = |ranks, call: Plain| -> u64 {
        call.traffic(&selection, &Group::new(0..ranks)).values().map(|pair| pair.0).sum()
    };
    let is_doubling = |bytes| {
        let traffic = Plain::new(Allgather, bytes).traffic(&selection, &Group::new(0..4));
        traffic.contains_key(&(0, 1))
    };
    assert!(is_doubling(249) && !is_doubling(250));
    assert_eq!(messages(15, Plain::new(Allgather, 100)), 15 * 4);
    assert_eq!(messages(16, Plain::new(Allgather, 100)), 16 * 15);
    let nonblocking = Plain { nonblocking: true, ..Plain::new(Allgather, 100) };
    assert_eq!(messages(15, nonblocking), 15 * 14);
}

#[test]
fn a_rules_file_reads_back_as_written() {
    let text = "rule-file-version-2\n3\n7 1\n1 2\n0 2 4 0\n4096 3 0 1024\n\
                2 1\n1 2\n0 4 0 8192\n99 5 0 8192\n3 1\n1 1\n0 4 0 0 16\n";
    let table = parse(text).unwrap();
    let names = |kind| table.rules(kind).iter().map(|rule| rule.choice.to_string()).collect();
    let names: [Vec<String>; 3] = [Bcast, Allreduce, Alltoall].map(names);
    assert_eq!(names.concat(), ["chains_4", "pipeline@1KiB", "ring", "ring@8KiB", "batches_16"]);
    assert_eq!(parse(&table.to_string()).unwrap(), table);
}

#[test]
fn what_open_mpi_would_ignore_is_an_error_at_its_line() {
    for (last_line, expected) in [
        ("2 1  1 1  8 3 0 0", "the first size must be 0"),
        ("2 1  1 2  0 3 0 0", "the file ends before the least size"),
        ("2 1  1 1  0 3 0 0  64 4 0 0", "stops reading before this line"),
        ("2 1  1 3  0 3 0 0  64 4 0 0  32 6 0 0", "sizes must rise"),
        ("2 2  8 1  0 3 0 0  4 1  0 4 0 0", "rank count 4 is not above 8"),
        ("2 1  1 2  0 3 0 0  64K 4 0 0", "found `64K`"),
        ("2 1  1 2  0 3 0 0  0100 4 0 0", "as octal"),
        ("2 1  1 1  0 -3 0 0", "found `-3`"),
        ("2 1  1 1  0 7 0 0", "no allreduce algorithm 7"),
        ("10 1  1 1  0 1 0 0", "no collective with id 10"),
        ("6 1  1 2  0 1 0 0  8 4 0 0", "never uses this rule"),
        ("7 1  1 1  0 1 0 0", "bcast is listed twice"),
    ] {
        let error = parse(&format!("2\n7 1  1 1  0 6 0 0\n{last_line}\n")).unwrap_err();
        assert!(error.contains(expected) && error.contains("rules.txt:3"), "{error}");
    }
}

/// Compiles `program` with `library`, and runs it with `flags`.
fn mpirun(desk: &Desk, library: &str, program: &str, ranks: u32, flags: &[&str]) -> bool {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(program);
    let binary = desk.path("program");
    Command::new(format!("mpicc.{library}")).arg(source).arg("-o").arg(&binary).assert().success();
    let mut command = Command::new(format!("mpirun.{library}"));
    command.current_dir(desk.path("")).args(flags).args(["-np", &ranks.to_string()]).arg(binary);
    let output = command.timeout(Duration::from_secs(60)).output().unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success()
}

/// What Open MPI's own monitoring counts when it runs `tunable.c` with `flags`.
fn monitored(desk: &Desk, flags: &[&str]) -> Traffic {
    let monitoring = "--allow-run-as-root --oversubscribe --mca btl self,vader \
        --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 --mca pml ob1,monitoring \
        --mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output 3 \
        --mca pml_monitoring_filename counts";
    let flags: Vec<&str> = monitoring.split_whitespace().chain(flags.iter().copied()).collect();
    assert!(mpirun(desk, "openmpi", "tunable.c", RANKS, &flags));
    let counts: String = (0..RANKS).map(|rank| desk.read(&format!("counts.{rank}.prof"))).collect();
    let pair = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["I", from, to, bytes, "bytes", messages, "msgs", ..] if from != to && messages != "0" => {
            let ranks = (from.parse().unwrap(), to.parse().unwrap());
            Some((ranks, (messages.parse().unwrap(), bytes.parse().unwrap())))
        }
        _ => None,
    };
    counts.lines().filter_map(pair).collect()
}

#[test]
#[ignore = "needs Open MPI"]
fn real_open_mpi_sends_what_the_tuned_replay_predicted() {
    let desk = desk();
    let tuning = tune(&desk, "--for openmpi -o rules.txt");
    let mut selection = under(Library::OpenMpi);
    selection.set_table(parse(&desk.read("rules.txt")).unwrap());
    let mut predicted = Traffic::new();
    let group = Group::new(0..RANKS);
    for (ranks, more) in calls().iter().flat_map(|call| call.traffic(&selection, &group)) {
        let pair = predicted.entry(ranks).or_default();
        *pair = (pair.0 + more.0, pair.1 + more.1);
    }
    let observed = monitored(&desk, &flags(&tuning));
    assert_eq!(observed, predicted);
    assert_ne!(monitored(&desk, &[]), predicted);

    let run = format!("run trace.txt {PLATFORM} --set mpi=openmpi --set table=rules.txt");
    let totals = &desk.json(&run, 0)["totals"];
    assert_eq!(totals["messages"], observed.values().map(|pair| pair.0).sum::<u64>());
    assert_eq!(totals["bytes"], observed.values().map(|pair| pair.1).sum::<u64>());
}

#[test]
#[ignore = "needs MPICH"]
fn real_mpich_runs_with_its_export() {
    let desk = desk();
    let run = |program, ranks, flags: &[&str]| {
        mpirun(&desk, "mpich", program, ranks, &[&["-genv", "UCX_TLS", "self,sm"], flags].concat())
    };
    let tuning = tune(&desk, "--for mpich -o selection.json");
    assert!(tuning["change"].as_f64().unwrap() < 0.0, "{tuning}");
    assert!(run("tunable.c", 3, &flags(&tuning)));

    // The file stands in for all of MPICH's selection, so every call must find its way through it,
    // whichever of its algorithms a collective is given.
    for turn in 0..3 {
        let mut table = DecisionTable::default();
        for offers in CollectiveKind::ALL.map(|kind| Offer::all(Library::Mpich, kind)) {
            let choice: Option<Choice> = offers.get(turn).map(|offer| offer.choice);
            table.extend(choice.filter(|it| Target::Mpich.can_run(*it)).map(Rule::always));
        }
        desk.write("selection.json", Target::Mpich.file(&table));
        let flags = Target::Mpich.flags(&table, "selection.json");
        assert!(run("collectives.c", 3, &flags.iter().map(String::as_str).collect::<Vec<_>>()));
    }

    // MPICH aborts if it comes to an algorithm of another collective. With that in place of its
    // usual one, the allreduce runs on just the rank count that has a rule.
    let table = parse("allreduce = [{ ranks = 3, from = '16KiB', algorithm = 'rdb' }]").unwrap();
    let usual = "Allreduce_intra_reduce_scatter_allgather";
    let fatal = "Bcast_intra_binomial";
    desk.write("selection.json", Target::Mpich.file(&table).replace(usual, fatal));
    let flags = Target::Mpich.flags(&table, "selection.json");
    let one_a_node = ["-genv", "MPIR_CVAR_NOLOCAL", "1"].into_iter();
    let flags: Vec<&str> = one_a_node.chain(flags.iter().map(String::as_str)).collect();
    assert_eq!([2, 3, 4].map(|ranks| run("tunable.c", ranks, &flags)), [false, true, false]);
}
