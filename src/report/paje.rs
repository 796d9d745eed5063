//! A timeline in the Paje format, which PajeNG and ViTE read.
//!
//! Jobs, ranks and links are containers, an action is a state of its rank, a message is a Paje link,
//! and the load of a network link is a variable.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::stream::{Stream, TimelineWriter, nanoseconds};
use crate::analysis::{Event, Occupation};
use crate::study::Tracks;
use crate::units::Time;

/// The kinds of record and their fields. A record starts with its kind's place here.
const RECORDS: [(&str, &str); 12] = [
    ("DefineContainerType", "Alias Type Name"),
    ("DefineStateType", "Alias Type Name"),
    ("DefineVariableType", "Alias Type Name Color"),
    ("DefineLinkType", "Alias Type StartContainerType EndContainerType Name"),
    ("DefineEntityValue", "Alias Type Name Color"),
    ("CreateContainer", "Time Alias Type Container Name"),
    ("DestroyContainer", "Time Type Name"),
    ("PushState", "Time Type Container Value Site Phase"),
    ("PopState", "Time Type Container Waiting LateRank"),
    ("StartLink", "Time Type Container Value StartContainer Key Bytes"),
    ("EndLink", "Time Type Container Value EndContainer Key"),
    ("SetVariable", "Time Type Container Value"),
];

const TYPES: &str = r#"0 J 0 Job
0 R J Rank
0 L 0 Link
1 A R Action
2 V L Messages "0.5 0.5 0.5"
3 M 0 R R Message
4 m M message "0 0 0"
"#;

/// Writes the format.
pub struct Paje<'t, W> {
    out: Stream<W>,
    tracks: &'t Tracks,
    /// The names of actions that have been given a colour.
    defined: FxHashSet<&'static str>,
    now: u64,
}

/// The format has no way to escape a quote or a line break.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "'").replace(char::is_control, " "))
}

fn colour(occupation: Occupation) -> &'static str {
    match occupation {
        Occupation::Compute => "0.30 0.55 0.85",
        Occupation::Sleep => "0.65 0.68 0.72",
        Occupation::PointToPoint => "0.95 0.70 0.25",
        Occupation::Collective => "0.25 0.70 0.55",
    }
}

impl<'t, W: Write> Paje<'t, W> {
    /// Writes the definitions and the containers.
    pub fn new(tracks: &'t Tracks, out: W) -> Self {
        let mut out = Stream::new(out);
        for (number, (record, fields)) in RECORDS.into_iter().enumerate() {
            out.text("%EventDef Paje").text(record).text(" ").number(number).text("\n");
            for field in fields.split(' ') {
                let kind = match (record, field) {
                    (_, "Time") => "date",
                    (_, "Color") => "color",
                    ("SetVariable", "Value") | (_, "Bytes" | "Waiting") => "double",
                    _ => "string",
                };
                out.text("% ").text(field).text(" ").text(kind).text("\n");
            }
            out.text("%EndEventDef\n");
        }
        out.text(TYPES);
        for (job, name) in tracks.jobs.iter().enumerate() {
            out.text("5 0 j").number(job).text(" J 0 ").text(&quoted(name)).text("\n");
        }
        for track in &tracks.ranks {
            let name = match &tracks.jobs[..] {
                [_] => format!("rank-{}", track.rank),
                jobs => format!("{}/rank-{}", jobs[track.job], track.rank),
            };
            out.text("5 0 r").number(track.process).text(" R j").number(track.job).text(" ");
            out.text(&quoted(&name)).text("\n").pass_on_if_full();
        }
        for (link, name) in tracks.links.iter().enumerate() {
            out.text("5 0 l").number(link).text(" L 0 ").text(&quoted(name)).text("\n");
        }
        Self { out, tracks, defined: FxHashSet::default(), now: 0 }
    }

    /// Begins a record of the present time.
    #[inline(always)]
    fn record(&mut self, kind: &str) -> &mut Stream<W> {
        self.out.text(kind).text(" ").fixed::<9>(self.now)
    }
}

impl<W: Write> TimelineWriter for Paje<'_, W> {
    #[inline]
    fn event(&mut self, time: Time, event: Event<'_>) {
        self.now = nanoseconds(time);
        match event {
            Event::Enter(call) => {
                if self.defined.insert(call.name) {
                    self.out.text(&format!(
                        "4 {0} A {0} \"{1}\"\n",
                        call.name,
                        colour(call.occupation)
                    ));
                }
                let out =
                    self.record("7").text(" A r").number(call.process).text(" ").text(call.name);
                for name in [call.site, call.phase] {
                    match name {
                        Some(name) => out.text(" ").text(&quoted(name)),
                        None => out.text(" -"),
                    };
                }
                out
            }
            Event::Leave(call) => {
                let out = self.record("8").text(" A r").number(call.process).text(" ");
                match call.wait {
                    Some(wait) => out.fixed::<9>(nanoseconds(Time::ZERO + wait.time)),
                    None => out.text("0"),
                };
                match call.wait.and_then(|wait| wait.late_rank) {
                    Some(rank) => out.text(" ").number(rank),
                    None => out.text(" -"),
                }
            }
            Event::Depart(number, flow) => {
                let out = self.record("9").text(" M 0 m r").number(flow.source);
                out.text(" ").number(number).text(" ").number(flow.bytes.0)
            }
            Event::Arrive(number, flow) => {
                self.record("10").text(" M 0 m r").number(flow.destination).text(" ").number(number)
            }
            Event::Load { link, messages } => {
                self.record("11").text(" V l").number(link).text(" ").number(messages)
            }
        }
        .text("\n")
        .pass_on_if_full();
    }

    fn finish(mut self) -> io::Result<()> {
        let tracks = self.tracks;
        let ranks = tracks.ranks.iter().map(|track| (" R r", track.process as usize));
        let links = (0..tracks.links.len()).map(|link| (" L l", link));
        for (kind, number) in
            ranks.chain(links).chain((0..tracks.jobs.len()).map(|job| (" J j", job)))
        {
            self.record("6").text(kind).number(number).text("\n").pass_on_if_full();
        }
        self.out.finish()
    }
}
