//! Progress on standard error: only on a terminal, and only once the work has proved long.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const BAR: &str = "{msg} {wide_bar} {percent:>3} %, {eta} left";
const PATIENCE: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// A bar or spinner, which leaves no trace when dropped.
pub struct Progress {
    pub bar: ProgressBar,
    /// The thread that draws, and the channel whose closing stops it.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

/// For work whose length is not known.
pub fn spinner(message: &'static str) -> Progress {
    Progress::new(None, "{spinner} {msg} {elapsed}", message)
}

/// For `length` units of work.
pub fn bar(length: u64, message: &'static str) -> Progress {
    Progress::new(Some(length), BAR, message)
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

impl Progress {
    /// Says how far the work has got, which turns a spinner into a bar.
    pub fn reach(&self, done: u64, length: u64) {
        if self.bar.length().is_none() {
            self.bar.set_style(style(BAR));
        }
        self.bar.set_length(length);
        self.bar.set_position(done);
    }

    fn new(length: Option<u64>, template: &str, message: &'static str) -> Self {
        let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden());
        let painter = io::stderr().is_terminal().then(|| {
            bar.set_style(style(template));
            bar.set_message(message);
            let (bar, (stop, stopped)) = (bar.clone(), mpsc::channel());
            let paint = move || {
                let goes_on = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
                if goes_on(PATIENCE) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while goes_on(REDRAW) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            };
            (stop, std::thread::spawn(paint))
        });
        Self { bar, painter }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
        }
    }
}
