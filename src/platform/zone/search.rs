//! One search for the cheapest chains of routes from a source, in a Floyd or Dijkstra zone.
//!
//! An edge costs its number of links. The two kinds differ only in how they break ties:
//!
//! - Dijkstra keeps the predecessor nearest the source, then the first to appear in a route.
//! - Floyd-Warshall admits intermediates in the order of their declaration, and replaces a path
//!   only by a cheaper one. It thus ends with the cheapest path whose highest intermediate is
//!   lowest, and likewise on each side of that intermediate: the path with the least sum of 2^v
//!   over its members v. That sum grows along a path like a second cost, so a search from one
//!   source finds the same paths without the cubic table.
//!
//! A search for one goal is A*. It settles members by their cost plus a lower bound on the rest,
//! and then by their cost. So a member comes after every predecessor that could tie for it, and the
//! path is the one that a search of the whole zone finds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Graph, Search};

/// The best way found so far into a member.
#[derive(Debug, Clone, Copy)]
struct Arrival {
    cost: u64,
    parent: u32,
    edge: Option<u32>,
}

const UNREACHED: Arrival = Arrival { cost: u64::MAX, parent: 0, edge: None };

/// The results of the last search. It keeps its memory, so a search costs only what it reaches.
#[derive(Debug, Default)]
pub struct Searcher {
    arrivals: Vec<Arrival>,
    reached: Vec<u32>,
    /// The bound on the whole path, the cost so far, and the member.
    frontier: BinaryHeap<Reverse<(u64, u64, u32)>>,
}

impl Searcher {
    /// Reaches every member. The root's own entry closes the cheapest round trip.
    pub fn search_all(&mut self, graph: &Graph, root: u32) {
        self.search(graph, root, None, |_| 0);
    }

    /// Stops at `goal`. The cost from a member to it is at least `rest`, which falls along an edge
    /// by no more than the edge's cost.
    pub fn search_for(&mut self, graph: &Graph, root: u32, goal: u32, rest: impl Fn(u32) -> u64) {
        self.search(graph, root, Some(goal), rest);
    }

    /// How many members the search has touched.
    pub fn effort(&self) -> usize {
        self.reached.len()
    }

    /// The last edge of the way to `member`.
    pub fn edge_into(&self, member: u32) -> Option<u32> {
        self.arrivals.get(member as usize)?.edge
    }

    /// The cost of the way to `member`, or the largest number if there is none.
    pub fn cost(&self, member: u32) -> u64 {
        self.arrivals[member as usize].cost
    }

    fn search(&mut self, graph: &Graph, root: u32, goal: Option<u32>, rest: impl Fn(u32) -> u64) {
        self.start(graph, root);
        let mut round_trip = graph.declared(root, root).map_or(UNREACHED, |edge| Arrival {
            cost: graph.edge(edge).hop.links.len() as u64,
            parent: root,
            edge: Some(edge),
        });
        while let Some(Reverse((_, cost, member))) = self.frontier.pop() {
            if Some(member) == goal {
                break;
            }
            if cost > self.cost(member) {
                continue;
            }
            for exit in graph.exits(member) {
                let cost = cost + u64::from(exit.cost);
                let offer = Arrival { cost, parent: member, edge: Some(exit.edge) };
                let head = exit.head as usize;
                let held = if exit.head == root { round_trip } else { self.arrivals[head] };
                if cost > held.cost
                    || cost == held.cost && !self.wins_tie(graph, member, held.parent)
                {
                    continue;
                }
                if exit.head == root {
                    round_trip = offer;
                    continue;
                }
                self.arrivals[head] = offer;
                if held.edge.is_none() {
                    self.reached.push(exit.head);
                }
                if cost < held.cost {
                    self.frontier.push(Reverse((cost + rest(exit.head), cost, exit.head)));
                }
            }
        }
        self.arrivals[root as usize].edge = round_trip.edge;
    }

    fn start(&mut self, graph: &Graph, root: u32) {
        for member in self.reached.drain(..) {
            self.arrivals[member as usize] = UNREACHED;
        }
        self.arrivals.resize(self.arrivals.len().max(graph.order()), UNREACHED);
        self.arrivals[root as usize].cost = 0;
        self.reached.push(root);
        self.frontier.clear();
        self.frontier.push(Reverse((0, 0, root)));
    }

    /// Whether `one` is a better predecessor than `other`, at equal cost. Both are settled.
    fn wins_tie(&self, graph: &Graph, one: u32, other: u32) -> bool {
        if graph.search == Search::Floyd {
            return self.has_lower_members(one, other);
        }
        let rank = |member| (self.cost(member), graph.appearance(member));
        rank(one) < rank(other)
    }

    /// Whether the highest member on only one of two settled paths is on the path to `other`.
    fn has_lower_members(&self, mut one: u32, mut other: u32) -> bool {
        let (mut highest_of_one, mut highest_of_other) = (None, None);
        while one != other {
            if self.cost(one) >= self.cost(other) {
                highest_of_one = highest_of_one.max(Some(one));
                one = self.arrivals[one as usize].parent;
            } else {
                highest_of_other = highest_of_other.max(Some(other));
                other = self.arrivals[other as usize].parent;
            }
        }
        highest_of_one < highest_of_other
    }
}
