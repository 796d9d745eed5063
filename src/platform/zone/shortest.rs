//! Chains of routes in Full, Floyd and Dijkstra zones.
//!
//! A source that talks to a few neighbours should not pay for a search of the whole zone, nor one
//! that talks to all for a search each time. So a source searches for one goal at a time until that
//! has cost a good part of its whole tree, and then gets the tree, while there is room to keep it.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Search};
use super::landmarks::Landmarks;
use super::search::Searcher;
use super::{Seat, ZoneId};

/// 64 MiB: every tree of a zone of 4,096 members.
const MAX_CACHED_ENTRIES: usize = 1 << 24;
/// A source gets its tree once its searches have touched one member in this many. They cost more for
/// each member than a search of the whole zone, and a source that has gone far tends to go on.
const TREE_DISCOUNT: usize = 4;
const NO_EDGE: u32 = u32::MAX;

/// What is known of the paths from one source.
#[derive(Debug)]
enum Known {
    /// How many members its searches have touched so far.
    Effort(usize),
    /// The edge that enters each member.
    Tree(Vec<u32>),
}

/// Finds cheapest paths, and keeps what pays to keep.
#[derive(Debug, Default)]
pub struct Paths {
    by_source: FxHashMap<Seat, Known>,
    entries: usize,
    landmarks: FxHashMap<ZoneId, Landmarks>,
    searcher: Searcher,
}

impl Paths {
    /// Pushes the edges from `from` to `to` on `path`, last edge first. None if there is no way.
    pub fn path(
        &mut self,
        zone: ZoneId,
        graph: &Graph,
        (from, to): (u32, u32),
        path: &mut Vec<u32>,
    ) -> Option<()> {
        if graph.search == Search::Full {
            path.push(graph.declared(from, to)?);
            return Some(());
        }
        // A host with one way out borrows its switch's tree, so a big zone needs few trees.
        let (root, first) = match graph.exits(from) {
            [] => return None,
            [only] => (only.head, Some(only.edge)),
            _ => (from, None),
        };
        if root != to {
            self.descend(Seat { zone, member: root }, graph, to, path)?;
        }
        path.extend(first);
        Some(())
    }

    /// As [`Self::path`], from a member to itself. None if no such route is declared.
    pub fn round_trip(&mut self, seat: Seat, graph: &Graph, path: &mut Vec<u32>) -> Option<()> {
        let declared = graph.declared(seat.member, seat.member)?;
        // Going out and back takes two links at least.
        if graph.search == Search::Floyd && graph.edge(declared).hop.links.len() > 2 {
            return self.descend(seat, graph, seat.member, path);
        }
        path.push(declared);
        Some(())
    }

    fn descend(&mut self, root: Seat, graph: &Graph, to: u32, path: &mut Vec<u32>) -> Option<()> {
        if to as usize >= graph.order() {
            return None;
        }
        let searcher = &mut self.searcher;
        let known = self.by_source.entry(root).or_insert(Known::Effort(0));
        if let Known::Effort(effort) = known {
            // Nothing is evicted: ranks send in turn, so an evicted tree would be missed every time.
            let has_room = self.entries + graph.order() <= MAX_CACHED_ENTRIES;
            if *effort > graph.order() / TREE_DISCOUNT && has_room {
                searcher.search_all(graph, root.member);
                let edges = (0..graph.order() as u32).map(|member| searcher.edge_into(member));
                *known = Known::Tree(edges.map(|edge| edge.unwrap_or(NO_EDGE)).collect());
                self.entries += graph.order();
            } else if to == root.member {
                searcher.search_all(graph, root.member);
                *effort += searcher.effort();
            } else {
                let landmarks = (self.landmarks.entry(root.zone))
                    .or_insert_with(|| Landmarks::choose(graph, root.member, searcher));
                searcher.search_for(graph, root.member, to, |member| landmarks.bound(member, to));
                *effort += searcher.effort();
            }
        }
        let mut member = to;
        loop {
            let edge = match known {
                Known::Tree(edges) => {
                    Some(edges[member as usize]).filter(|edge| *edge != NO_EDGE)?
                }
                Known::Effort(_) => searcher.edge_into(member)?,
            };
            path.push(edge);
            member = graph.edge(edge).tail;
            if member == root.member {
                return Some(());
            }
        }
    }
}
