//! A folder with small traces, in which to run commands. The other helpers build on it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// 0.1 s of computing, then a million bytes with the envelope: 80 us on `cluster`, and four
/// latencies of 1.5 us for the request, the read, the data and the notice to the sender.
pub const WORK: &str = "0 init\n1 init\n0 compute 1e9\n0 send 1 0 999984 2\n1 recv 0 0 999984 2\n\
                        0 finalize\n1 finalize\n";
/// Both ranks send first, which deadlocks unless 1000 bytes are detached.
const CROSSED: &str = "0 init\n1 init\n0 compute 1e6\n0 send 1 0 1000 2\n1 send 0 0 1000 2\n\
                       0 recv 1 0 1000 2\n1 recv 0 0 1000 2\n0 finalize\n1 finalize\n";
/// Three ranks, which `allgather=pair` cannot serve.
const GATHER: &str = "0 init\n1 init\n2 init\n0 allgather 8 8 2 2\n1 allgather 8 8 2 2\n2 allgather 8 8 2 2\n\
     0 finalize\n1 finalize\n2 finalize\n";
/// A receive from any source, and a message that nobody receives.
const LOOSE: &str = "mpireplay-trace 1\n0 send 1 0 8\n0 send 1 1 8\n1 recv any 0 8\n";

pub struct Desk(tempfile::TempDir);

/// What a command printed.
pub struct Ran {
    pub out: String,
    pub err: String,
}

impl Ran {
    /// Runs `command`, which must end with `status`.
    #[track_caller]
    pub fn of(command: &mut Command, status: i32) -> Self {
        let output = command.output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(status), "{command:?}\n{err}");
        Self { out, err }
    }
}

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        let traces = [("work", WORK), ("crossed", CROSSED), ("gather", GATHER), ("loose", LOOSE)];
        traces.iter().for_each(|(name, text)| desk.write(&format!("{name}.txt"), text));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Saved points and drafts.
    pub fn leftovers(&self) -> Vec<String> {
        let names = self.0.path().read_dir().unwrap().map(|file| file.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap());
        names.filter(|name| name.ends_with(".partial") || name.starts_with('.')).collect()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mpireplay"));
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Ran {
        Ran::of(&mut self.command(line), status)
    }

    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --format json"), status).out).unwrap()
    }

    /// The command exits with 2, prints no result, and says each of `parts`.
    #[track_caller]
    pub fn refuses(&self, line: &str, parts: &[&str]) {
        let ran = self.run(line, 2);
        assert_eq!(ran.out, "");
        assert_has(&ran.err, parts);
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-12, "{found} is not {expected}");
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

pub fn points(result: &Value) -> &[Value] {
    items(&result["points"])
}
