//! What one rank does in each pattern.

use std::io;

use super::lines::{ANY_SOURCE, BYTE, Lines};
use super::random::Circle;
use super::{Grid, Pattern, Recipe};
use crate::random::Key;
use crate::units::Bytes;

/// The independent uses of the seed.
const JITTER: u32 = 0;
const GRAPH: u32 = 1;
const SIZES: u32 = 2;

const MASTER: u32 = 0;
const TASK_TAG: u32 = 0;
const RESULT_TAG: u32 = 1;

/// A message that a rank receives in each step, and the one that it sends with the same tag.
struct Shift {
    from: u32,
    received: Bytes,
    to: u32,
    sent: Bytes,
}

struct Rank<'r, 'o> {
    recipe: &'r Recipe,
    rank: u32,
    jitter: Key,
    lines: &'r mut Lines<'o>,
}

/// Writes all that lies between a rank's `init` and its `finalize`.
pub(super) fn write_steps(recipe: &Recipe, rank: u32, lines: &mut Lines<'_>) -> io::Result<()> {
    let &Recipe { ranks, bytes, seed, .. } = recipe;
    let mut writer = Rank { recipe, rank, jitter: Key(seed).child(JITTER).child(rank), lines };
    let even = |(from, to)| Shift { from, received: bytes, to, sent: bytes };
    let count = bytes.0 as i64;
    match &recipe.pattern {
        Pattern::Halo(grid) => {
            let around = grid.axes(rank).map(|axis| axis.around());
            writer.exchange(around.flat_map(|(down, up)| [(down, up), (up, down)]).map(even))
        }
        Pattern::Ring => writer.exchange([even(((rank + ranks - 1) % ranks, (rank + 1) % ranks))]),
        &Pattern::Irregular { neighbours } => {
            writer.exchange((0..neighbours).map(|circle| random_shift(recipe, rank, circle)))
        }
        Pattern::Wavefront(grid) => writer.wavefront(grid),
        Pattern::MasterWorker if rank == MASTER => writer.master(),
        Pattern::MasterWorker => writer.worker(),
        Pattern::Transpose => writer.collective("alltoall", &[count, count, BYTE, BYTE]),
        Pattern::Allreduce => writer.collective("allreduce", &[count, 0, BYTE]),
    }
}

/// A rank's two edges on one of the random circles whose union is the graph.
fn random_shift(recipe: &Recipe, rank: u32, circle: u32) -> Shift {
    let key = |purpose| Key(recipe.seed).child(purpose).child(circle);
    let size = |sender| {
        Bytes((recipe.bytes.0 as f64 * (1.0 + key(SIZES).child(sender).deviation())).round() as u64)
    };
    let (from, to) = Circle::new(key(GRAPH), recipe.ranks).around(rank);
    Shift { from, received: size(from), to, sent: size(rank) }
}

impl Rank<'_, '_> {
    fn compute(&mut self, step: u32) -> io::Result<()> {
        let factor = 1.0 + self.recipe.jitter * self.jitter.child(step).deviation();
        self.lines.action("compute", &[(self.recipe.flops.0 * factor).round() as i64])
    }

    fn collective(&mut self, name: &str, fields: &[i64]) -> io::Result<()> {
        for step in 0..self.recipe.steps {
            self.compute(step)?;
            self.lines.action(name, fields)?;
        }
        Ok(())
    }

    fn exchange(&mut self, shifts: impl IntoIterator<Item = Shift>) -> io::Result<()> {
        let shifts: Vec<Shift> = shifts.into_iter().collect();
        for step in 0..self.recipe.steps {
            self.compute(step)?;
            for (tag, shift) in (0..).zip(&shifts) {
                self.lines.message("irecv", shift.from, tag, shift.received)?;
            }
            for (tag, shift) in (0..).zip(&shifts) {
                self.lines.message("isend", shift.to, tag, shift.sent)?;
            }
            self.lines.action("waitall", &[])?;
        }
        Ok(())
    }

    fn wavefront(&mut self, grid: &Grid) -> io::Result<()> {
        let axes: Vec<_> = grid.axes(self.rank).map(|axis| (axis.before(), axis.after())).collect();
        for step in 0..self.recipe.steps {
            for from in axes.iter().filter_map(|(before, _)| *before) {
                self.lines.message("recv", from, 0, self.recipe.bytes)?;
            }
            self.compute(step)?;
            for to in axes.iter().filter_map(|(_, after)| *after) {
                self.lines.message("send", to, 0, self.recipe.bytes)?;
            }
        }
        Ok(())
    }

    fn master(&mut self) -> io::Result<()> {
        let &Recipe { ranks, steps, bytes, .. } = self.recipe;
        for _ in 0..steps {
            for worker in 1..ranks {
                self.lines.message("send", worker, TASK_TAG, bytes)?;
            }
            for _ in 1..ranks {
                self.lines.message("recv", ANY_SOURCE, RESULT_TAG, bytes)?;
            }
        }
        Ok(())
    }

    fn worker(&mut self) -> io::Result<()> {
        for step in 0..self.recipe.steps {
            self.lines.message("recv", MASTER, TASK_TAG, self.recipe.bytes)?;
            self.compute(step)?;
            self.lines.message("send", MASTER, RESULT_TAG, self.recipe.bytes)?;
        }
        Ok(())
    }
}
