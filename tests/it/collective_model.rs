//! Runs a collective with no clock and no network, and works out where its data can have gone.
//!
//! Every send blocks until its receive is posted, the least that MPI allows. A run leaves a graph
//! of each rank's successive states joined by messages. No way of packing data into those messages
//! moves more than a maximum flow does, so a flow that falls short proves that data is lost.

use std::collections::VecDeque;

use mpireplay::collective::{Call, CollectiveError, Schedule, Selection, Step};

/// All of one rank's steps, with those of each forked part in place of its fork.
pub fn steps_of(
    call: &Call,
    selection: &Selection,
    hosts_known: bool,
) -> Result<Vec<Step>, CollectiveError> {
    let mut schedule = Schedule::default();
    schedule.start();
    drain(schedule, call, selection, hosts_known)
}

fn drain(
    mut schedule: Schedule,
    call: &Call,
    selection: &Selection,
    mut hosts_known: bool,
) -> Result<Vec<Step>, CollectiveError> {
    let (mut all, mut round) = (Vec::new(), Vec::new());
    while schedule.next_round(call, selection, &mut hosts_known, &mut round)? {
        all.append(&mut round);
        if let Some(Step::Fork { .. }) = all.last() {
            let mut part = Schedule::default();
            schedule.fork(&mut part);
            all.extend(drain(part, call, selection, hosts_known)?);
        }
    }
    Ok(all)
}

#[derive(Default, Clone)]
struct Message {
    /// The sender's state when it posted, and the ranks that it had heard from.
    sent: Option<(usize, u128)>,
    bytes: u64,
    receive_posted: bool,
}

/// The messages from one rank to another, and how many of them each side has posted.
#[derive(Default, Clone)]
struct Channel {
    messages: Vec<usize>,
    posted: [usize; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Request {
    Send(usize),
    Receive(usize),
}

#[derive(Default)]
struct Rank {
    next: usize,
    anonymous: Vec<Request>,
    named: Vec<Option<Request>>,
    awaited: Vec<Request>,
    state: usize,
    has_sent_in_state: bool,
    heard: u128,
}

pub struct Run {
    ranks: Vec<Rank>,
    channels: Vec<Channel>,
    messages: Vec<Message>,
    /// From state, to state, bytes. Rank r starts in state r.
    edges: Vec<(usize, usize, u64)>,
    states: usize,
}

impl Run {
    /// Fails if the ranks deadlock, or leave a message unpaired or a request pending.
    pub fn new(programs: &[Vec<Step>]) -> Result<Self, String> {
        let size = programs.len();
        let start = |rank| Rank { state: rank, heard: 1 << rank, ..Rank::default() };
        let mut run = Self {
            ranks: (0..size).map(start).collect(),
            channels: vec![Channel::default(); size * size],
            messages: Vec::new(),
            edges: Vec::new(),
            states: size,
        };
        while (0..size).filter(|rank| run.advance(*rank, &programs[*rank])).count() > 0 {}
        for (number, (rank, program)) in run.ranks.iter().zip(programs).enumerate() {
            if !rank.awaited.is_empty() {
                return Err(format!("rank {number} is stuck in {:?}", program[rank.next - 1]));
            }
            if !rank.anonymous.is_empty() || rank.named.iter().any(Option::is_some) {
                return Err(format!("rank {number} ends with a request pending"));
            }
        }
        Ok(run)
    }

    /// Whether the rank got any further.
    fn advance(&mut self, me: usize, program: &[Step]) -> bool {
        let mut moved = false;
        loop {
            while let Some(request) = self.ranks[me].awaited.last() {
                if !self.complete(me, *request) {
                    return moved;
                }
                self.ranks[me].awaited.pop();
                moved = true;
            }
            let Some(step) = program.get(self.ranks[me].next) else { return moved };
            self.take(me, *step);
            moved = true;
        }
    }

    fn take(&mut self, me: usize, step: Step) {
        let request = match step {
            Step::Send { to, bytes } | Step::Isend { to, bytes } => {
                let message = self.post(me, to as usize, 0);
                let rank = &mut self.ranks[me];
                rank.has_sent_in_state = true;
                self.messages[message].sent = Some((rank.state, rank.heard));
                self.messages[message].bytes = bytes;
                Some(Request::Send(message))
            }
            Step::Recv { from } | Step::Irecv { from } | Step::IrecvAs { from, .. } => {
                let message = self.post(from as usize, me, 1);
                self.messages[message].receive_posted = true;
                Some(Request::Receive(message))
            }
            _ => None,
        };
        let rank = &mut self.ranks[me];
        rank.next += 1;
        match step {
            Step::Send { .. } | Step::Recv { .. } => rank.awaited.extend(request),
            Step::Isend { .. } | Step::Irecv { .. } => rank.anonymous.extend(request),
            Step::Combine { .. } | Step::Pack { .. } | Step::Fork { .. } | Step::Join => {}
            Step::WaitAll => std::mem::swap(&mut rank.awaited, &mut rank.anonymous),
            Step::IrecvAs { slot, .. } => {
                rank.named.resize(rank.named.len().max(slot as usize + 1), None);
                let earlier = std::mem::replace(&mut rank.named[slot as usize], request);
                assert!(earlier.is_none(), "slot {slot} is in use");
            }
            Step::Wait(slot) => {
                rank.awaited.push(rank.named[slot as usize].take().expect("a pending receive"));
            }
        }
    }

    /// The next message of a channel for its sender (side 0) or its receiver (side 1).
    fn post(&mut self, from: usize, to: usize, side: usize) -> usize {
        assert!(from.max(to) < self.ranks.len(), "no such rank");
        let channel = &mut self.channels[from * self.ranks.len() + to];
        if channel.posted[side] == channel.messages.len() {
            channel.messages.push(self.messages.len());
            self.messages.push(Message::default());
        }
        channel.posted[side] += 1;
        channel.messages[channel.posted[side] - 1]
    }

    fn complete(&mut self, me: usize, request: Request) -> bool {
        let message = match request {
            Request::Send(message) => return self.messages[message].receive_posted,
            Request::Receive(message) => &self.messages[message],
        };
        let Some((source, heard)) = message.sent else { return false };
        let rank = &mut self.ranks[me];
        // What arrives now cannot have been in what the rank has already sent.
        if std::mem::take(&mut rank.has_sent_in_state) {
            self.edges.push((rank.state, self.states, u64::MAX / 2));
            rank.state = self.states;
            self.states += 1;
        }
        rank.heard |= heard;
        self.edges.push((source, rank.state, message.bytes));
        true
    }

    /// Whether a chain of messages leads from `source`'s entry to `rank`'s exit.
    pub fn has_heard(&self, rank: usize, source: usize) -> bool {
        self.ranks[rank].heard >> source & 1 == 1
    }

    pub fn bytes_sent(&self) -> u64 {
        self.messages.iter().map(|message| message.bytes).sum()
    }

    /// The most bytes that can get from ranks that start with some to ranks that want some.
    pub fn flow(&self, held: &[(usize, u64)], wanted: &[(usize, u64)]) -> u64 {
        let (source, sink) = (self.states, self.states + 1);
        let mut network = Network { out: vec![Vec::new(); sink + 1], arcs: Vec::new() };
        self.edges.iter().for_each(|(from, to, bytes)| network.add(*from, *to, *bytes));
        held.iter().for_each(|(rank, bytes)| network.add(source, *rank, *bytes));
        wanted.iter().for_each(|(rank, bytes)| network.add(self.ranks[*rank].state, sink, *bytes));
        network.maximum_flow(source, sink)
    }
}

/// Dinic's algorithm. An arc is its head and its room; arc `a ^ 1` is the reverse of `a`.
struct Network {
    out: Vec<Vec<usize>>,
    arcs: Vec<(usize, u64)>,
}

impl Network {
    fn add(&mut self, from: usize, to: usize, room: u64) {
        self.out[from].push(self.arcs.len());
        self.out[to].push(self.arcs.len() + 1);
        self.arcs.extend([(to, room), (from, 0)]);
    }

    fn maximum_flow(&mut self, source: usize, sink: usize) -> u64 {
        let mut total = 0;
        loop {
            let mut distance = vec![usize::MAX; self.out.len()];
            distance[sink] = 0;
            let mut queue = VecDeque::from([sink]);
            while let Some(node) = queue.pop_front() {
                for arc in &self.out[node] {
                    let tail = self.arcs[*arc].0;
                    if self.arcs[arc ^ 1].1 > 0 && distance[tail] == usize::MAX {
                        distance[tail] = distance[node] + 1;
                        queue.push_back(tail);
                    }
                }
            }
            if distance[source] == usize::MAX {
                return total;
            }
            total += self.push(source, u64::MAX, &mut distance);
        }
    }

    fn push(&mut self, node: usize, offered: u64, distance: &mut [usize]) -> u64 {
        if distance[node] == 0 {
            return offered;
        }
        let mut left = offered;
        for index in 0..self.out[node].len() {
            let arc = self.out[node][index];
            let (head, room) = self.arcs[arc];
            if left > 0 && room > 0 && distance[head] == distance[node] - 1 {
                let pushed = self.push(head, left.min(room), distance);
                self.arcs[arc].1 -= pushed;
                self.arcs[arc ^ 1].1 += pushed;
                left -= pushed;
            }
        }
        if left > 0 {
            distance[node] = usize::MAX;
        }
        offered - left
    }
}
