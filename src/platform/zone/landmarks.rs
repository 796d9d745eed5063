//! Lower bounds on the cost of a path, from the distances to a few far-flung members.
//!
//! If the goal lies 9 from a landmark and a member lies 2 from it, the member is at least 7 from the
//! goal. On a mesh the landmarks fall on the corners, and the bound is exact.

use super::graph::Graph;
use super::search::Searcher;

const COUNT: usize = 8;

/// For each member of a zone, its distance from each landmark.
#[derive(Debug)]
pub struct Landmarks(Vec<[u32; COUNT]>);

impl Landmarks {
    /// Starts from `seed`, and picks each landmark as far as can be from those before it.
    pub fn choose(graph: &Graph, seed: u32, searcher: &mut Searcher) -> Self {
        let members = 0..graph.order() as u32;
        let mut distances = vec![[u32::MAX; COUNT]; graph.order()];
        searcher.search_all(graph, seed);
        for index in 0..COUNT {
            let remoteness = |member: &u32| {
                let earlier = distances[*member as usize][..index].iter().min();
                earlier.map_or(searcher.cost(*member), |distance| u64::from(*distance))
            };
            let reached = members.clone().filter(|member| searcher.cost(*member) < u64::MAX);
            let landmark = reached.max_by_key(remoteness).unwrap_or(seed);
            searcher.search_all(graph, landmark);
            for (member, row) in members.clone().zip(&mut distances) {
                row[index] = searcher.cost(member).try_into().unwrap_or(u32::MAX);
            }
        }
        Self(distances)
    }

    /// No path from `member` to `goal` costs less.
    #[inline]
    pub fn bound(&self, member: u32, goal: u32) -> u64 {
        let pairs = self.0[goal as usize].iter().zip(&self.0[member as usize]);
        pairs.map(|(far, near)| far.saturating_sub(*near)).max().unwrap_or(0).into()
    }
}
