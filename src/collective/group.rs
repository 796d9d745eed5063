//! The members of a communicator, and how they share hosts.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::team::Team;

/// Where the members of one communicator run.
#[derive(Debug, Clone)]
pub struct Group {
    hosts: Box<[u32]>,
    layout: OnceLock<Layout>,
}

impl Group {
    /// The group whose members, in rank order, run on `hosts`. Only equality of numbers matters.
    pub fn new(hosts: impl IntoIterator<Item = u32>) -> Self {
        Self { hosts: hosts.into_iter().collect(), layout: OnceLock::new() }
    }

    /// The number of members.
    pub fn size(&self) -> u32 {
        self.hosts.len() as u32
    }

    /// Worked out on first use, by a host-aware collective.
    pub(super) fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::new(&self.hosts))
    }
}

/// The members by host. Hosts are numbered in the order of their leaders, their lowest ranks.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    seats: Vec<Seat>,
    residents: Vec<Vec<u32>>,
    /// For each place on a host, the ranks that have it. The first list is the leaders.
    counterparts: Vec<Vec<u32>>,
    /// The number of ranks on each host, if that is the same on all.
    pub ranks_per_host: Option<u64>,
    /// Whether the ranks of each host follow one another.
    pub is_consecutive: bool,
}

#[derive(Debug, Clone, Copy)]
struct Seat {
    host: u32,
    /// Among the residents of the host.
    place: u32,
    /// Among the ranks that have that place.
    turn: u32,
}

impl Layout {
    fn new(hosts: &[u32]) -> Self {
        let mut numbers = FxHashMap::default();
        let mut residents: Vec<Vec<u32>> = Vec::new();
        let mut seats = Vec::with_capacity(hosts.len());
        for (rank, host) in (0..).zip(hosts) {
            let host = *numbers.entry(host).or_insert_with(|| {
                residents.push(Vec::new());
                residents.len() - 1
            });
            seats.push(Seat { host: host as u32, place: residents[host].len() as u32, turn: 0 });
            residents[host].push(rank);
        }
        let most = residents.iter().map(Vec::len).max().unwrap_or(0);
        let mut counterparts: Vec<Vec<u32>> = vec![Vec::new(); most];
        for ranks in &residents {
            for (rank, alike) in ranks.iter().zip(&mut counterparts) {
                seats[*rank as usize].turn = alike.len() as u32;
                alike.push(*rank);
            }
        }
        let ranks_per_host = (most * residents.len() == hosts.len()).then_some(most as u64);
        let is_consecutive = seats.is_sorted_by_key(|seat| seat.host);
        Self { seats, residents, counterparts, ranks_per_host, is_consecutive }
    }

    pub fn host_count(&self) -> u64 {
        self.residents.len() as u64
    }

    /// Whether there are several hosts, and several ranks on one of them.
    pub fn has_two_levels(&self) -> bool {
        self.residents.len() > 1 && self.counterparts.len() > 1
    }

    pub fn host_of(&self, rank: u64) -> u64 {
        self.seats[rank as usize].host.into()
    }

    /// The position of `rank` among the ranks of its host.
    pub fn place_of(&self, rank: u64) -> u64 {
        self.seats[rank as usize].place.into()
    }

    pub fn leader_of(&self, rank: u64) -> u64 {
        self.residents[self.host_of(rank) as usize][0].into()
    }

    /// The ranks that share a host with `rank`.
    pub fn neighbours(&self, rank: u64) -> Team<'_> {
        let seat = self.seats[rank as usize];
        Team::listed(&self.residents[seat.host as usize], seat.place.into())
    }

    /// The ranks that have the same place on their hosts as `rank` has on its own.
    pub fn counterparts(&self, rank: u64) -> Team<'_> {
        let seat = self.seats[rank as usize];
        Team::listed(&self.counterparts[seat.place as usize], seat.turn.into())
    }
}
