//! `explain` on recordings of a planted imbalance, in each language.

use std::fs;

use super::bench::*;

/// `FILE:LINE` of the line whose comment is `remark`.
fn site_of(name: &str, remark: &str) -> String {
    let text = fs::read_to_string(source(name)).unwrap();
    format!("{name}:{}", 1 + text.lines().position(|line| line.ends_with(remark)).unwrap())
}

fn assert_explained(bench: &Bench, name: &str) {
    let explanation = bench.json("explain t");
    let waiting = |site: &&serde_json::Value| (site["waiting"].as_f64().unwrap() * 1e9) as u64;
    let sites = explanation["sites"].as_array().unwrap();
    let worst = sites.iter().max_by_key(waiting).unwrap();
    assert_eq!(worst["site"], site_of(name, " waits"), "{:?}", bench.library);
    let late = &worst["late"][0];
    assert_eq!([&late["rank"], &late["action"]], ["1", "compute"]);
    assert_eq!(late["site"], worst["site"]);
    assert!(late["function"].as_str().unwrap().contains("solve"), "{late}");
    assert!(sites.iter().any(|site| site["site"] == site_of(name, " balanced")));
    assert_eq!(bench.lines(0)[..3], [r#"phase "1""#, "barrier", r#"phase "2""#]);
}

#[test]
#[ignore = "needs MPI"]
fn c() {
    for library in &both() {
        let bench = Bench::with(library, "imbalance.c", &["-g", "-O2"]);
        bench.record_whole(2, "./program");
        assert_explained(&bench, "imbalance.c");
    }
}

#[test]
#[ignore = "needs MPI"]
fn fortran_is_looked_at_past_its_bindings() {
    for library in &both() {
        for binding in ["-DBINDING=90", "-DBINDING=2008"] {
            let bench = Bench::with(library, "imbalance.F90", &["-g", "-O2", binding]);
            bench.record_whole(2, "./program");
            assert_explained(&bench, "imbalance.F90");
        }
    }
}

#[test]
#[ignore = "needs MPI and mpi4py"]
fn python_is_asked_for_its_line() {
    let bench = Bench::with(&open_mpi(), "imbalance.py", &[]);
    bench.record_whole(2, "/usr/bin/python3 imbalance.py");
    assert_explained(&bench, "imbalance.py");
}

#[test]
#[ignore = "needs MPI"]
fn without_debug_information_a_site_is_a_symbol_or_an_offset() {
    for (flags, has_symbols) in [(&["-O0"][..], true), (&["-O0", "-s"], false)] {
        let bench = Bench::with(&open_mpi(), "imbalance.c", flags);
        bench.record_whole(1, "./program");
        let sites = bench.json("explain t")["sites"].to_string();
        assert!(sites.contains("program+0x"), "{sites}");
        assert_eq!(sites.contains("solve"), has_symbols, "{sites}");
    }
}
