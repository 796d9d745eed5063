//! The mailbox against a twin that scans one list.

use super::*;

#[derive(Default)]
struct Twin(Vec<(Post, MessageId)>);

fn fits(pattern: Envelope, send: Envelope) -> bool {
    (pattern.destination, pattern.context) == (send.destination, send.context)
        && [send.source, Envelope::ANY_SOURCE].contains(&pattern.source)
        && (pattern.tag == send.tag || (pattern.tag == ANY_TAG && send.tag >= 0))
}

impl Twin {
    fn meet(&mut self, post: Post, new: MessageId) -> Meeting {
        let pairs_with = |other: &Post| match (post.half, other.half) {
            (Half::Receive, Half::Send | Half::EagerSend) => fits(post.envelope, other.envelope),
            (Half::Send | Half::EagerSend, Half::Receive) => fits(other.envelope, post.envelope),
            _ => false,
        };
        let fitting: Vec<usize> =
            (0..self.0.len()).filter(|at| pairs_with(&self.0[*at].0)).collect();
        let source = |at: usize| self.0[at].0.envelope.source;
        let is_eager_and_leads = |at: &&usize| {
            let overtakes =
                fitting.iter().any(|other| other < *at && source(*other) == source(**at));
            self.0[**at].0.half == Half::EagerSend && !overtakes
        };
        match fitting.iter().find(is_eager_and_leads).or(fitting.first()) {
            Some(at) => Meeting::Met(self.0.remove(*at).1),
            None => {
                self.0.push((post, new));
                Meeting::Filed(new)
            }
        }
    }
}

#[test]
fn matches_as_a_scan_of_one_list_does() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut mailbox, mut twin) = (Mailbox::default(), Twin::default());
        // Numbers are used again, as in a replay.
        let mut free: Vec<MessageId> = (0..400).rev().map(MessageId::new).collect();
        for _ in 0..400 {
            let destination = ProcessId::new(random.usize(..2));
            let scope = if destination == 0 { Scope::Wildcards } else { Scope::Exact };
            let half =
                [Half::Receive, Half::Receive, Half::Send, Half::EagerSend][random.usize(..4)];
            let mut is_open =
                || half == Half::Receive && scope == Scope::Wildcards && random.bool();
            let (any_source, any_tag) = (is_open(), is_open());
            let envelope = Envelope {
                destination,
                source: if any_source {
                    Envelope::ANY_SOURCE
                } else {
                    ProcessId::new(random.usize(..3))
                },
                context: Context::user(random.u32(..2)),
                tag: if any_tag { ANY_TAG } else { random.i32(-1..3) },
            };
            let (post, new) = (Post { envelope, half, scope }, free[free.len() - 1]);
            let is_announced = mailbox.has_send(envelope, scope);
            let meeting = mailbox.meet(post, || new);
            assert_eq!(meeting, twin.meet(post, new), "seed {seed}: {post:?}");
            if half == Half::Receive {
                assert_eq!(is_announced, matches!(meeting, Meeting::Met(_)));
            }
            match meeting {
                Meeting::Met(message) => free.push(message),
                Meeting::Filed(_) => _ = free.pop(),
            }
        }
        assert_eq!(mailbox.waiting().len(), twin.0.len());
    }
}
