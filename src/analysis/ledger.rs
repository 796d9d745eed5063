//! Which code makes a rank late.
//!
//! Each process books all of its time to places in the program. A wait is booked not to the call
//! that waits, but to the code that it was blamed on. Two processes that meet have then lived through
//! the same time, so the lateness of one is the difference of their ledgers, place by place. What an
//! earlier wait has explained is in both ledgers and cancels out, and a delay that was only passed
//! on still stands under the code, and the rank, where it began.

use crate::trace::SiteId;
use crate::units::Duration;

/// A place in the program: a call, or the work that the trace gives that site.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code {
    /// None if the trace has no sites.
    pub site: Option<SiteId>,
    /// The name of the action there.
    pub name: &'static str,
}

/// The rank and the code where a delay began.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Culprit {
    /// Who was late.
    pub process: u32,
    /// Where it lost the time.
    pub code: Code,
    /// The site of the call that came before that code, if the code is not itself a call.
    pub after: Option<SiteId>,
}

#[derive(Debug, Clone, Copy)]
struct Account {
    code: Code,
    /// The time that the process has spent in the code itself, and the call that it came from.
    spent: Duration,
    after: Option<SiteId>,
    /// The time that it has waited for others who were in the code, and the last of those.
    waited: Duration,
    awaited: Option<Culprit>,
}

/// The accounts of one process, in order of code.
#[derive(Debug, Clone, Default)]
pub(super) struct Ledger(Vec<Account>);

impl Ledger {
    #[inline]
    fn account(&mut self, code: Code) -> &mut Account {
        let place = self.0.binary_search_by_key(&code, |account| account.code);
        let place = place.unwrap_or_else(|place| {
            let (spent, waited) = (Duration::ZERO, Duration::ZERO);
            self.0.insert(place, Account { code, spent, after: None, waited, awaited: None });
            place
        });
        &mut self.0[place]
    }

    pub fn spend(&mut self, code: Code, after: Option<SiteId>, time: Duration) {
        let account = self.account(code);
        account.spent += time;
        account.after = after;
    }

    pub fn wait(&mut self, culprit: Culprit, time: Duration) {
        let account = self.account(culprit.code);
        account.waited += time;
        account.awaited = Some(culprit);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// What most of all has made `process`, whose ledger this is, later than the owner of `punctual`.
    pub fn blame(&self, process: u32, punctual: &Self) -> Option<Culprit> {
        let mut others = punctual.0.iter().peekable();
        let mut worst: Option<(Duration, Culprit)> = None;
        for account in &self.0 {
            while others.next_if(|other| other.code < account.code).is_some() {}
            let (spent, waited) = match others.next_if(|other| other.code == account.code) {
                Some(other) => (account.spent - other.spent, account.waited - other.waited),
                None => (account.spent, account.waited),
            };
            if worst.is_none_or(|(most, _)| spent + waited > most) {
                let own = Culprit { process, code: account.code, after: account.after };
                worst = Some((
                    spent + waited,
                    account.awaited.filter(|_| waited > spent).unwrap_or(own),
                ));
            }
        }
        worst.map(|(_, culprit)| culprit)
    }
}
