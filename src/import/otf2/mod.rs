//! OTF2, which Score-P, EZTrace and TAU write.
//!
//! An archive is an anchor, a file of global definitions, and for each thread a file of events and
//! one of local definitions. `encoding`, `anchor`, `definitions`, `local` and `events` decode them.
//! `rank` follows a rank through its regions, and `communication` and `one_sided` turn the events
//! within each MPI call into calls. A rank's file is read once, a chunk at a time, unless a call
//! needs the `survey` of all ranks.

mod anchor;
mod communication;
mod communicators;
mod definitions;
mod encoding;
mod events;
mod local;
mod one_sided;
mod rank;
mod role;
mod sizes;
mod survey;

use std::path::Path;

use rustc_hash::FxHashMap;

pub(super) use anchor::{is_anchor, is_part};

use super::Reading;
use super::error::{ImportProblem, Stop, damaged};
use super::feed::Feed;
use super::job::{Coverage, Job};
use super::loss::Loss;
use crate::diagnostic::excerpt;
use crate::trace::{Trace, TraceError};
use anchor::Anchor;
use communicators::Communicators;
use definitions::Definitions;
use events::{Event, for_each_event};
use survey::Survey;

/// The tracer that wrote an archive. Each means something else by the same events.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Writer {
    ScoreP,
    EzTrace,
    Tau,
    /// It is read like Score-P.
    Unknown,
}

/// What all ranks share.
struct Archive<'a> {
    anchor: &'a Anchor,
    definitions: &'a Definitions,
    writer: Writer,
    /// The main thread of each rank.
    locations: Vec<u64>,
    /// The threads of each process.
    threads: FxHashMap<u32, Vec<u64>>,
    communicators: Communicators<'a>,
    /// Whether a non-blocking receive may name the wrong communicator.
    hides_communicators: bool,
}

pub(super) fn read(path: &Path, reading: Reading<'_>) -> Result<Trace, Vec<TraceError>> {
    let one = |error| vec![error];
    let anchor = Anchor::read(path).map_err(one)?;
    let definitions = Definitions::read(&anchor).map_err(one)?;
    let archive = Archive::new(&anchor, &definitions).map_err(one)?;
    let local_definitions = archive.locations.iter().map(|id| anchor.local_definitions(*id));
    let job = Job {
        format: "otf2",
        writer: archive.writer.name(&anchor),
        advice: archive.writer.advice().to_owned(),
        rank_files: archive.locations.iter().map(|id| anchor.events(*id)).collect(),
        other_files: [path.to_owned(), anchor.global_definitions()]
            .into_iter()
            .chain(local_definitions.filter(|file| file.exists()))
            .collect(),
        world: archive.communicators.world(),
        own: None,
        coverage: match archive.writer {
            Writer::ScoreP => Coverage::Messages,
            _ => Coverage::Patchy,
        },
        reading,
    };
    job.build(
        || Survey::take(&archive),
        |feed, survey| {
            if anchor.doubts_messages() && feed.rank() == 0 {
                feed.lose(Loss::Untraced);
            }
            archive.check_other_threads(feed)?;
            rank::read(&archive, survey, feed)
        },
    )
}

impl Writer {
    /// EZTrace leaves the creator empty, but names its threads like `P#0T#0`.
    fn of(anchor: &Anchor, definitions: &Definitions) -> Self {
        let first_thread = definitions.threads.values().next();
        let thread = first_thread.map_or("", |thread| definitions.string(thread.name));
        match anchor.creator.to_ascii_lowercase() {
            creator if creator.starts_with("score-p") => Self::ScoreP,
            creator if creator.starts_with("tau") => Self::Tau,
            creator if creator.starts_with("eztrace") => Self::EzTrace,
            _ if thread.starts_with("P#") && thread.contains("T#") => Self::EzTrace,
            _ => Self::Unknown,
        }
    }

    fn name(self, anchor: &Anchor) -> String {
        match self {
            _ if !anchor.creator.trim().is_empty() => excerpt(&anchor.creator),
            Self::EzTrace => "EZTrace".to_owned(),
            _ => "an unnamed tracer".to_owned(),
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::ScoreP => {
                "record the program with `mpireplay record`; Score-P records one-sided calls from version 6, and non-blocking collectives from version 8"
            }
            _ => "record the program with `mpireplay record`, or trace it with Score-P",
        }
    }
}

impl<'a> Archive<'a> {
    fn new(anchor: &'a Anchor, definitions: &'a Definitions) -> Result<Self, TraceError> {
        let writer = Writer::of(anchor, definitions);
        let global = anchor.global_definitions();
        if definitions.rank_locations.is_empty() {
            let (file, writer) = (anchor.path.clone(), writer.name(anchor));
            return Err(ImportProblem::NotMpi { file, writer }
                .help("if it is one, trace it with the tracer's MPI support switched on"));
        } else if definitions.ticks_per_second == 0 {
            return Err(damaged(&global, 0, "the clock has no rate"));
        }
        let mut threads = FxHashMap::<u32, Vec<u64>>::default();
        for (location, thread) in &definitions.threads {
            threads.entry(thread.process).or_default().push(*location);
        }
        // TAU's list of locations has the right length, but may hold anything.
        let main_thread = |(rank, location): (u32, &u64)| match writer {
            Writer::Tau => threads.get(&rank).map(|threads| threads[0]),
            _ => definitions.threads.contains_key(location).then_some(*location),
        };
        let locations = (0..).zip(&definitions.rank_locations).map(main_thread);
        let locations = locations
            .collect::<Option<Vec<u64>>>()
            .ok_or_else(|| damaged(&global, 0, "the location of a rank is not defined"))?;
        let communicators = Communicators::new(definitions);
        let hides_communicators = writer == Writer::EzTrace && communicators.has_others();
        Ok(Self {
            anchor,
            definitions,
            writer,
            locations,
            threads,
            communicators,
            hides_communicators,
        })
    }

    /// The time that a rank waits for its other threads is in its own computation, so they matter
    /// only if they communicate.
    fn check_other_threads(&self, feed: &mut Feed<'_, '_>) -> Result<(), Stop> {
        let main = self.locations[feed.rank() as usize];
        let threads = &self.threads[&self.definitions.threads[&main].process];
        for &thread in threads.iter().filter(|thread| **thread != main) {
            let (file, mut first_call) = (self.anchor.events(thread), None);
            for_each_event(self.anchor, thread, |event, offset| {
                if let Event::Mpi(_) = event {
                    first_call.get_or_insert(offset);
                }
                Ok::<_, Stop>(())
            })?;
            if let Some(offset) = first_call {
                return feed.has_threads(&file, offset);
            }
        }
        Ok(())
    }
}
