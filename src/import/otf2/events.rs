//! The events of one location, as they stand in its file. Their ids are still local.

use nom::Parser;
use nom::number::complete::u8 as byte;

use super::anchor::Anchor;
use super::encoding::{Order, Parsed, for_each_record};
use crate::trace::TraceError;

/// One side of a message. A receive has the source, tag and size that it really got.
#[derive(Debug, Clone, Copy)]
pub(super) struct Message {
    pub peer: u32,
    pub communicator: u32,
    pub tag: i32,
    pub bytes: u64,
}

/// One rank's part in a collective. What the two sizes mean depends on the writer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Collective {
    pub operation: u8,
    pub communicator: u32,
    pub root: u32,
    pub sent: u64,
    pub received: u64,
}

/// What is entered and left: a region, or a frame of an unwound stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Region(u32),
    Context(u32),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Event {
    /// The time of the events that follow, in ticks.
    Time(u64),
    Enter(Scope),
    Leave(Scope),
    /// The tracer wrote its buffer to disk, until this time.
    BufferFlush(u64),
    MeasurementOn,
    MeasurementOff,
    Mpi(MpiEvent),
    /// Other paradigms than MPI write these too.
    OneSided {
        window: u32,
        event: WindowEvent,
    },
    /// Counters, attributes, and all else that says nothing of MPI.
    Other,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum MpiEvent {
    Send(Message),
    Receive(Message),
    SendBegun {
        message: Message,
        request: u64,
    },
    SendComplete {
        request: u64,
    },
    /// A receive or a collective, whose fields come when it is complete.
    Begun {
        request: u64,
    },
    ReceiveComplete {
        message: Message,
        request: u64,
    },
    Cancelled {
        request: u64,
    },
    Collective(Collective),
    CollectiveComplete {
        collective: Collective,
        request: u64,
    },
    /// `handle` is undefined unless the probe takes the message. Its size is not given.
    Probe {
        message: Message,
        handle: u64,
    },
    MatchedReceive {
        handle: u64,
        bytes: u64,
    },
    MatchedReceiveBegun {
        handle: u64,
        request: u64,
    },
    MatchedReceiveComplete {
        request: u64,
        bytes: u64,
    },
}

#[derive(Debug, Clone, Copy)]
pub(super) enum WindowEvent {
    Create,
    CollectiveEnd,
    GroupSync {
        group: u32,
    },
    Lock {
        target: u32,
        exclusive: bool,
    },
    Unlock {
        target: u32,
    },
    Put {
        target: u32,
        bytes: u64,
    },
    Get {
        target: u32,
        bytes: u64,
    },
    Atomic {
        target: u32,
        sent: u64,
        received: u64,
    },
    /// A transfer is complete at its origin.
    Complete,
}

/// Calls `visit` with each event of the location and its offset.
#[inline(always)]
pub(super) fn for_each_event<E: From<TraceError>>(
    anchor: &Anchor,
    location: u64,
    visit: impl FnMut(Event, u64) -> Result<(), E>,
) -> Result<(), E> {
    for_each_record(&anchor.events(location), anchor.event_chunk_bytes, event, visit)
}

#[inline(always)]
fn event(order: Order, record: u8, input: &[u8]) -> Parsed<'_, Event> {
    match record {
        5 => order.plain(input).map(|(rest, ticks)| (rest, Event::Time(ticks))),
        // These hold one number, and so state no length.
        12 | 13 | 16 | 17 | 20 | 21 | 24 | 28 | 29 | 30 => {
            let (rest, number) = order.number(input)?;
            let event = match record {
                12 => Event::Enter(Scope::Region(number as u32)),
                13 => Event::Leave(Scope::Region(number as u32)),
                16 => Event::Mpi(MpiEvent::SendComplete { request: number }),
                17 => Event::Mpi(MpiEvent::Begun { request: number }),
                21 => Event::Mpi(MpiEvent::Cancelled { request: number }),
                _ => Event::Other,
            };
            Ok((rest, event))
        }
        _ => {
            let (rest, fields) = order.fields(input)?;
            // Numbers decode faster with bytes to spare after them, so the length is checked last.
            let onwards = &input[input.len() - rest.len() - fields.len()..];
            match with_fields(order, record, onwards)? {
                (unread, event) if unread.len() >= rest.len() => Ok((rest, event)),
                _ => Err(nom::Err::Error(())),
            }
        }
    }
}

#[inline(always)]
fn with_fields(order: Order, record: u8, fields: &[u8]) -> Parsed<'_, Event> {
    const ON: u8 = 1;
    let (id, number) = (|input| order.id(input), |input| order.number(input));
    match record {
        14 | 15 | 18 | 19 => {
            let (rest, message) = message(order, fields)?;
            let (rest, request) = if matches!(record, 15 | 19) { number(rest)? } else { (rest, 0) };
            let event = match record {
                14 => MpiEvent::Send(message),
                15 => MpiEvent::SendBegun { message, request },
                18 => MpiEvent::Receive(message),
                _ => MpiEvent::ReceiveComplete { message, request },
            };
            Ok((rest, Event::Mpi(event)))
        }
        10 => (|input| order.plain(input)).map(Event::BufferFlush).parse(fields),
        11 => byte
            .map(|mode| if mode == ON { Event::MeasurementOn } else { Event::MeasurementOff })
            .parse(fields),
        66 => id.map(|context| Event::Enter(Scope::Context(context))).parse(fields),
        67 => id.map(|context| Event::Leave(Scope::Context(context))).parse(fields),
        23 | 85 | 86 | 89..=92 => {
            rarer_mpi(order, record, fields).map(|(rest, event)| (rest, Event::Mpi(event)))
        }
        35 | 38..=40 | 43 | 46..=50 => one_sided(order, record, fields),
        _ => Ok((fields, Event::Other)),
    }
}

#[inline(always)]
fn message(order: Order, input: &[u8]) -> Parsed<'_, Message> {
    let (input, peer) = order.id(input)?;
    let (input, communicator) = order.id(input)?;
    let (input, tag) = order.id(input)?;
    let (input, bytes) = order.number(input)?;
    Ok((input, Message { peer, communicator, tag: tag as i32, bytes }))
}

fn rarer_mpi(order: Order, record: u8, fields: &[u8]) -> Parsed<'_, MpiEvent> {
    let (id, number) = (|input| order.id(input), |input| order.number(input));
    let collective =
        (byte, id, id, number, number).map(|(operation, communicator, root, sent, received)| {
            Collective { operation, communicator, root, sent, received }
        });
    match record {
        23 => collective.map(MpiEvent::Collective).parse(fields),
        85 => number.map(|request| MpiEvent::Begun { request }).parse(fields),
        86 => (collective, number)
            .map(|(collective, request)| MpiEvent::CollectiveComplete { collective, request })
            .parse(fields),
        // A probe has the fields of a message, with a handle where the size would be.
        89 => message(order, fields).map(|(rest, found)| {
            (rest, MpiEvent::Probe { message: Message { bytes: 0, ..found }, handle: found.bytes })
        }),
        90 => (number, number)
            .map(|(handle, bytes)| MpiEvent::MatchedReceive { handle, bytes })
            .parse(fields),
        91 => (number, number)
            .map(|(handle, request)| MpiEvent::MatchedReceiveBegun { handle, request })
            .parse(fields),
        _ => (number, number)
            .map(|(request, bytes)| MpiEvent::MatchedReceiveComplete { request, bytes })
            .parse(fields),
    }
}

fn one_sided(order: Order, record: u8, fields: &[u8]) -> Parsed<'_, Event> {
    let (id, number) = (|input| order.id(input), |input| order.number(input));
    // Two of them have their operation or their level of synchronisation before the window.
    let (fields, window) = match record {
        38 => (byte, id, id).map(|(_operation, _level, window)| window).parse(fields)?,
        39 => (id, id).map(|(_level, window)| window).parse(fields)?,
        _ => id(fields)?,
    };
    let (rest, event) = match record {
        35 => (fields, WindowEvent::Create),
        38 => (fields, WindowEvent::CollectiveEnd),
        39 => id.map(|group| WindowEvent::GroupSync { group }).parse(fields)?,
        40 => (id, number, byte)
            .map(|(target, _lock, shared)| WindowEvent::Lock { target, exclusive: shared == 0 })
            .parse(fields)?,
        43 => id.map(|target| WindowEvent::Unlock { target }).parse(fields)?,
        46 => {
            (id, number).map(|(target, bytes)| WindowEvent::Put { target, bytes }).parse(fields)?
        }
        47 => {
            (id, number).map(|(target, bytes)| WindowEvent::Get { target, bytes }).parse(fields)?
        }
        48 => (id, byte, number, number)
            .map(|(target, _kind, sent, received)| WindowEvent::Atomic { target, sent, received })
            .parse(fields)?,
        _ => (fields, WindowEvent::Complete),
    };
    Ok((rest, Event::OneSided { window, event }))
}
