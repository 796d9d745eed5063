//! First-in first-out queues by key, for things that are known by small numbers.
//!
//! Most keys have one entry for a moment, and then none: a message that waits for its other half, a
//! request for its wait. A map of queues would insert and remove a key each time. Here the keys of
//! one hash share one linked list, so an operation is a few loads and stores.

/// A place for `value` among `places`, a power of two. It takes the high bits of a product, which
/// are the only ones that every bit of the value has a say in.
#[inline(always)]
pub fn spread(value: u64, places: usize) -> usize {
    (value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - places.trailing_zeros())) as usize
}

/// A key of [`Queues`].
pub trait QueueKey: Copy + Eq {
    /// Its parts in one number, which other keys seldom have.
    fn folded(self) -> u64;

    /// A small number that `folded` leaves out. Keys that differ in it alone are stored side by
    /// side, which spares the cache when they come in order.
    fn lane(self) -> usize {
        0
    }
}

const END: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
struct Bucket {
    first: u32,
    last: u32,
}

#[derive(Debug)]
pub struct Queues<K> {
    /// A power of two of them, at least four times the entries.
    buckets: Vec<Bucket>,
    /// By number: the key, and the next entry of its bucket.
    entries: Vec<(K, u32)>,
    length: usize,
}

impl<K> Default for Queues<K> {
    fn default() -> Self {
        Self { buckets: vec![Bucket { first: END, last: END }; 16], entries: Vec::new(), length: 0 }
    }
}

impl<K: QueueKey> Queues<K> {
    #[inline(always)]
    fn bucket(&self, key: K) -> usize {
        (spread(key.folded(), self.buckets.len()) ^ key.lane()) & (self.buckets.len() - 1)
    }

    /// Makes `id`, which is in no queue, the newest of `key`.
    #[inline(always)]
    pub fn push(&mut self, key: K, id: u32) {
        self.length += 1;
        if self.length * 4 > self.buckets.len() || id as usize >= self.entries.len() {
            self.grow(key, id);
        }
        self.append(key, id);
    }

    #[inline(always)]
    fn append(&mut self, key: K, id: u32) {
        self.entries[id as usize] = (key, END);
        let bucket = self.bucket(key);
        let bucket = &mut self.buckets[bucket];
        match self.entries.get_mut(bucket.last as usize) {
            Some((_, next)) => *next = id,
            None => bucket.first = id,
        }
        bucket.last = id;
    }

    #[cold]
    fn grow(&mut self, key: K, id: u32) {
        self.entries.resize(self.entries.len().max(id as usize + 1), (key, END));
        if self.length * 4 > self.buckets.len() {
            let all: Vec<(K, u32)> = self.iter().collect();
            self.buckets = vec![Bucket { first: END, last: END }; self.buckets.len() * 4];
            all.into_iter().for_each(|(key, id)| self.append(key, id));
        }
    }

    /// The oldest of `key`, and the entry before it in its bucket.
    #[inline(always)]
    fn find(&self, bucket: usize, key: K) -> Option<(u32, u32)> {
        let (mut previous, mut id) = (END, self.buckets[bucket].first);
        loop {
            let (other, next) = self.entries.get(id as usize)?;
            if *other == key {
                return Some((id, previous));
            }
            (previous, id) = (id, *next);
        }
    }

    #[inline(always)]
    pub fn oldest(&self, key: K) -> Option<u32> {
        self.find(self.bucket(key), key).map(|(id, _)| id)
    }

    /// The key of `id`, which is in a queue.
    pub fn key_of(&self, id: u32) -> K {
        self.entries[id as usize].0
    }

    /// Removes the oldest of `key`.
    #[inline(always)]
    pub fn pop(&mut self, key: K) -> Option<u32> {
        let bucket = self.bucket(key);
        let (id, previous) = self.find(bucket, key)?;
        let (bucket, after) = (&mut self.buckets[bucket], self.entries[id as usize].1);
        match self.entries.get_mut(previous as usize) {
            Some((_, next)) => *next = after,
            None => bucket.first = after,
        }
        if after == END {
            bucket.last = previous;
        }
        self.length -= 1;
        Some(id)
    }

    /// Every entry; those of one key come oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (K, u32)> {
        let listed = |id: u32| (id != END).then_some(id);
        let ids = self.buckets.iter().flat_map(move |bucket| {
            std::iter::successors(listed(bucket.first), move |id| {
                listed(self.entries[*id as usize].1)
            })
        });
        ids.map(|id| (self.entries[id as usize].0, id))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, VecDeque};

    use super::{QueueKey, Queues};

    impl QueueKey for u16 {
        fn folded(self) -> u64 {
            u64::from(self / 2)
        }
    }

    #[test]
    fn behaves_like_a_map_of_queues() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut queues, mut model) = (Queues::default(), HashMap::<u16, VecDeque<u32>>::new());
        for id in 0..20_000 {
            let key = random.u16(..300);
            if random.u8(..5) < 3 {
                queues.push(key, id);
                model.entry(key).or_default().push_back(id);
            } else {
                assert_eq!(queues.pop(key), model.entry(key).or_default().pop_front());
            }
        }
        assert_eq!(queues.iter().count(), model.values().map(VecDeque::len).sum::<usize>());
    }
}
