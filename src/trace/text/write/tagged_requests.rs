//! Follows the requests that SimGrid will have pending, to say each wait in its terms.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::trace::action::Request;

/// Source, destination and tag, as a `wait` has them.
pub(super) type Key = (i64, i64, i32);

/// What the tagged dialect has no way to say.
#[derive(Debug, thiserror::Error)]
#[error("the tagged dialect cannot express {0}")]
pub(super) struct Lacks(pub &'static str);

const NOT_OLDEST: Lacks = Lacks("a wait that skips an older request with the same peer and tag");

/// How a wait is written.
pub(super) enum Wait {
    All,
    /// One `wait` for each of these keys.
    Each(Vec<Key>),
}

#[derive(Default)]
pub(super) struct Pending {
    /// The key of each named request.
    keys: FxHashMap<u32, Key>,
    /// The requests of each key, oldest first.
    queues: FxHashMap<Key, VecDeque<Request>>,
    /// The newest requests. Most are taken by a `waitall` before they need a queue.
    unfiled: Vec<(Key, Request)>,
    anonymous: u32,
    has_dropped: bool,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.queues.is_empty() && self.unfiled.is_empty()
    }

    #[inline]
    pub fn add(&mut self, key: Key, request: Request) {
        match request {
            Request::Blocking => return,
            Request::Anonymous => self.anonymous += 1,
            Request::Named(id) => _ = self.keys.insert(id, key),
            Request::Dropped => self.has_dropped = true,
        }
        self.unfiled.push((key, request));
    }

    /// Takes every request.
    pub fn wait_all(&mut self) -> Wait {
        self.keys.clear();
        self.queues.clear();
        self.unfiled.clear();
        self.anonymous = 0;
        self.has_dropped = false;
        Wait::All
    }

    /// Takes the `named` requests, and so many anonymous ones.
    pub fn wait(&mut self, named: &[u32], anonymous: u32) -> Result<Wait, Lacks> {
        if (1..self.anonymous).contains(&anonymous) {
            return Err(Lacks("a wait for some of the pending requests, whichever complete first"));
        }
        let real = named.iter().filter(|id| self.keys.contains_key(id)).count();
        let takes_all = real == self.keys.len() && anonymous >= self.anonymous && !self.has_dropped;
        if takes_all && (anonymous > 0 || real > 1) {
            return Ok(self.wait_all());
        }
        self.file();
        let mut keys = Vec::new();
        if anonymous > 0 {
            for (key, queue) in &self.queues {
                let oldest = queue.iter().take_while(|request| **request == Request::Anonymous);
                keys.extend(oldest.map(|_| *key));
            }
            if keys.len() < std::mem::take(&mut self.anonymous) as usize {
                return Err(NOT_OLDEST);
            }
            keys.sort_unstable();
            keys.iter().try_for_each(|key| self.take_oldest(*key, Request::Anonymous))?;
        }
        for id in named {
            if let Some(key) = self.keys.remove(id) {
                self.take_oldest(key, Request::Named(*id))?;
                keys.push(key);
            }
        }
        Ok(Wait::Each(keys))
    }

    /// The key by which to test a request, unless it has no peer. A test makes it the newest.
    pub fn test(&mut self, id: u32) -> Result<Option<Key>, Lacks> {
        let Some(&key) = self.keys.get(&id) else { return Ok(None) };
        self.file();
        self.take_oldest(key, Request::Named(id))?;
        self.unfiled.push((key, Request::Named(id)));
        Ok(Some(key))
    }

    fn file(&mut self) {
        for (key, request) in self.unfiled.drain(..) {
            self.queues.entry(key).or_default().push_back(request);
        }
    }

    fn take_oldest(&mut self, key: Key, request: Request) -> Result<(), Lacks> {
        let queue = self.queues.entry(key).or_default();
        if queue.pop_front() != Some(request) {
            return Err(NOT_OLDEST);
        } else if queue.is_empty() {
            self.queues.remove(&key);
        }
        Ok(())
    }
}
