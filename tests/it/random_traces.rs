//! Valid traces made at random must replay, and damaged ones must be refused without a panic.

use fastrand::Rng;
use mpireplay::replay::{Outcome, Watchers};
use mpireplay::scenario::Settings;
use mpireplay::study;
use mpireplay::trace::{NativeWriter, ReadOptions, Workload};

/// Writes one event after another into the ranks that take part. Running them in that order is a
/// legal execution even if every send blocks, so no replay may deadlock.
struct Program {
    random: Rng,
    native: bool,
    lines: Vec<Vec<String>>,
    /// For each rank, how to wait for each of its pending requests.
    pending: Vec<Vec<String>>,
    serial: u32,
}

impl Program {
    fn text(seed: u64, native: bool) -> String {
        let mut random = Rng::with_seed(seed);
        let ranks = random.usize(2..8);
        let mut program = Self {
            random,
            native,
            lines: vec![vec!["init".into()]; ranks],
            pending: vec![Vec::new(); ranks],
            serial: 0,
        };
        if native {
            program.everyone("window 0");
        }
        (0..60).for_each(|_| program.event());
        program.everyone("waitall");
        let lines = program
            .lines
            .iter()
            .enumerate()
            .flat_map(|(rank, lines)| lines.iter().map(move |line| format!("{rank} {line}\n")));
        format!("{}{}", if native { "mpireplay-trace 1\n" } else { "" }, lines.collect::<String>())
    }

    fn everyone(&mut self, line: &str) {
        self.lines.iter_mut().for_each(|lines| lines.push(line.to_owned()));
    }

    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.random.usize(..options.len())]
    }

    /// Adds a call, blocking or not. `key` is what a tagged wait for it says.
    fn call(&mut self, rank: usize, call: &str, immediate: bool, key: String) {
        self.serial += 1;
        let name = if self.native { format!("req={}", self.serial) } else { key };
        let option = if self.native && immediate { format!(" {name}") } else { String::new() };
        self.lines[rank].push(format!("{}{call}{option}", if immediate { "i" } else { "" }));
        self.pending[rank].extend(immediate.then_some(name));
    }

    fn event(&mut self) {
        let ranks = self.lines.len();
        let a = self.random.usize(..ranks);
        let b = (a + self.random.usize(1..ranks)) % ranks;
        let size = self.pick(&["0", "8", "3000", "70000", "500000"]);
        match self.random.u8(..if self.native { 12 } else { 9 }) {
            0 => self.lines[a].push(format!("compute {}", self.random.u32(..3_000_000))),
            1..=3 => {
                let (mode, open) =
                    (self.pick(&["send", "send", "ssend", "bsend"]), self.random.u8(..5) == 0);
                // A tag of its own keeps a wildcard from taking another message.
                let tag = if open { 100 + self.serial } else { self.random.u32(1..3) };
                let source = if open { -555 } else { a as i32 };
                let (first, second) = (self.random.bool(), self.random.bool());
                self.call(
                    a,
                    &format!("{mode} {b} {tag} {size} 6"),
                    first,
                    format!("{a} {b} {tag}"),
                );
                self.call(
                    b,
                    &format!("recv {source} {tag} {size} 6"),
                    second,
                    format!("{source} {b} {tag}"),
                );
            }
            4 | 5 if !self.pending[a].is_empty() => {
                let chosen = self.random.usize(..self.pending[a].len());
                let request = self.pending[a].swap_remove(chosen);
                self.lines[a].extend((0..self.random.u8(..3)).map(|_| format!("test {request}")));
                self.lines[a].push(format!("wait {request}"));
            }
            4..=6 => {
                let pending = std::mem::take(&mut self.pending[a]);
                if self.native && !pending.is_empty() {
                    let (call, ids) = (
                        self.pick(&["waitany", "waitsome", "testall", "testany"]),
                        pending.join(",").replace("req=", ""),
                    );
                    self.lines[a].push(format!("{call} req={ids}"));
                }
                self.lines[a].push("waitall".into());
            }
            7 => (0..ranks).for_each(|rank| {
                self.lines[rank].push(format!(
                    "sendRecv {size} {} {size} {} 6 6",
                    (rank + 1) % ranks,
                    (rank + ranks - 1) % ranks
                ))
            }),
            8 => self.collective(&(0..ranks).collect::<Vec<_>>(), size, ""),
            9 => {
                let mut members: Vec<usize> = (0..ranks).collect();
                self.random.shuffle(&mut members);
                members.truncate(self.random.usize(1..=ranks));
                let list = members.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
                members.iter().for_each(|rank| self.lines[*rank].push(format!("comm 1 {list}")));
                self.collective(&members, size, " comm=1");
            }
            10 => {
                let (kind, access) = (
                    self.pick(&["shared", "exclusive"]),
                    self.pick(&["put", "get", "fetch_and_op"]),
                );
                self.lines[a].extend([
                    format!("lock {b} {kind}"),
                    format!("{access} {b} {size}"),
                    format!("unlock {b}"),
                ]);
            }
            _ if self.random.bool() => self.everyone("fence"),
            _ => {
                self.lines[b].extend([format!("win_post {a}"), "win_wait".into()]);
                self.lines[a].extend([
                    format!("win_start {b}"),
                    format!("put {b} {size}"),
                    "win_complete".into(),
                ]);
            }
        }
    }

    fn collective(&mut self, members: &[usize], size: &str, option: &str) {
        let (root, list) =
            (members[self.random.usize(..members.len())], format!(" {size}").repeat(members.len()));
        let calls = [
            ("barrier".to_owned(), -779),
            (format!("bcast {size} {root} 6"), -3335),
            (format!("allreduce {size} 1e5 6"), -4446),
            (format!("gather {size} {size} {root} 6 6"), -446),
            (format!("scatterv{list} {size} {root} 6 6"), -335),
            (format!("alltoallv 0{list} 0{list} 6 6"), -1001),
            (format!("scan {size} 0 6"), -889),
        ];
        let ((call, tag), immediate) =
            (&calls[self.random.usize(..calls.len())], self.random.bool());
        members.iter().for_each(|rank| {
            self.call(*rank, &format!("{call}{option}"), immediate, format!("-333 -333 {tag}"))
        });
    }
}

fn settings(seed: u64) -> Settings {
    let choices: [&[(&str, &str)]; 5] = [
        &[("platform", "torus")],
        &[("smpi/send-is-detached-thresh", "0"), ("selector", "ompi"), ("platform", "infiniband")],
        &[
            ("smpi/async-small-thresh", "4000"),
            ("smpi/or", "0:1e-6:1e-10"),
            ("smpi/os", "2e-6"),
            ("smpi/ois", "1e-6"),
        ],
        &[("platform", "laptop"), ("selector", "mpich")],
        &[("network/model", "IB"), ("precision/timing", "0")],
    ];
    let mut settings = Settings::default();
    choices[seed as usize % choices.len()]
        .iter()
        .for_each(|(key, value)| settings.set(key, value).unwrap());
    settings
}

fn replay(text: &[u8], settings: &Settings) -> anyhow::Result<(Workload, Outcome)> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    let (checked, workload) =
        study::check(&[file.path().into()], &ReadOptions::default(), settings)?;
    anyhow::ensure!(checked.faults.is_empty(), "{}", checked.faults[0].text);
    let workload = workload.unwrap();
    let outcome = study::simulate(&workload, &settings.scenario(&workload)?, Watchers::default())?;
    Ok((workload, outcome))
}

#[test]
fn valid_traces_replay_account_for_their_time_and_survive_conversion() {
    for seed in 0..200 {
        let (text, settings) = (Program::text(seed, seed % 2 == 0), settings(seed));
        let (workload, outcome) = replay(text.as_bytes(), &settings)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        for process in &outcome.processes {
            let spent =
                process.compute + process.sleep + process.point_to_point + process.collectives;
            assert!(
                (spent.0 - process.end.0).abs() < 1e-12 && process.end <= outcome.makespan,
                "seed {seed}"
            );
        }
        let (trace, mut converted) = (&workload.jobs[0].trace, Vec::new());
        NativeWriter::new(trace).write(0..trace.ranks(), &mut converted).unwrap();
        // Conversion drops the lines that do nothing, so the counts of actions may differ.
        let mut again = replay(&converted, &settings).unwrap().1;
        for (process, original) in again.processes.iter_mut().zip(&outcome.processes) {
            process.actions = original.actions;
        }
        assert_eq!(again, outcome, "seed {seed}");
    }
}

#[test]
fn damaged_traces_are_replayed_or_refused() {
    let words = [
        "",
        "-1",
        "0",
        "3",
        "-333",
        "-444",
        "any",
        "null",
        "1e30",
        "4294967296",
        "req=1",
        "comm=1",
        "waitall",
        "wait",
        "\n",
        "#",
    ];
    let mut refused = 0;
    for seed in 0..400 {
        let (mut random, text) = (Rng::with_seed(seed), Program::text(seed, seed % 2 == 0));
        let mut parts: Vec<&str> = text.split(' ').collect();
        let place = random.usize(..parts.len());
        parts[place] = words[random.usize(..words.len())];
        refused += u32::from(replay(parts.join(" ").as_bytes(), &settings(seed)).is_err());
    }
    assert!((200..400).contains(&refused), "{refused}");
}
