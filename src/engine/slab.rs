//! Records that come and go, kept in one array and known by 32-bit numbers.
//!
//! Unlike a general slab, a freed record stays in place with its buffers, for the next user.

use std::ops::{Index, IndexMut};

/// The number that no record has.
pub const NONE: u32 = u32::MAX;

#[derive(Debug)]
pub struct Slab<T, Id = u32> {
    records: Vec<T>,
    free: Vec<Id>,
}

impl<T, Id> Default for Slab<T, Id> {
    fn default() -> Self {
        Self { records: Vec::new(), free: Vec::new() }
    }
}

impl<T, Id: Copy + From<u32> + Into<u32>> Slab<T, Id> {
    #[inline(always)]
    pub fn insert(&mut self, record: T) -> Id {
        match self.free.pop() {
            Some(id) => {
                self.records[id.into() as usize] = record;
                id
            }
            None => self.grow(record),
        }
    }

    /// A record as its last user left it, or else a new one.
    #[inline(always)]
    pub fn recycle(&mut self, new: impl FnOnce() -> T) -> Id {
        self.free.pop().unwrap_or_else(|| self.grow(new()))
    }

    fn grow(&mut self, record: T) -> Id {
        self.records.push(record);
        Id::from(self.records.len() as u32 - 1)
    }

    #[inline(always)]
    pub fn release(&mut self, id: Id) {
        self.free.push(id);
    }

    /// Every record, in use or not.
    pub fn records_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.records.iter_mut()
    }

    /// The numbers of all records, in use or not.
    pub fn numbers(&self) -> std::ops::Range<u32> {
        0..self.records.len() as u32
    }

    /// How many records are in use.
    pub fn in_use(&self) -> usize {
        self.records.len() - self.free.len()
    }
}

impl<T, Id: Into<u32>> Index<Id> for Slab<T, Id> {
    type Output = T;
    #[inline(always)]
    fn index(&self, id: Id) -> &T {
        &self.records[id.into() as usize]
    }
}

impl<T, Id: Into<u32>> IndexMut<Id> for Slab<T, Id> {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.records[id.into() as usize]
    }
}
