//! Replays time-independent MPI traces on simulated clusters.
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
//! To leave out the command and its dependencies, ask for `default-features = false`.
//!
//! # What is public
//!
//! | Module | Use it to |
//! | --- | --- |
//! | [`trace`] | Read a trace, or build one in memory |
//! | [`scenario`] | Choose a platform, a placement, a model and what-ifs, with the keys of `--set` |
//! | [`study`] | Run, check, explain, compare and sweep. A result is plain data, and so is a [`Deadlock`](study::Deadlock). |
//! | [`replay`] | Follow a replay with an [`Observer`](replay::Observer), limit its time or cancel it |
//! | [`report`] | Write a result as text, JSON, CSV or a page |
//! | [`units`], [`diagnostic`] | The quantities and the errors that those return |
//!
//! These keep their names from one release to the next, or the changelog says what to write instead.
//! The other modules are the parts that they are made of. They are open to those who need them, and
//! may change in any release.

pub mod analysis;
pub mod calibrate;
mod calls;
pub mod collective;
pub mod diagnostic;
mod engine;
pub mod extrapolate;
pub mod generate;
#[doc(hidden)]
pub mod hostlist;
#[doc(hidden)]
mod import;
pub mod input;
pub mod model;
pub mod platform;
mod queues;
mod random;
mod read;
pub mod record;
pub mod replay;
pub mod report;
pub mod scenario;
pub mod study;
pub mod trace;
pub mod units;
#[doc(hidden)]
pub mod words;
