//! Recursive doubling and halving on a power-of-two core, into which the extra ranks are folded.

use crate::collective::parts::{doublings, mirrored, power_within};
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::collective::team::{Peer, Team};
use crate::trace::CollectiveKind;

/// Which rank of a folded pair stays in the core.
#[derive(Clone, Copy)]
enum Survivor {
    Even = 0,
    Odd = 1,
}

/// What the members of a gather do once they have sent their part.
#[derive(Clone, Copy, PartialEq)]
pub enum Senders {
    Leave,
    /// They go on exchanging in vain.
    Stay,
}

/// The first `2 * pairs` positions pair up, and each pair gives the core one member.
struct Core<'a> {
    team: Team<'a>,
    size: u64,
    pairs: u64,
    survivor: Survivor,
}

impl<'a> Core<'a> {
    fn new(team: Team<'a>, survivor: Survivor) -> Self {
        let size = power_within(team.size);
        Self { team, size, pairs: team.size - size, survivor }
    }

    /// The member at `position`, unless that rank is folded away.
    fn member_at(&self, position: u64) -> Option<u64> {
        if position >= 2 * self.pairs {
            return Some(position - self.pairs);
        }
        (position % 2 == self.survivor as u64).then_some(position / 2)
    }

    fn me(&self) -> Option<u64> {
        self.member_at(self.team.me)
    }

    /// The first of the positions that `member` stands for.
    fn first_position(&self, member: u64) -> u64 {
        member + member.min(self.pairs)
    }

    fn position(&self, member: u64) -> u64 {
        self.first_position(member) + if member < self.pairs { self.survivor as u64 } else { 0 }
    }

    fn peer(&self, member: u64) -> Peer {
        self.team.at(self.position(member))
    }

    /// The bytes of the blocks that `count` members from `first` stand for.
    fn blocks(&self, task: &Task, first: u64, count: u64) -> u64 {
        task.blocks(self.first_position(first)..self.first_position(first + count))
    }

    /// The other rank of the caller's pair.
    fn mate(&self) -> Option<Peer> {
        (self.team.me < 2 * self.pairs).then(|| self.team.across(1))
    }

    fn fold(&self, script: &mut Script, bytes: u64) -> Flow {
        self.between_mates(script, self.me().is_none(), bytes)?;
        let has_received = self.mate().is_some() && self.me().is_some();
        script.repeat(has_received.into(), |turn, _| turn.combine(bytes))
    }

    fn unfold(&self, script: &mut Script, bytes: u64) -> Flow {
        self.between_mates(script, self.me().is_some(), bytes)
    }

    fn between_mates(&self, script: &mut Script, is_sender: bool, bytes: u64) -> Flow {
        let Some(mate) = self.mate() else { return Ok(()) };
        script.once(|turn| if is_sender { turn.send(mate, bytes) } else { turn.recv(mate) })
    }

    /// A fold in which each mate reduces one half of the vector.
    fn fold_by_halves(&self, task: &Task, script: &mut Script) -> Flow {
        let Some(mate) = self.mate() else { return Ok(()) };
        let (lower, upper) = (task.count / 2, task.count.div_ceil(2));
        let given = if self.me().is_some() { upper } else { lower };
        script.once(|turn| {
            turn.swap(mate, given * task.element);
            turn.combine((task.count - given) * task.element);
        })?;
        self.between_mates(script, self.me().is_none(), upper * task.element)
    }

    /// The first of the core's blocks that `member` keeps after the halving at `hop`, and how many.
    fn kept_blocks(&self, member: u64, hop: u64) -> (u64, u64) {
        (mirrored(member % (2 * hop), doublings(self.size)), self.size / (2 * hop))
    }

    /// Each member gives its partner the half that the partner keeps.
    fn halve(&self, script: &mut Script, kept: impl Kept) -> Flow {
        let Some(me) = self.me() else { return Ok(()) };
        script.rising(self.size, |turn, hop| {
            turn.swap(self.peer(me ^ hop), kept(me ^ hop, hop));
            turn.combine(kept(me, hop));
        })
    }

    fn double(&self, script: &mut Script, kept: impl Kept) -> Flow {
        let Some(me) = self.me() else { return Ok(()) };
        script.falling(self.size, |turn, hop| turn.swap(self.peer(me ^ hop), kept(me, hop)))
    }

    /// Brings the halves together at `root`.
    fn collect(&self, script: &mut Script, kept: impl Kept, root: u64, senders: Senders) -> Flow {
        let team = self.team;
        let mut me = self.me();
        // A root that was folded away takes the place of member 0.
        let (top, replaces_first) = self.member_at(root).map_or((0, true), |top| (top, false));
        if replaces_first && team.me == 0 {
            return script.once(|turn| turn.send(team.at(root), kept(0, self.size / 2)));
        }
        if replaces_first && team.me == root {
            script.once(|turn| turn.recv(team.at(0)))?;
            me = Some(0);
        }
        let Some(me) = me else { return Ok(()) };
        script.falling(self.size, |turn, hop| {
            let partner = if me ^ hop == top { team.at(root) } else { self.peer(me ^ hop) };
            match me ^ top {
                differing if differing >= 2 * hop && senders == Senders::Leave => {}
                differing if differing & hop == 0 => turn.recv(partner),
                _ => turn.send(partner, kept(me, hop)),
            }
        })
    }

    /// Halving of one block for each member.
    fn kept_of_blocks(&self, task: &Task, remainder: Remainder) -> impl Kept {
        let (shortest, left) = (task.count / self.size, task.count % self.size);
        move |member, hop| {
            let (first, count) = self.kept_blocks(member, hop);
            let extra = match remainder {
                Remainder::Spread => left.saturating_sub(first).min(count),
                Remainder::InLast if first + count == self.size => left,
                Remainder::InLast => 0,
            };
            (count * shortest + extra) * task.element
        }
    }
}

/// Where the elements go that are left when a vector is cut into equal blocks.
#[derive(Clone, Copy)]
pub enum Remainder {
    InLast,
    /// One into each of the first blocks.
    Spread,
}

/// The bytes that a member keeps after the halving at a hop.
trait Kept: Fn(u64, u64) -> u64 + Copy {}
impl<F: Fn(u64, u64) -> u64 + Copy> Kept for F {}

/// Halving of the elements themselves, the upper half taking an odd one.
fn kept_of_elements(task: &Task) -> impl Kept {
    move |member, hop| (task.count + member % (2 * hop)) / (2 * hop) * task.element
}

pub fn doubling_allreduce(task: &Task, script: &mut Script) -> Flow {
    let (core, bytes) = (Core::new(task.team, Survivor::Odd), task.bytes());
    core.fold(script, bytes)?;
    core.halve(script, |_, _| bytes)?;
    core.unfold(script, bytes)
}

pub fn allreduce(task: &Task, script: &mut Script, remainder: Remainder) -> Flow {
    let core = Core::new(task.team, Survivor::Odd);
    let kept = core.kept_of_blocks(task, remainder);
    core.fold(script, task.bytes())?;
    core.halve(script, kept)?;
    core.double(script, kept)?;
    core.unfold(script, task.bytes())
}

/// Whether halving leaves an element for each member of the core.
pub fn is_divisible(task: &Task) -> bool {
    task.count >= power_within(task.team.size)
}

pub fn allreduce_if_divisible(task: &Task, script: &mut Script, remainder: Remainder) -> Flow {
    match task.count {
        0 => Ok(()),
        _ if is_divisible(task) => allreduce(task, script, remainder),
        _ => doubling_allreduce(task, script),
    }
}

pub fn rabenseifner_allreduce(task: &Task, script: &mut Script) -> Flow {
    let core = Core::new(task.team, Survivor::Even);
    core.fold_by_halves(task, script)?;
    core.halve(script, kept_of_elements(task))?;
    core.double(script, kept_of_elements(task))?;
    core.unfold(script, task.bytes())
}

/// A short vector is padded to one element a rank.
pub fn padded_reduce(task: &Task, script: &mut Script) -> Flow {
    match task.count {
        0 => Ok(()),
        count => reduce(&task.of(count.max(task.team.size)), script, Remainder::InLast),
    }
}

pub fn reduce(task: &Task, script: &mut Script, remainder: Remainder) -> Flow {
    let core = Core::new(task.team, Survivor::Even);
    let kept = core.kept_of_blocks(task, remainder);
    core.fold(script, task.bytes())?;
    core.halve(script, kept)?;
    core.collect(script, kept, task.root, Senders::Leave)
}

pub fn rabenseifner_reduce(task: &Task, script: &mut Script, senders: Senders) -> Flow {
    let core = Core::new(task.team, Survivor::Even);
    core.fold_by_halves(task, script)?;
    core.halve(script, kept_of_elements(task))?;
    core.collect(script, kept_of_elements(task), task.root, senders)
}

/// Halving by rising hops leaves each member with the blocks of its mirror image, so the two swap.
pub fn butterfly_reduce_scatter(task: &Task, script: &mut Script) -> Flow {
    let (core, team) = (Core::new(task.team, Survivor::Odd), task.team);
    let mirror = |member| mirrored(member, doublings(core.size));
    core.fold(script, task.bytes())?;
    core.halve(script, |member, hop| {
        let (first, count) = core.kept_blocks(member, hop);
        core.blocks(task, first, count)
    })?;
    script.once(|turn| {
        let Some(me) = core.me() else { return turn.recv(core.peer(mirror(team.me / 2))) };
        let owner = mirror(me);
        if owner < core.pairs {
            turn.send(team.at(2 * owner), task.block(2 * owner));
        }
        if owner != me {
            turn.swap(core.peer(owner), task.block(core.position(owner)));
        }
    })
}

pub fn reduce_scatter(task: &Task, script: &mut Script) -> Flow {
    if task.count == 0 {
        return Ok(());
    }
    let core = Core::new(task.team, Survivor::Odd);
    core.fold(script, task.bytes())?;
    if let Some(me) = core.me() {
        script.falling(core.size, |turn, hop| {
            let blocks_around = |member: u64| core.blocks(task, member & !(hop - 1), hop);
            let (partner, given) = (core.peer(me ^ hop), blocks_around(me ^ hop));
            if blocks_around(me) > 0 {
                turn.irecv(partner);
            }
            if given > 0 {
                turn.send(partner, given);
            }
            turn.wait_all();
            turn.combine(blocks_around(me));
        })?;
    }
    match task.block(task.team.me & !1) {
        0 => Ok(()),
        bytes => core.unfold(script, bytes),
    }
}

/// The extra ranks are the last ones here, and report to the first.
pub fn barrier(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    let core = power_within(team.size);
    if team.me >= core {
        return script.once(|turn| turn.swap(team.across(core), 0));
    }
    let extras = u64::from(team.me + core < team.size);
    script.repeat(extras, |turn, _| turn.recv(team.across(core)))?;
    script.rising(core, |turn, hop| turn.swap(team.across(hop), 0))?;
    script.repeat(extras, |turn, _| turn.send(team.across(core), 0))
}

/// For a power of two.
pub fn halve_then_allgather(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    let block = task.of(task.count.div_ceil(team.size));
    script.falling(team.size, |turn, hop| {
        turn.swap(team.across(hop), hop * block.bytes());
        turn.combine(hop * block.bytes());
    })?;
    script.configured(CollectiveKind::Allgather, &block)
}

/// For a power of two. The far partners come first, while the messages are small.
pub fn mirrored_allgather(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    let mirror = mirrored(team.me, doublings(team.size));
    script
        .repeat((mirror != team.me).into(), |turn, _| turn.swap(team.at(mirror), task.bytes()))?;
    script.falling(team.size, |turn, hop| {
        turn.swap(team.across(hop), team.size / (2 * hop) * task.bytes());
    })
}

/// For a power of two and equal blocks.
pub fn ordered_reduce_scatter(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.rising(team.size, |turn, hop| {
        turn.swap(team.across(hop), task.bytes() / (2 * hop));
        turn.combine(task.bytes() / (2 * hop));
    })
}
