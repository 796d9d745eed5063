//! Holds the wrapper against each library's list of symbols, so that no call passes unseen.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::bench::*;

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The C functions of MPI that a file defines. Fortran's have names in one case.
fn functions(file: &Path) -> BTreeSet<String> {
    let symbols = output_of(Command::new("nm").args(["-D", "--defined-only"]).arg(file));
    let code = symbols.lines().filter_map(|line| line.split_once(" T ").or(line.split_once(" W ")));
    let is_of_c = |name: &&str| *name != name.to_uppercase() && *name != name.to_lowercase();
    let is_of_mpi = |name: &&str| name.starts_with("MPI_") || name.starts_with("MPIX_");
    code.map(|(_, name)| name).filter(is_of_mpi).filter(is_of_c).map(str::to_owned).collect()
}

fn is_local(function: &str, patterns: &str) -> bool {
    let name = function.split_once('_').unwrap().1;
    let name = name.strip_suffix("_c").unwrap_or(name);
    let lines = patterns.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    })
}

#[test]
#[ignore = "needs MPI"]
fn every_call_that_communicates_or_waits_is_intercepted_without_a_warning() {
    let patterns = fs::read_to_string(source("local-calls.txt")).unwrap();
    for library in &every_library() {
        let bench = Bench::new(library);
        let strict = format!("exec {} \"$@\" -O0 -Wall -Wextra -Werror", library.command("mpicc"));
        let write = format!("printf '#!/bin/sh\\n%s\\n' '{strict}' >strict && chmod +x strict");
        output_of(bench.command("sh").args(["-c", &write]));
        let mut recorder = bench.mpireplay("record -o t --mpicc ./strict -- printenv LD_PRELOAD");
        let output = recorder.env("XDG_CACHE_HOME", bench.folder.path()).output().unwrap();
        assert!(stderr(&output).contains("no MPI process was recorded"), "{}", stderr(&output));
        let wrapper = String::from_utf8(output.stdout).unwrap();
        let wrapper = Path::new(wrapper.trim());

        let needed = output_of(bench.command("ldd").arg(wrapper));
        let mpi = needed.split_whitespace().find(|word| word.contains("/libmpi")).unwrap();
        let (offered, intercepted) = (functions(Path::new(mpi)), functions(wrapper));
        assert!(offered.len() > 400, "{mpi}");
        let unseen = offered.difference(&intercepted).filter(|name| !is_local(name, &patterns));
        assert_eq!(unseen.collect::<Vec<_>>(), [""; 0], "unseen in {mpi}");
        // A program that looks for a call must not find one that the library lacks.
        let invented: Vec<_> = intercepted.difference(&offered).collect();
        assert_eq!(invented, [""; 0], "not in {mpi}");
    }
}
