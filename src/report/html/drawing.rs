//! The timeline, the communication matrix and the message sizes.

use indexmap::IndexSet;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::parts::{Width, card, colour_scale, legend, note, section};
use super::ranks::RankGroups;
use crate::analysis::{Lanes, SizeClass, Span};
use crate::report::outline::{Bar, Section, Table};
use crate::study::Drawing;
use crate::units::{Bytes, Duration, Time};
use crate::words::grouped;

/// The script gets dates as whole numbers of these parts of the makespan, which are short to write.
const TICKS: f64 = 1e9;
/// In the order of [`Occupation`](crate::analysis::Occupation).
const OCCUPATIONS: [&str; 4] = ["compute", "sleep", "point-to-point", "collectives"];
/// Each uses only what those before it define.
pub const SCRIPTS: [&str; 5] = [
    include_str!("scripts/canvas.js"),
    include_str!("scripts/lanes.js"),
    include_str!("scripts/timeline.js"),
    include_str!("scripts/controls.js"),
    include_str!("scripts/matrix.js"),
];
const HOW_TO: &str = "Click or tap an action to see what it is, or pick it with the up and down keys, then left and \
    right. Drag across a range or press + to zoom in, and press - to zoom out. A double click or \
    Escape shows the whole run.";

pub fn timeline(drawing: &Drawing<'_>, makespan: Time) -> Markup {
    if makespan == Time::ZERO {
        return html! {};
    }
    let tick = |time: Time| (time.0 / makespan.0 * TICKS).round() as i64;
    let (lanes, lane_ranks) = (drawing.picture.lanes(), drawing.picture.lane_ranks);
    let mut end = 0;
    let path = drawing.outline.iter().flat_map(|stretch| {
        let gap = tick(stretch.start) - std::mem::replace(&mut end, tick(stretch.end));
        [
            gap,
            end - tick(stretch.start),
            (stretch.from / lane_ranks).into(),
            (stretch.to / lane_ranks).into(),
        ]
    });
    let groups = RankGroups::new(drawing.roster, lane_ranks);
    let heading = json!({
        "makespan": makespan,
        "ticks": TICKS,
        "occupations": OCCUPATIONS,
        "lanes": groups.names(),
        "labels": groups.labels(),
        "path": path.collect::<Vec<_>>(),
        "thinned": drawing.is_thinned,
    });
    let mut remarks = Vec::new();
    let lane_data = match &lanes {
        Lanes::Actions(lanes) => spans(lanes, tick),
        Lanes::Shares(lanes) => {
            let percents = |lane: &Vec<[f64; 4]>| {
                lane.iter().flatten().map(|share| (share * 100.0).round() as u8).collect::<Vec<_>>()
            };
            let slice: Duration = makespan.elapsed() / lanes[0].len() as f64;
            let ranks = if lane_ranks > 1 {
                format!(" of {} ranks", grouped(lane_ranks.into()))
            } else {
                String::new()
            };
            remarks.push(format!("This run is shown as averages{ranks} over {slice}; run --timeline writes every action."));
            LaneData::Shares { shares: lanes.iter().map(percents).collect() }
        }
    };
    let data = TimelineData { heading, lanes: lane_data };
    remarks.extend(
        drawing.is_thinned.then(|| "The critical path is shown as an even sample.".to_owned()),
    );
    let buttons = [
        ("earlier", "←", "Earlier"),
        ("later", "→", "Later"),
        ("in", "+", "Zoom in"),
        ("out", "−", "Zoom out"),
        ("all", "All", "Show the whole run"),
    ];
    let body = html! {
        div.toolbar {
            (legend(OCCUPATIONS))
            label { input.controls #path type="checkbox" checked; i.path {} "critical path" }
            output #window {}
            div.controls { @for (command, sign, name) in buttons { button data-command=(command) aria-label=(name) title=(name) { (sign) } } }
        }
        canvas #timeline tabindex="0" role="application" aria-label="What each rank does over time" data-timeline=(serde_json::to_string(&data).unwrap_or_default()) {}
        output #picked {}
        (groups.key())
        @if !remarks.is_empty() { (note(&remarks.join(" "))) }
        p.note.controls { (HOW_TO) }
    };
    card("Timeline", Width::Whole, body)
}

#[derive(serde::Serialize)]
struct TimelineData {
    #[serde(flatten)]
    heading: Value,
    #[serde(flatten)]
    lanes: LaneData,
}

/// Up to a million numbers, each of which would take 72 bytes as a [`Value`].
#[derive(serde::Serialize)]
#[serde(untagged)]
enum LaneData {
    Actions { spans: Vec<Vec<i64>>, names: Vec<(&'static str, u8)> },
    Shares { shares: Vec<Vec<u8>> },
}

/// For each lane its start, then the length and the name's number of each action; and the names,
/// each with its occupation.
fn spans(lanes: &[Vec<Span>], tick: impl Fn(Time) -> i64) -> LaneData {
    let mut names = IndexSet::new();
    let mut lane = |spans: &Vec<Span>| {
        let mut numbers = vec![spans.first().map_or(0, |span| tick(span.start))];
        for &Span { name, occupation, start, end } in spans {
            let name = (name, occupation as u8);
            numbers.extend([tick(end) - tick(start), names.insert_full(name).0 as i64]);
        }
        numbers
    };
    LaneData::Actions { spans: lanes.iter().map(&mut lane).collect(), names: Vec::from_iter(names) }
}

pub fn matrix(drawing: &Drawing<'_>) -> Markup {
    let (cells, ranks) = (&drawing.picture.matrix, drawing.picture.matrix_ranks);
    let sizes = cells.iter().flatten().filter(|bytes| bytes.0 > 0);
    // The scale spans a factor of ten at least, or trifles would look like a pattern.
    let scale = sizes
        .clone()
        .min()
        .zip(sizes.max())
        .map(|(least, most)| (Bytes(least.0.min(most.0.div_ceil(10))), most));
    let groups = RankGroups::new(drawing.roster, ranks);
    let data = json!({ "names": groups.names(), "labels": groups.labels(), "bytes": cells, "scale": scale });
    let body = html! {
        canvas #matrix role="img" aria-label="Bytes sent from each rank to each other" data-matrix=(data.to_string()) {}
        @if let Some((least, most)) = scale {
            (colour_scale(least, most))
        }
        (groups.key())
        (note(&format!(
            "Bytes from the rank of the row to that of the column, collectives included, on a logarithmic scale.{}",
            if ranks > 1 { format!(" A row or column is {} ranks.", grouped(ranks.into())) } else { String::new() }
        )))
    };
    card("Communication matrix", Width::Half, body)
}

pub fn sizes(drawing: &Drawing<'_>) -> Markup {
    let classes = &drawing.picture.sizes;
    let most = |figure: fn(&SizeClass) -> u64| classes.iter().map(figure).max().unwrap_or(0) as f64;
    let (most_messages, most_bytes) = (most(|class| class.messages), most(|class| class.bytes.0));
    let table = Table::of((0u32..).zip(classes).filter(|(_, class)| class.messages > 0))
        .figure("size", |(digits, _)| {
            digits.checked_sub(1).map_or_else(|| Bytes(0).to_string(), power_of_two)
        })
        .figure("messages", |(_, class)| grouped(class.messages))
        .bar(|(_, class)| Bar::of("latency", class.messages as f64 / most_messages))
        .figure("bytes", |(_, class)| class.bytes)
        .bar(|(_, class)| Bar::of("transfer", class.bytes.0 as f64 / most_bytes));
    section(&Section::new("Message sizes").table(table).gloss(
        "A row has the messages from its size up to twice that, those of collectives included.",
    ))
}

/// So many bytes, in binary units.
fn power_of_two(exponent: u32) -> String {
    let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][exponent as usize / 10];
    format!("{} {unit}", 1 << (exponent % 10))
}
