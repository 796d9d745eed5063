//! Results, shards, saved points and studies that version 0.1.0 wrote or read.

use std::path::Path;

use serde_json::Value;

use crate::study_support::{Desk, assert_has};

fn desk() -> Desk {
    let desk = Desk::new();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/0.1.0/results");
    for sample in samples.read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(sample.path(), desk.path("").join(sample.file_name())).unwrap();
    }
    desk
}

fn stored(desk: &Desk, name: &str) -> Value {
    serde_json::from_str(&desk.read(name)).unwrap()
}

/// Everything in `old` is in `new`, which may have more fields.
#[track_caller]
fn assert_keeps(new: &Value, old: &Value) {
    match (new, old) {
        (_, Value::Object(old)) => old.iter().for_each(|(key, old)| assert_keeps(&new[key], old)),
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_keeps(new, old))
        }
        _ => assert_eq!(new, old),
    }
}

#[test]
fn a_run_opens_whole_and_shows_its_setup() {
    let desk = desk();
    let run = mpireplay::study::Stored::load(&desk.path("run.json")).unwrap().run().unwrap();
    assert_keeps(&serde_json::to_value(&run).unwrap(), &stored(&desk, "run.json"));
    assert_eq!((&*run.setup.mpi, run.setup.ranks, run.setup.nodes), ("simgrid", Some(2), Some(2)));

    desk.run("run pair.txt -p platform.xml -o new.json", 0);
    assert_eq!(desk.json("diff run.json new.json", 0)["conditions"], serde_json::json!([]));
    for baseline in ["run.json", "explain.json"] {
        let gate = format!("--baseline {baseline} --max-regression 0.01");
        desk.run(&format!("run pair.txt -p platform.xml {gate}"), 0);
        desk.run(&format!("run pair.txt -p platform.xml --set speed=x0.5 {gate}"), 1);
        desk.refuses(&format!("run pair.txt {gate}"), &["model `simgrid`, not `openmpi`"]);
    }
}

#[test]
fn a_sweep_and_its_shards_open_whole() {
    let desk = desk();
    let sweep = desk.json("merge sweep.json", 0);
    assert_keeps(&sweep, &stored(&desk, "sweep.json"));
    assert_eq!(sweep["points"][0]["setup"]["mpi"], "simgrid");

    let merged = desk.json("merge shard-1.json shard-2.json", 0);
    for shard in ["shard-1.json", "shard-2.json"] {
        for point in stored(&desk, shard)["points"].as_array().unwrap() {
            assert_keeps(&merged["points"][point["index"].as_u64().unwrap() as usize], point);
        }
    }
}

#[test]
fn a_study_passes_against_its_stored_baseline() {
    let desk = desk();
    assert_has(&desk.run("sweep study.toml", 0).out, &["4 points: every gate passes"]);
    desk.run("sweep study.toml --set latency=x20", 1);
}

#[test]
fn saved_points_are_read_and_kept_but_not_mixed_with_those_of_this_version() {
    let desk = desk();
    let saved = desk.read("killed.json.partial");
    for line in saved.lines().filter(|line| line.starts_with("{\"point\"")) {
        let old = &serde_json::from_str::<Value>(line).unwrap()["point"];
        let point: mpireplay::study::sweep::Point = serde_json::from_value(old.clone()).unwrap();
        assert_keeps(&serde_json::to_value(point).unwrap(), old);
    }
    let line = "sweep study.toml --no-gates -o killed.json";
    desk.refuses(line, &["the version of mpireplay has changed"]);
    assert_eq!(desk.read("killed.json.partial"), saved);
}
