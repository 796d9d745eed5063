//! Calls that take anonymous requests by number: `waitall`, `waitAny` and the `testall` family.

use super::pending::Posted;
use super::{ALL, Resolver, only, test};
use crate::trace::action::{Quorum, Request, RequestSet};
use crate::trace::assemble::step::Stop;
use crate::trace::caveat::CaveatKind;
use crate::trace::store::StoreWriter;

impl Resolver<'_> {
    /// `waitall`, for `count` requests or for all, and for those with these `ids` too.
    pub(super) fn wait_all(
        &mut self,
        index: u32,
        count: u32,
        ids: &[u32],
        out: &mut StoreWriter,
    ) -> Result<(), Stop> {
        self.take_ids(ids)?;
        let available = self.gather(index, count, out)?;
        if count < available && self.infers {
            self.raise(CaveatKind::WaitallSubset, index);
        }
        self.take_counted(available.min(count), out);
        Ok(())
    }

    /// `waitAny` on an array of `size`.
    pub(super) fn wait_any(
        &mut self,
        index: u32,
        size: u32,
        out: &mut StoreWriter,
    ) -> Result<(), Stop> {
        self.named.clear();
        let available = self.gather(index, 1, out)?;
        if available > size {
            self.raise(CaveatKind::WaitanySubset, index);
        }
        self.take_counted(available.min(1), out);
        Ok(())
    }

    /// The last of a run of polls waits for the requests that no later wait can take.
    pub(super) fn poll_all(&mut self, index: u32, quorum: Quorum, out: &mut StoreWriter) {
        self.count_untested(Some(index), out);
        self.passed_over.extend(self.tested.iter().map(|slot| (*slot, self.pending[*slot].index)));
        let (anonymous, left) = (self.counted.len() as u32, self.future.wanted_later());
        let taken = if self.infers { anonymous.saturating_sub(left) } else { 0 };
        if self.infers {
            self.raise(CaveatKind::PolledRequests, index);
        }
        self.counted.truncate((anonymous - taken) as usize);
        let set = |anonymous, quorum| RequestSet { named: Box::default(), anonymous, quorum };
        out.operation(test(set(anonymous, quorum), (taken > 0).then(|| set(taken, Quorum::All))));
    }

    /// Writes the wait for the slots in `named`, and for so many of the counted requests.
    fn take_counted(&mut self, anonymous: u32, out: &mut StoreWriter) {
        self.counted.truncate(self.counted.len() - anonymous as usize);
        out.wait(&self.named, anonymous, Quorum::All);
    }

    /// Gives up telling apart the requests that no action `after` this one names, or all of them.
    /// Those that keep their slot, as a test or an id has named them, go to `tested`.
    fn count_untested(&mut self, after: Option<u32>, out: &mut StoreWriter) {
        self.pending.choose(after, &mut self.tested);
        let mut tested = std::mem::take(&mut self.tested);
        tested.retain(|&slot| {
            let keeps_slot = self.pending[slot].has_id || self.pending[slot].is_tested;
            if !keeps_slot {
                self.make_anonymous(slot, out);
                self.pending.remove(slot);
            }
            keeps_slot
        });
        self.tested = tested;
    }

    /// Whether a wait for `count` requests looks at every pending one, whatever later lines name.
    fn covers_everything(&mut self, count: u32) -> Result<bool, Stop> {
        let has_room = count as usize >= self.counted.len() + self.pending.len();
        let singles_out = self.habits.waits.keyed || self.habits.waits.stacked;
        if count == ALL {
            Ok(true)
        } else if self.habits.is_surveyed || !singles_out {
            // A program may wait for a persistent request again, so there a later wait proves nothing.
            Ok(self.habits.has_starts && has_room)
        } else if has_room && self.pending.slots().all(|slot| !self.pending[slot].has_id) {
            // If a later wait names one of them after all, it finds none, and asks for a survey.
            self.has_guessed = true;
            Ok(true)
        } else {
            Err(Stop::NeedsSurvey)
        }
    }

    /// Sorts out the requests for a wait that takes `count` of them. Adds to `named` those that it
    /// is sure to take by slot, and returns how many anonymous ones it can choose from.
    fn gather(&mut self, index: u32, count: u32, out: &mut StoreWriter) -> Result<u32, Stop> {
        let after = (!self.covers_everything(count)?).then_some(index);
        for (slot, index) in self.passed_over.drain(..) {
            self.pending.reconsider(slot, index);
        }
        self.count_untested(after, out);
        let room = count as usize + self.future.wanted_later() as usize;
        let tested = std::mem::take(&mut self.tested);

        // Those for which neither this wait nor a later one has room ended in their last test.
        let surplus = (self.counted.len() + tested.len()).saturating_sub(room);
        let (ended, left) =
            tested.split_at(if self.infers { surplus.min(tested.len()) } else { 0 });
        ended.iter().for_each(|slot| self.end_in_last_test(*slot, out));
        if self.counted.len() + left.len() <= count as usize {
            self.named.extend(left);
        } else {
            left.iter().for_each(|slot| self.make_anonymous(*slot, out));
        }
        tested.iter().for_each(|slot| self.pending.remove(*slot));
        self.tested = tested;
        Ok(self.counted.len() as u32)
    }

    /// Where the tests of an anonymous request are written.
    fn tests_of(&self, slot: u32) -> &[u64] {
        let Posted { is_tested, has_id, .. } = self.pending[slot];
        if is_tested && !has_id { &self.tests[slot as usize] } else { &[] }
    }

    pub(super) fn end_in_last_test(&self, slot: u32, out: &mut StoreWriter) {
        if let Some(last) = self.tests_of(slot).last() {
            out.replace(*last, test(only(slot), Some(only(slot))));
        }
    }

    /// Adds a request to the counted ones. Its tests become polls of those, which cost the same, and
    /// take nothing.
    fn make_anonymous(&mut self, slot: u32, out: &mut StoreWriter) {
        let Posted { index, origin, place, .. } = self.pending[slot];
        place.inspect(|place| out.redirect(*place, Request::Anonymous));
        self.counted.push((index, origin));
        for position in self.tests_of(slot) {
            let any = RequestSet { named: Box::default(), anonymous: 1, quorum: Quorum::Any };
            out.replace(*position, test(any, None));
        }
    }
}
