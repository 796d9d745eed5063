//! Extrapolation, against programs whose trace is known on any grid, and against real recordings.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::study_support::Desk;

/// The calls of one rank of a program, from its grid and the rank's coordinates.
type Program = fn(&[u32], &[u32], &mut dyn FnMut(String));

fn rank_of(grid: &[u32], point: &[u32]) -> u32 {
    grid.iter().zip(point).fold(0, |rank, (extent, coordinate)| rank * extent + coordinate)
}

fn moved(grid: &[u32], point: &[u32], axis: usize, coordinate: u32) -> u32 {
    let mut point = point.to_vec();
    point[axis] = coordinate;
    rank_of(grid, &point)
}

/// Writes the trace of `program` on `grid`, and returns the file's name.
fn record(desk: &Desk, program: Program, grid: &[u32]) -> String {
    let ranks: u32 = grid.iter().product();
    let mut text = format!("mpireplay-trace 1 ranks={ranks}\n");
    for rank in 0..ranks {
        let coordinate = |axis: usize| rank / grid[axis + 1..].iter().product::<u32>() % grid[axis];
        let point: Vec<u32> = (0..grid.len()).map(coordinate).collect();
        program(grid, &point, &mut |call| writeln!(text, "{rank} {call}").unwrap());
    }
    let name = format!("{}.txt", grid.iter().map(u32::to_string).collect::<Vec<_>>().join("x"));
    desk.write(&name, text);
    name
}

/// A fixed box of 720 cells a side, with periodic faces.
fn periodic_box(grid: &[u32], point: &[u32], call: &mut dyn FnMut(String)) {
    let cells: u32 = grid.iter().map(|extent| 720 / extent).product();
    for _ in 0..2 {
        call(format!("compute {cells}"));
        for (axis, &extent) in grid.iter().enumerate() {
            let [up, down] =
                [1, extent - 1].map(|step| moved(grid, point, axis, (point[axis] + step) % extent));
            let face = 8 * cells / (720 / extent);
            call(format!("sendrecv 4 {up} 4 {down} stag=1 rtag=1"));
            call(format!("sendrecv {face} {up} {face} {down} stag=1 rtag=1"));
            call(format!("sendrecv {face} {down} {face} {up} stag=2 rtag=2"));
        }
        call("allreduce 1 0 unit=8".into());
    }
}

/// An open grid on which even ranks send first, with messages too large to be sent ahead.
fn red_and_black(grid: &[u32], point: &[u32], call: &mut dyn FnMut(String)) {
    call("compute 1e6".into());
    for (axis, &extent) in grid.iter().enumerate() {
        let up = (point[axis] + 1 < extent).then(|| moved(grid, point, axis, point[axis] + 1));
        let down = (point[axis] > 0).then(|| moved(grid, point, axis, point[axis] - 1));
        let mut calls = [
            up.map(|up| format!("ssend {up} 0 100000")),
            down.map(|down| format!("recv {down} 0 100000")),
        ];
        calls.rotate_left(point[axis] as usize % 2);
        calls.into_iter().flatten().for_each(&mut *call);
    }
}

/// Transposes in rows, gathers in columns at their last rank, and reduces by hand along rows.
fn pencils(grid: &[u32], point: &[u32], call: &mut dyn FnMut(String)) {
    let line = |axis: usize| -> Vec<String> {
        (0..grid[axis]).map(|coordinate| moved(grid, point, axis, coordinate).to_string()).collect()
    };
    call(format!("comm 1 {}", line(1).join(",")));
    call(format!("comm 2 {}", line(0).join(",")));
    call(format!("alltoall {0} {0} comm=1", 65536 / grid[1]));
    call(format!(
        "gatherv 800 {} {} comm=2",
        "800 ".repeat(grid[0] as usize),
        line(0).pop().unwrap()
    ));
    for bit in (0..grid[1].ilog2()).rev() {
        let partner = moved(grid, point, 1, point[1] ^ 1 << bit);
        call(format!("irecv {partner} {bit} 4096 req=0"));
        call(format!("send {partner} {bit} 4096"));
        call("wait req=0".into());
    }
    call("compute 1e6".into());
}

fn figures(desk: &Desk, trace: &str, more: &str) -> [f64; 3] {
    let run = desk.json(
        &format!("run {trace} -p infiniband --ranks-per-node 8 --set allreduce=rdb {more}"),
        0,
    );
    [&run["totals"]["messages"], &run["totals"]["bytes"], &run["makespan"]]
        .map(|it| it.as_f64().unwrap())
}

/// Returns what was printed.
#[track_caller]
fn assert_predicts(program: Program, inputs: &[&[u32]], target: &[u32], flags: &str) -> String {
    let desk = Desk::new();
    let inputs: Vec<String> = inputs.iter().map(|grid| record(&desk, program, grid)).collect();
    let printed = desk.run(&format!("extrapolate {} {flags} -o new.txt", inputs.join(" ")), 0).err;
    let (predicted, truth) =
        (figures(&desk, "new.txt", ""), figures(&desk, &record(&desk, program, target), ""));
    assert_eq!(predicted[..2], truth[..2]);
    assert!((predicted[2] / truth[2] - 1.0).abs() < 1e-6, "{predicted:?} {truth:?}");
    printed
}

#[track_caller]
fn refusal(program: Program, inputs: &[&[u32]], flags: &str) -> String {
    let desk = Desk::new();
    let inputs: Vec<String> = inputs.iter().map(|grid| record(&desk, program, grid)).collect();
    let said = desk.run(&format!("extrapolate {} {flags} -o new.txt", inputs.join(" ")), 2).err;
    assert!(!desk.path("new.txt").exists());
    said
}

#[test]
fn faces_shrink_with_the_axes_that_they_lie_along() {
    let printed = assert_predicts(
        periodic_box,
        &[&[2, 2, 2], &[3, 3, 3], &[4, 4, 4]],
        &[6, 6, 6],
        "--to 216",
    );
    for found in
        ["periodic, periodic, periodic", "ranks^-0.67", "ranks^-1.00", "64 ranks predicted from 27"]
    {
        assert!(printed.contains(found), "{printed}");
    }
    assert_predicts(periodic_box, &[&[3, 3, 3], &[4, 4, 4]], &[8, 4, 4], "--to 128");
    assert_predicts(periodic_box, &[&[3, 4], &[4, 4]], &[5, 9], "--grid 5x9");
    assert_predicts(periodic_box, &[&[4, 4]], &[6, 6], "--to 36 --sizes strong --work -1");
}

#[test]
fn ends_copy_ends_and_even_ranks_copy_even_ones() {
    let printed = assert_predicts(red_and_black, &[&[4, 4], &[6, 6]], &[10, 10], "--to 100");
    assert!(printed.contains("open, open"), "{printed}");
    assert!(refusal(red_and_black, &[&[4, 4], &[6, 6]], "--grid 9x9").contains("stay even"));
}

#[test]
fn communicators_lists_and_butterflies_grow_with_the_grid() {
    let printed = assert_predicts(pencils, &[&[2, 2], &[4, 4]], &[16, 16], "--to 256");
    assert!(printed.contains("silent, butterfly"), "{printed}");
    assert_predicts(pencils, &[&[2, 2], &[4, 4]], &[6, 8], "--grid 6x8");
    assert!(refusal(pencils, &[&[2, 2], &[4, 4]], "--grid 6x6").contains("power of two"));
}

#[test]
fn what_cannot_be_known_is_refused() {
    let cube: &[u32] = &[3, 3, 3];
    assert!(refusal(periodic_box, &[cube], "--to 64").contains("one recording cannot tell"));
    assert!(refusal(periodic_box, &[cube, cube], "--to 64").contains("both have 27 ranks"));
    assert!(refusal(periodic_box, &[&[2, 2, 2], &[2, 2, 4]], "--to 64").contains("an axis of two"));
    assert!(
        refusal(periodic_box, &[&[2, 2, 2], cube], "--to 127").contains("take 126 or 128 ranks")
    );

    let scattered: Program = |grid, point, call| {
        let (to, from) =
            (point[0] * 7 % grid[0], (0..grid[0]).find(|rank| rank * 7 % grid[0] == point[0]));
        call(format!("sendrecv 800 {to} 800 {}", from.unwrap()));
    };
    assert!(refusal(scattered, &[&[20], &[27]], "--to 64").contains("irregular"));

    let ever_longer: Program =
        |grid, point, call| (0..grid[0]).for_each(|_| periodic_box(grid, point, call));
    assert!(refusal(ever_longer, &[&[4], &[8]], "--to 16").contains("the self-test fails"));

    let no_power_law: Program = |grid, _, call| call(format!("bcast {} 0", 1000 << (grid[0] / 4)));
    assert!(refusal(no_power_law, &[&[4], &[8], &[16]], "--to 32").contains("the self-test fails"));

    let halo_in_a_list: Program = |grid, point, call| {
        let list = |peer| -> String {
            (0..grid[0]).map(|rank| if rank == peer { "800 " } else { "0 " }).collect()
        };
        call(format!(
            "alltoallv 800 {} 800 {}",
            list((point[0] + 1) % grid[0]),
            list((point[0] + grid[0] - 1) % grid[0])
        ));
    };
    assert!(refusal(halo_in_a_list, &[&[4], &[8]], "--to 16").contains("lists of alltoallv"));
}

#[test]
fn a_halo_may_not_outgrow_its_subdomain() {
    // A halo of 100 cells round a side of 720 / extent, passed on from axis to axis.
    let staged: Program = |grid, point, call| {
        let side = 720 / grid[0];
        for (axis, length) in [side, side + 200].into_iter().enumerate() {
            let [up, down] = [1, grid[0] - 1]
                .map(|step| moved(grid, point, axis, (point[axis] + step) % grid[0]));
            call(format!("sendrecv {0} {up} {0} {down}", 100 * length));
        }
    };
    let (desk, inputs): (_, [&[u32]; 2]) = (Desk::new(), [&[4, 4], &[5, 5]]);
    assert!(refusal(staged, &inputs, "--to 64").contains("would be 1.11 at 64"));
    let names = inputs.map(|grid| record(&desk, staged, grid)).join(" ");
    desk.run(&format!("extrapolate {names} --to 49 -o new.txt"), 0);
}

#[test]
fn copies_are_late_at_different_times() {
    // Rank 1 takes 1 ms too long in one of four steps. Its four copies do so in all four.
    let hiccup: Program = |_, point, call| {
        call("barrier".into());
        for step in 0..4 {
            call(format!("compute {}", if (point[0], step) == (1, 2) { 2e7 } else { 1e7 }));
            call("barrier".into());
        }
    };
    let desk = Desk::new();
    let input = record(&desk, hiccup, &[4]);
    desk.run(&format!("extrapolate {input} --sizes weak --work weak --to 16 -o new.txt"), 0);
    let makespan =
        |trace| desk.json(&format!("run {trace} -p ideal"), 0)["makespan"].as_f64().unwrap();
    assert!((makespan(&*input) - 5e-3).abs() < 1e-5 && (makespan("new.txt") - 8e-3).abs() < 1e-5);
    assert_eq!(desk.json("check new.txt", 0)["profiles"][0]["flops"], 16.0 * 4e7 + 4.0 * 1e7);
}

#[test]
fn results_say_that_they_are_extrapolated_and_keep_their_sites() {
    let located: Program = |grid, point, call| {
        call("location solver.c 42".into());
        periodic_box(grid, point, call);
    };
    let desk = Desk::new();
    let inputs = [4, 6, 8].map(|ranks| record(&desk, located, &[ranks])).join(" ");
    desk.run(&format!("extrapolate {inputs} --to 24 -o new.txt"), 0);
    desk.run("convert new.txt -o again.txt", 0);
    for command in ["run", "check", "explain"] {
        let said = desk.json(&format!("{command} again.txt"), 0).to_string();
        assert!(
            said.contains("extrapolated from 4.txt (4 ranks), 6.txt (6 ranks), 8.txt (8 ranks)"),
            "{said}"
        );
        assert!(said.contains("8 ranks predicted from 6"), "{said}");
    }
    assert_eq!(desk.json("explain new.txt", 0)["sites"][0]["site"], "solver.c:42");
}

#[test]
fn a_sweep_over_ranks_gives_the_parallel_efficiency() {
    let desk = Desk::new();
    let inputs = [3, 4].map(|side| record(&desk, periodic_box, &[side; 3])).join(" ");
    let sweep = format!("sweep {inputs} --vary ranks=216,27 --vary platform=ideal,ethernet-10g");
    let result = desk.json(&format!("{sweep} --html page.html"), 0);
    assert_eq!(result["scaling"].to_string(), r#"{"regime":"strong","recorded":[27,64]}"#);
    let figure = |point: usize, name: &str| result["points"][point][name].as_f64().unwrap();
    let truth =
        desk.json(&format!("run {} -p ethernet-10g", record(&desk, periodic_box, &[6; 3])), 0);
    assert!((figure(1, "makespan") / truth["makespan"].as_f64().unwrap() - 1.0).abs() < 1e-6);
    assert!((figure(0, "efficiency") - 1.0).abs() < 1e-3 && figure(3, "efficiency") == 1.0);
    assert!(
        (figure(1, "efficiency") - figure(3, "makespan") / figure(1, "makespan") / 8.0).abs()
            < 1e-12
    );
    assert!(desk.read("page.html").contains("Parallel efficiency by ranks"));

    (1..=2).for_each(|part| _ = desk.run(&format!("{sweep} --shard {part}/2 -o {part}.json"), 0));
    assert_eq!(desk.json("merge 1.json 2.json", 0), result);
    assert!(
        desk.run(&format!("sweep {inputs} --vary ranks=64,127"), 2)
            .err
            .contains("127 ranks make no grid")
    );
}

#[test]
#[ignore = "needs large recordings, in the folder that MPIREPLAY_CASES names"]
fn real_applications_are_predicted_or_refused() {
    let folder = PathBuf::from(std::env::var_os("MPIREPLAY_CASES").unwrap()).join("scaling");
    let facts = std::fs::read_to_string(folder.join("facts.jsonl")).unwrap();
    assert!(facts.lines().count() > 10);
    for line in facts.lines() {
        let (case, desk): (Value, _) = (serde_json::from_str(line).unwrap(), Desk::new());
        let linked = |file: &Value| {
            let file = Path::new(file.as_str().unwrap());
            let name = file.file_name().unwrap().to_str().unwrap();
            std::fs::copy(folder.join(file), desk.path(name)).unwrap();
            name.to_owned()
        };
        let inputs: Vec<String> = case["inputs"].as_array().unwrap().iter().map(linked).collect();
        let command = format!("extrapolate {} --to {} -o new.txt", inputs.join(" "), case["ranks"]);
        if case["must_refuse"] == true {
            desk.run(&command, 2);
            continue;
        }
        desk.run(&command, 0);
        let [predicted, truth] = ["new.txt", &linked(&case["truth"])]
            .map(|trace| figures(&desk, trace, "--cfg smpi/simulate-computation:no"));
        let tolerance = if case["name"] == "lammps-strong" { 0.08 } else { 0.05 };
        let is_close = |figure: usize| (predicted[figure] / truth[figure] - 1.0).abs() < tolerance;
        assert!(
            predicted[0] == truth[0] && is_close(1) && is_close(2),
            "{predicted:?} {truth:?} {line}"
        );
    }
}
