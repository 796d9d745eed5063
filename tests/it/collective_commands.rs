//! `compare`, `compare --tune` and `algorithms`, as a user runs them.

use serde_json::Value;

use crate::study_support::{Desk, assert_has, items};

/// A desk with `trace.txt`, in which each of `ranks` ranks makes `calls`.
fn desk_calling(ranks: u32, calls: &[&str]) -> Desk {
    let lines =
        (0..ranks).flat_map(|rank| calls.iter().map(move |call| format!("{rank} {call}\n")));
    let desk = Desk::new();
    desk.write("trace.txt", format!("mpireplay-trace 1\n{}", lines.collect::<String>()));
    desk
}

/// Small and large reductions, and an exchange.
fn mixed() -> Desk {
    let mut calls = vec!["allreduce 1 0 unit=8"; 40];
    calls.extend(["compute 1e6", "allreduce 600000 0 unit=8", "alltoall 4096 4096"]);
    desk_calling(6, &calls)
}

fn entry<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    items(list).iter().find(|entry| entry[key] == name).unwrap_or_else(|| panic!("no {name}"))
}

fn seconds(entry: &Value) -> f64 {
    entry["makespan"].as_f64().unwrap()
}

#[test]
fn each_figure_is_that_of_run_and_the_best_comes_first() {
    let desk = mixed();
    let comparison = desk.json("compare trace.txt --set alltoall=bruck", 0);
    assert_eq!(
        comparison["makespan"],
        desk.json("run trace.txt --set alltoall=bruck", 0)["makespan"]
    );
    let [allreduce, alltoall] = items(&comparison["collectives"]) else { panic!("{comparison}") };
    assert_eq!((&allreduce["calls"], &alltoall["current"]), (&41.into(), &"bruck".into()));
    let algorithms = items(&allreduce["algorithms"]);
    assert!(algorithms.len() > 10 && algorithms.is_sorted_by_key(seconds));
    for ranked in algorithms {
        let name = ranked["name"].as_str().unwrap();
        let run =
            desk.json(&format!("run trace.txt --set alltoall=bruck --set allreduce={name}"), 0);
        assert_eq!(ranked["makespan"], run["makespan"], "{name}");
        assert_eq!(ranked["time"], run["totals"]["mean_collective_time"]["allreduce"], "{name}");
        assert_eq!(ranked["current"], name == "default");
    }
}

#[test]
fn aliases_run_once_ties_share_a_place_and_misfits_say_why() {
    let desk = desk_calling(6, &["alltoall 4096 4096"]);
    let ranking = &desk.json("compare trace.txt", 0)["collectives"][0];
    let named = |name| entry(&ranking["algorithms"], "name", name);
    assert_eq!(named("default")["aliases"], serde_json::json!(["ompi"]));
    // On 6 ranks the default picks basic_linear.
    assert_eq!(named("default")["place"], named("basic_linear")["place"]);
    assert_ne!(named("default")["place"], named("rdb")["place"]);
    let reason = &entry(&ranking["not_applicable"], "name", "pair")["reason"];
    assert_eq!(reason, "needs a power-of-two rank count; a call has 6 ranks");

    let table = desk.run("compare trace.txt", 0).out;
    let row = table.lines().find(|line| line.contains(" basic_linear ")).unwrap();
    assert!(row.trim_start().starts_with('=') && row.contains("same"), "{table}");
    let csv = desk.run("compare trace.txt --format csv", 0).out;
    assert!(csv.contains("\nalltoall,pair,,,,,,,needs a power-of-two"), "{csv}");
}

#[test]
fn named_algorithms_are_tried_against_the_current_one() {
    let desk = desk_calling(6, &["bcast 4096 0"]);
    let ranking = &desk.json("compare trace.txt --algorithm nary_5,NTSL", 0)["collectives"][0];
    let mut names: Vec<_> =
        items(&ranking["algorithms"]).iter().map(|one| one["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["NTSL", "default", "nary_5"]);
    assert!(desk.run("compare trace.txt --algorithm ntsl", 2).err.contains("did you mean `NTSL`?"));
}

#[test]
fn nonblocking_calls_tell_the_default_from_its_alias() {
    let desk = desk_calling(8, &["ibcast 1000000 0 req=0", "wait req=0"]);
    let algorithms =
        &desk.json("compare trace.txt --set mpi=simgrid", 0)["collectives"][0]["algorithms"];
    let makespan = |name| seconds(entry(algorithms, "name", name));
    assert_eq!(makespan("default"), makespan("flattree"));
    assert!(makespan("binomial_tree") < makespan("default"));
}

#[test]
fn a_fence_is_compared_as_the_barrier_that_it_ends_with() {
    let desk = desk_calling(8, &["window 0", "fence", "fence", "barrier"]);
    assert_eq!(desk.json("compare trace.txt", 0)["collectives"][0]["calls"], 3);
    let desk = desk_calling(8, &["window 0", "fence"]);
    let algorithms = &desk.json("compare trace.txt", 0)["collectives"][0]["algorithms"];
    let makespan = |name| seconds(entry(algorithms, "name", name));
    assert!(makespan("ompi_doublering") > makespan("default"));
}

#[test]
fn a_tuned_table_beats_every_single_algorithm_and_replays_to_its_figure() {
    // Small broadcasts want few hops, and the large one wants a pipeline.
    let mut calls = ["bcast 8 0", "barrier"].repeat(20);
    calls.push("bcast 500000 0");
    let desk = desk_calling(6, &calls);
    let tuned = desk.json("compare trace.txt --tune --collective bcast", 0);
    let best_single = seconds(&tuned["collectives"][0]["algorithms"][0]);
    assert!(seconds(&tuned["tuning"]) < best_single && best_single < seconds(&tuned));
    assert!(tuned["tuning"]["table"].as_str().unwrap().contains("{ ranks = 6, "));
    desk.run("compare trace.txt --tune --collective bcast -o tuned.toml", 0);
    let run = desk.json("run trace.txt --set table=tuned.toml", 0);
    assert_eq!(run["makespan"], tuned["tuning"]["makespan"]);
    let again = desk.json("compare trace.txt --tune --set table=tuned.toml", 0);
    assert_eq!(again["makespan"], run["makespan"]);
    assert!(seconds(&again["tuning"]) <= seconds(&run));
}

#[test]
fn a_tuned_table_keeps_the_choices_that_it_did_not_change() {
    let desk = mixed();
    let start = "--set selector=mpich --set alltoall=rdb";
    let tuned = desk.json(&format!("compare trace.txt --tune --collective allreduce {start}"), 0);
    let table = tuned["tuning"]["table"].as_str().unwrap();
    assert!(table.contains("alltoall = [\n  { algorithm = \"rdb\" },\n]"), "{table}");
    assert!(table.contains("bcast = [\n  { algorithm = \"mpich\" },\n]"), "{table}");
    assert!(seconds(&tuned["tuning"]) <= seconds(&tuned));
}

#[test]
fn what_cannot_be_compared_is_said() {
    let absent = mixed().run("compare trace.txt --collective bcast", 2).err;
    assert!(absent.contains("has no bcast; it calls allreduce, alltoall"), "{absent}");
    let unfit = mixed().run("compare trace.txt --set alltoall=pair", 2).err;
    assert!(unfit.contains("power-of-two") && unfit.contains("trace.txt:"), "{unfit}");
    let none = desk_calling(2, &["compute 1e6"]).run("compare trace.txt", 0).out;
    assert!(none.contains("calls no collective"), "{none}");
    let stuck = desk_calling(2, &["recv any 0 8", "barrier"]).run("compare trace.txt", 3).err;
    assert!(stuck.contains("deadlock"), "{stuck}");
}

#[test]
fn the_list_has_names_aliases_and_needs() {
    let desk = mixed();
    let list = desk.json("algorithms bcast alltoall", 0);
    let [bcast, alltoall] = items(&list["collectives"]) else { panic!("{list}") };
    assert_eq!(entry(&bcast["algorithms"], "name", "NTSL")["aliases"][0], "NTSL_Isend");
    assert_eq!(
        entry(&alltoall["algorithms"], "name", "pair")["needs"],
        "a power-of-two rank count"
    );
    assert!(desk.run("algorithms", 0).out.contains("also called NTSL_Isend"));
}

#[test]
fn the_printed_ompi_table_decides_as_the_selector_does() {
    let desk = mixed();
    for mpi in ["simgrid", "openmpi4"] {
        desk.run(&format!("algorithms --ompi-table --mpi {mpi} -o ompi.toml"), 0);
        let makespan = |setting| {
            seconds(&desk.json(&format!("run trace.txt --set mpi={mpi} --set {setting}"), 0))
        };
        assert_eq!(makespan("table=ompi.toml"), makespan("selector=ompi"));
        assert_ne!(makespan("table=ompi.toml"), makespan("selector=mpich"));
    }
}

#[test]
fn a_large_comparison_stops_the_algorithms_that_cannot_place_on_any_number_of_threads() {
    // 70 calls on 32 ranks are just enough for that.
    let desk = desk_calling(32, &["barrier"; 70]);
    let compare = |options: &str, threads: &str| -> Value {
        let mut command = desk.command(&format!("compare trace.txt --format json {options}"));
        let output = command.env("RAYON_NUM_THREADS", threads).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["collectives"][0].take()
    };
    let (raced, whole) = (compare("", "1"), compare("--exhaustive", "2"));
    assert_eq!(raced, compare("", "5"));
    assert_eq!(items(&raced["algorithms"])[..3], items(&whole["algorithms"])[..3]);
    assert!(items(&whole["slower"]).is_empty());
    let limit = entry(&raced["slower"], "name", "ompi_doublering")["slower_than"].as_f64().unwrap();
    assert!(limit >= 2.0 * seconds(&whole["algorithms"][0]));
    for stopped in items(&raced["slower"]) {
        let finished = entry(&whole["algorithms"], "name", stopped["name"].as_str().unwrap());
        assert!(seconds(finished) > stopped["slower_than"].as_f64().unwrap());
    }
}

#[test]
fn three_algorithms_place_however_far_behind_they_are() {
    // Open MPI's scan is a chain. Only doubling, which is also MPICH's, comes near the best.
    let desk = desk_calling(128, &["scan 8 0", "barrier"].repeat(5));
    let options = "--set mpi.overhead=400ns --ranks-per-node 1 --collective scan";
    let ranking = &desk.json(&format!("compare trace.txt {options}"), 0)["collectives"][0];
    let [first, _, third, ..] = items(&ranking["algorithms"]) else { panic!("{ranking}") };
    assert!(seconds(third) > 2.0 * seconds(first), "{ranking}");
}

#[test]
fn algorithms_have_the_libraries_names_too() {
    let desk = mixed();
    let list = desk.json("algorithms allreduce", 0);
    let names = &entry(&list["collectives"][0]["algorithms"], "name", "rdb")["libraries"];
    let both = "recursive_doubling";
    assert_eq!(*names, serde_json::json!({ "openmpi": both, "openmpi_number": 3, "mpich": both }));
    let table =
        desk.run("compare trace.txt --collective allreduce --algorithm rabenseifner", 0).out;
    let row = table.lines().find(|line| line.contains("6 rabenseifner")).unwrap();
    assert!(row.contains(" rab "), "{table}");
    desk.refuses("run trace.txt --set bcast=binomial", &["`rising_binomial`", "`binomial_tree`"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_call_that_cannot_fit_in_memory_is_refused_and_stops_no_other_point() {
    let desk = desk_calling(3000, &["allgather 8 8"]);
    let within_4_gb = |arguments: &str| {
        let program = env!("CARGO_BIN_EXE_mpireplay");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("ulimit -v 4000000; exec \"$0\" {arguments}"), program]);
        shell.current_dir(desk.path("")).env("RAYON_NUM_THREADS", "2").output().unwrap()
    };
    let run = within_4_gb("run trace.txt --set allgather=all_at_once");
    assert_eq!(run.status.code(), Some(2));
    let parts = ["posts 8,997,000 messages at once", "trace.txt:", "--set allgather=bruck"];
    assert_has(&String::from_utf8_lossy(&run.stderr), &parts);

    let sweep = within_4_gb("sweep trace.txt --vary allgather=all_at_once,bruck --format json");
    let sweep: Value = serde_json::from_slice(&sweep.stdout).unwrap();
    assert!(sweep["points"][0]["makespan"].is_null() && seconds(&sweep["points"][1]) > 0.0);
}

#[test]
fn han_overlaps_its_two_levels() {
    // Each of the 16 segments crosses the network once, and is copied once on each host.
    let desk = desk_calling(4, &["bcast 1048576 0"]);
    let run = |memory: &str| {
        let options = format!("-p ethernet-10g --ranks-per-node 2 --set mpi=openmpi {memory}");
        desk.json(&format!("run trace.txt {options}"), 0)
    };
    let usual = run("");
    assert_eq!(usual["totals"]["messages"], 3 * 16);
    // On a network without delay only the copies are left. In turn, the two would add up.
    let copies = seconds(&run("--set bandwidth=x1000000 --set latency=x0"));
    let alone = desk_calling(2, &["bcast 65536 0"; 16]);
    let crossing =
        alone.json("run trace.txt -p ethernet-10g --ranks-per-node 1 --set mpi=openmpi", 0);
    assert!(seconds(&usual) < seconds(&crossing) + copies / 2.0, "{usual}");
}
