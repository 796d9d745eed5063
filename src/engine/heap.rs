//! A four-way min-heap whose entries can be moved and removed.
//!
//! Equal keys never swap, so the thousands of simultaneous events of a symmetric run come and go
//! in constant time. Their order is arbitrary but repeatable.

use super::slab::NONE;

/// Keeps track of where each entry is. `()` does not, for heaps that only push and pop.
pub trait Places {
    fn set(&mut self, id: u32, place: u32);
}

impl Places for () {
    #[inline(always)]
    fn set(&mut self, _: u32, _: u32) {}
}

impl Places for Vec<u32> {
    #[inline(always)]
    fn set(&mut self, id: u32, place: u32) {
        self[id as usize] = place;
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub key: f64,
    pub id: u32,
}

#[derive(Debug, Default)]
pub struct Heap(Vec<Entry>);

impl Heap {
    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    /// Forgets all entries, without telling anybody of their places.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The lowest key; infinite if there is none.
    #[inline(always)]
    pub fn lowest(&self) -> f64 {
        self.0.first().map_or(f64::INFINITY, |entry| entry.key)
    }

    #[inline(always)]
    pub fn push(&mut self, key: f64, id: u32, places: &mut impl Places) {
        let entry = Entry { key, id };
        self.0.push(entry);
        self.rise(self.0.len() - 1, entry, places);
    }

    /// Removes the entry at `place`; 0 is the lowest.
    #[inline(always)]
    pub fn remove(&mut self, place: u32, places: &mut impl Places) -> Entry {
        let removed = self.0[place as usize];
        if let Some(last) = self.0.pop().filter(|_| (place as usize) < self.0.len()) {
            match place {
                0 => self.sink(0, last, places),
                _ => self.settle(place as usize, last, removed.key, places),
            }
        }
        places.set(removed.id, NONE);
        removed
    }

    /// Removes the lowest entry if its key is below `limit`.
    #[inline(always)]
    pub fn pop_below(&mut self, limit: f64, places: &mut impl Places) -> Option<Entry> {
        (self.lowest() < limit).then(|| self.remove(0, places))
    }

    #[inline(always)]
    pub fn rekey(&mut self, place: u32, key: f64, places: &mut impl Places) {
        let old = self.0[place as usize];
        self.settle(place as usize, Entry { key, ..old }, old.key, places);
    }

    #[inline(always)]
    fn settle(&mut self, place: usize, entry: Entry, old_key: f64, places: &mut impl Places) {
        if entry.key < old_key {
            self.rise(place, entry, places)
        } else {
            self.sink(place, entry, places)
        }
    }

    #[inline(always)]
    fn rise(&mut self, mut place: usize, entry: Entry, places: &mut impl Places) {
        let entries = &mut self.0[..];
        while let Some(&parent) =
            entries.get(place.wrapping_sub(1) / 4).filter(|parent| parent.rank() > entry.rank())
        {
            put(entries, place, parent, places);
            place = (place - 1) / 4;
        }
        put(entries, place, entry, places);
    }

    #[inline(always)]
    fn sink(&mut self, mut place: usize, entry: Entry, places: &mut impl Places) {
        let entries = &mut self.0[..];
        let lower =
            |a: (i64, usize), b: (i64, usize)| std::hint::select_unpredictable(b.0 < a.0, b, a);
        loop {
            let first = 4 * place + 1;
            let (rank, child) = match entries.get(first..) {
                Some([a, b, c, d, ..]) => {
                    lower(lower((a.rank(), 0), (b.rank(), 1)), lower((c.rank(), 2), (d.rank(), 3)))
                }
                Some([a, rest @ ..]) => {
                    rest.iter().map(Entry::rank).zip(1..).fold((a.rank(), 0), lower)
                }
                _ => break,
            };
            if rank >= entry.rank() {
                break;
            }
            put(entries, place, entries[first + child], places);
            place = first + child;
        }
        put(entries, place, entry, places);
    }
}

impl Entry {
    /// Integers compare faster than floats. The order is the same, except among negative keys, and
    /// those all mean "at once".
    #[inline(always)]
    fn rank(&self) -> i64 {
        self.key.to_bits() as i64
    }
}

#[inline(always)]
fn put(entries: &mut [Entry], place: usize, entry: Entry, places: &mut impl Places) {
    entries[place] = entry;
    places.set(entry.id, place as u32);
}
