//! Replays time-independent MPI traces on simulated clusters, with SimGrid's times.
//!
//! Read a [`Workload`](trace::Workload) once, fit some [`Settings`](scenario::Settings) to it, and
//! call [`study::run`]. A replay does no I/O and shares nothing that it changes, so any number can
//! run side by side on one workload.
//!
//! ```
//! use mpireplay::replay::Watchers;
//! use mpireplay::scenario::Settings;
//! use mpireplay::study;
//! use mpireplay::trace::{ReadOptions, Workload};
//!
//! let workload = Workload::read(&["traces/ring.txt".into()], &ReadOptions::default())?;
//!
//! let mut settings = Settings::default();
//! settings.set("platform", "ideal")?;
//! settings.set("speed", "2Gf")?;
//! let scenario = settings.scenario(&workload)?;
//!
//! // Four ranks compute two million flops each, one after another.
//! let result = study::run(&workload, &scenario, Watchers::default())?;
//! assert_eq!(result.makespan.to_string(), "4.000 ms");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`study`] also has sweeps, comparisons and explanations, and [`report`] writes their results. To
//! follow a replay as it runs, implement [`replay::Observer`].

pub mod analysis;
pub mod calibrate;
pub mod collective;
pub mod diagnostic;
mod engine;
pub mod generate;
pub mod hostlist;
pub mod input;
pub mod model;
pub mod platform;
mod queues;
mod random;
pub mod record;
pub mod replay;
pub mod report;
pub mod scenario;
pub mod study;
pub mod trace;
pub mod units;
pub mod words;
