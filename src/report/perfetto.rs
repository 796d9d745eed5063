//! A timeline in Chrome's trace event format, which Perfetto opens.
//!
//! A job is a process and a rank is a thread. Neither is numbered 0, which stands for the kernel.
//! Each end of a message is a slice of no length. An arrow tied to the action there would be
//! ambiguous, because an action often ends at the very instant when its message arrives.

use std::io::{self, Write};

use super::stream::{Stream, TimelineWriter, nanoseconds};
use crate::analysis::{CallWait, Event};
use crate::study::Tracks;
use crate::units::Time;

/// Writes the format.
pub struct Perfetto<W> {
    out: Stream<W>,
    /// For each process that is shown: `"pid":1,"tid":4`.
    threads: Vec<String>,
    /// For each link: its counter's record, up to the time.
    counters: Vec<String>,
}

impl<W: Write> Perfetto<W> {
    /// Writes the names of the tracks.
    pub fn new(tracks: &Tracks, out: W) -> Self {
        let (mut out, network) = (Stream::new(out), tracks.jobs.len() + 1);
        out.text(r#"{"displayTimeUnit":"ns","traceEvents":["#);
        for (pid, name) in
            (1..).zip(tracks.jobs.iter().map(String::as_str).chain(["busiest links"]))
        {
            out.text(if pid == 1 { "\n" } else { ",\n" });
            out.text(r#"{"ph":"M","name":"process_name","pid":"#).number(pid);
            out.text(r#","args":{"name":"#).json(name).text("}}");
        }
        let mut threads = Vec::new();
        for track in &tracks.ranks {
            // A thread with the number of a process would be taken for its main thread.
            let thread = format!(
                r#""pid":{},"tid":{}"#,
                track.job + 1,
                network + 1 + track.process as usize
            );
            out.text(",\n{\"ph\":\"M\",\"name\":\"thread_name\",")
                .text(&thread)
                .text(r#","args":{"name":"#);
            out.json(&format!("rank {} on {}", track.rank, track.host)).text("}}");
            out.text(",\n{\"ph\":\"M\",\"name\":\"thread_sort_index\",").text(&thread);
            out.text(r#","args":{"sort_index":"#).number(track.rank).text("}}").pass_on_if_full();
            threads.resize(track.process as usize, String::new());
            threads.push(thread);
        }
        let counter = |name: &String| {
            format!(
                ",\n{{\"ph\":\"C\",\"name\":{},\"pid\":{network},\"ts\":",
                serde_json::Value::from(name.as_str())
            )
        };
        Self { out, threads, counters: tracks.links.iter().map(counter).collect() }
    }

    /// Writes a slice but for its arguments and closing brace.
    #[inline(always)]
    fn slice(&mut self, process: u32, name: &str, start: u64, end: u64) -> &mut Stream<W> {
        self.out
            .text(",\n{\"ph\":\"X\",\"name\":\"")
            .text(name)
            .text("\",")
            .text(&self.threads[process as usize]);
        self.out.text(r#","ts":"#).fixed::<3>(start).text(r#","dur":"#);
        if start == end { self.out.text("0") } else { self.out.fixed::<3>(end - start) }
    }
}

impl<W: Write> TimelineWriter for Perfetto<W> {
    #[inline]
    fn event(&mut self, time: Time, event: Event<'_>) {
        let now = nanoseconds(time);
        match event {
            Event::Enter(_) => return,
            Event::Leave(call) => {
                let out = self.slice(call.process, call.name, nanoseconds(call.start), now);
                out.text(r#","args":{"index":"#).number(call.index);
                if let Some(site) = call.site {
                    out.text(r#","location":"#).json(site);
                }
                if let Some(phase) = call.phase {
                    out.text(r#","phase":"#).json(phase);
                }
                if let Some(CallWait { time, late_rank, late_site }) = call.wait {
                    out.text(r#","waiting_ns":"#).number(nanoseconds(Time::ZERO + time));
                    if let Some(rank) = late_rank {
                        out.text(r#","late_rank":"#).number(rank);
                    }
                    if let Some(site) = late_site {
                        out.text(r#","late_location":"#).json(site);
                    }
                }
                out.text("}}")
            }
            Event::Depart(number, flow) => {
                let out = self
                    .slice(flow.source, "departure", now, now)
                    .text(r#","bind_id":"#)
                    .number(number);
                out.text(r#","flow_out":true,"args":{"bytes":"#).number(flow.bytes.0).text("}}")
            }
            Event::Arrive(number, flow) => {
                let out = self
                    .slice(flow.destination, "arrival", now, now)
                    .text(r#","bind_id":"#)
                    .number(number);
                out.text(r#","flow_in":true}"#)
            }
            Event::Load { link, messages } => {
                let out = self.out.text(&self.counters[link]).fixed::<3>(now);
                out.text(r#","args":{"messages":"#).number(messages).text("}}")
            }
        }
        .pass_on_if_full();
    }

    fn finish(mut self) -> io::Result<()> {
        self.out.text("\n]}\n");
        self.out.finish()
    }
}
