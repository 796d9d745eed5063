//! Runs the user's command with the wrapper preloaded.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

/// Ctrl-C reaches the launcher too, and a second signal makes it leave its ranks behind. So it is
/// told to end only if it has not done so by itself.
const PATIENCE: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(5);

/// Tells a recording to stop: the number of a signal that was caught, or 0.
#[derive(Debug, Clone, Default)]
pub struct Interruption(pub Arc<AtomicUsize>);

impl Interruption {
    /// The signal, if one was caught.
    pub fn signal(&self) -> Option<u8> {
        u8::try_from(self.0.load(Ordering::Relaxed)).ok().filter(|signal| *signal > 0)
    }
}

/// A command that may be run several times.
pub(super) struct Launcher {
    command: Command,
    /// Nothing if the command reads standard input itself.
    input: Option<Input>,
}

impl Launcher {
    pub fn new(mut command: Command, wrapper: &Path, runs: u32) -> Self {
        command.env("LD_PRELOAD", preload(wrapper));
        // OpenMP's threads spin at barriers by default, which CPU time cannot tell from work.
        if env::var_os("OMP_WAIT_POLICY").is_none() {
            command.env("OMP_WAIT_POLICY", "passive");
        }
        let input = (runs > 1 && !io::stdin().is_terminal()).then(|| {
            command.stdin(Stdio::piped());
            Input::default()
        });
        Self { command, input }
    }

    pub fn run(&mut self, logs: &Path, interruption: &Interruption) -> io::Result<ExitStatus> {
        let mut child = self.command.env("MPIREPLAY_LOGS", logs).spawn()?;
        if let Some((input, pipe)) = self.input.clone().zip(child.stdin.take()) {
            thread::spawn(move || input.feed(pipe));
        }
        let mut deadline = None;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if interruption.signal().is_some()
                && *deadline.get_or_insert_with(|| Instant::now() + PATIENCE) < Instant::now()
            {
                terminate(&mut child)?;
                return child.wait();
            }
            thread::sleep(LOOK_EVERY);
        }
    }
}

#[cfg(unix)]
fn terminate(child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    Ok(kill_process(Pid::from_child(child), Signal::TERM)?)
}

#[cfg(not(unix))]
fn terminate(child: &mut Child) -> io::Result<()> {
    child.kill()
}

/// The wrapper goes last, since sanitizers insist on being first.
fn preload(wrapper: &Path) -> OsString {
    let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
    if !preload.is_empty() {
        preload.push(":");
    }
    preload.push(wrapper);
    preload
}

/// Standard input as far as it has been read, so that every run gets the same. It is read only as a
/// run asks for it: it may be a pipe that never ends.
#[derive(Clone, Default)]
struct Input(Arc<Mutex<Vec<u8>>>);

impl Input {
    fn feed(&self, mut pipe: impl Write) -> io::Result<()> {
        let read_so_far = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut block = [0; 1 << 13];
        let mut fed = 0;
        loop {
            if fed == read_so_far().len() {
                let mut input = io::stdin().lock();
                // The thread of an earlier run may have read on while this one waited for its turn.
                if fed == read_so_far().len() {
                    match input.read(&mut block)? {
                        0 => return Ok(()),
                        length => read_so_far().extend_from_slice(&block[..length]),
                    }
                }
            }
            let unfed = read_so_far()[fed..].to_vec();
            pipe.write_all(&unfed)?;
            fed += unfed.len();
        }
    }
}
