//! A sequence of 32-bit words that moves to an unnamed temporary file once it is long.
//!
//! Everything that grows with the length of a trace is kept on a tape, so memory does not.
//!
//! A failure of the disk is not reported where it happens, which would put a check in every hot
//! loop. Reads end early instead, and [`Tape::check`] has the error from then on.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::error::{TraceError, TraceProblem};

/// A word as it is stored.
type Stored = [u8; 4];

/// A tape of up to this many words stays in memory, unless it is given more room.
pub(super) const WORDS_IN_MEMORY: usize = 3 << 19;
/// How many of the last words stay in memory in any case, where they are cheap to change.
const WORDS_KEPT: usize = 16 << 10;
/// The most words that are worth reading at once.
pub(super) const BLOCK_WORDS: usize = 4 << 10;

/// Words in memory.
#[derive(Debug, Default)]
pub(super) struct Words(Vec<Stored>);

impl Words {
    #[inline(always)]
    pub fn push(&mut self, word: u32) {
        self.0.push(word.to_le_bytes());
    }

    /// Appends `bytes`, padded to a whole number of words.
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        let start = self.0.len();
        self.0.resize(start + bytes.len().div_ceil(4), [0; 4]);
        self.0[start..].as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
    }

    /// Moves all of `other` here.
    pub fn append(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

#[derive(Debug)]
pub(super) struct Tape {
    /// The last words, after those in the file.
    pub tail: Words,
    file: Option<Mutex<File>>,
    words_in_file: u64,
    /// How long the tail may get.
    room: usize,
    failure: OnceLock<String>,
}

impl Tape {
    /// An empty tape that stays in memory up to `room` words.
    pub fn new(room: usize) -> Self {
        Self {
            tail: Words::default(),
            file: None,
            words_in_file: 0,
            room,
            failure: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.words_in_file + self.tail.len() as u64
    }

    /// Fails if the disk ever has.
    pub fn check(&self) -> Result<(), TraceError> {
        let Some(cause) = self.failure.get() else { return Ok(()) };
        let problem = TraceProblem::TemporaryFile { folder: folder(), cause: cause.clone() };
        Err(problem.help("free some space there, or name another folder in the TMPDIR variable"))
    }

    /// Moves the tail to the file if it has outgrown its room. Call it every few thousand words.
    #[inline]
    pub fn make_room(&mut self) -> Result<(), TraceError> {
        if self.tail.len() > self.room {
            self.spill();
        }
        self.check()
    }

    #[cold]
    fn spill(&mut self) {
        if self.file.is_none() {
            self.file = self.note(tempfile::tempfile_in(folder())).map(Mutex::new);
        }
        let moved = self.tail.len() - WORDS_KEPT.min(self.room / 2);
        let bytes = self.tail.0[..moved].as_flattened();
        self.at(self.words_in_file, |file| file.write_all(bytes));
        self.words_in_file += moved as u64;
        self.tail.0.drain(..moved);
        self.room = self.room.min(4 * WORDS_KEPT);
        self.tail.0.shrink_to(2 * self.room);
    }

    /// Changes the word at `position`.
    #[inline]
    pub fn set(&mut self, position: u64, word: u32) {
        match position.checked_sub(self.words_in_file) {
            Some(offset) => self.tail.0[offset as usize] = word.to_le_bytes(),
            None => _ = self.at(position, |file| file.write_all(&word.to_le_bytes())),
        }
    }

    /// Forgets all but the first `length` words.
    pub fn truncate(&mut self, length: u64) {
        self.words_in_file = self.words_in_file.min(length);
        self.tail.0.truncate((length - self.words_in_file) as usize);
    }

    /// Removes the last word.
    pub fn pop(&mut self) -> Option<u32> {
        if self.tail.0.is_empty() {
            let start = self.words_in_file.saturating_sub(BLOCK_WORDS as u64);
            self.tail.0 = self.read(start, BLOCK_WORDS)?.into_owned();
            self.words_in_file = start;
        }
        self.tail.0.pop().map(u32::from_le_bytes)
    }

    /// At least `wanted` words from `start` on, or all that there are.
    fn read(&self, start: u64, wanted: usize) -> Option<Cow<'_, [Stored]>> {
        if let Some(offset) = start.checked_sub(self.words_in_file) {
            return self.tail.0.get(offset as usize..).map(Cow::Borrowed);
        }
        let from_file = (self.words_in_file - start).min(wanted as u64) as usize;
        let mut words = vec![[0; 4]; from_file];
        self.at(start, |file| file.read_exact(words.as_flattened_mut()))?;
        words.extend(self.tail.0.iter().take(wanted - from_file));
        Some(Cow::Owned(words))
    }

    /// Runs `access` on the file, from the word at `position`.
    fn at(&self, position: u64, access: impl FnOnce(&mut File) -> io::Result<()>) -> Option<()> {
        let mut file = self.file.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        self.note(file.seek(SeekFrom::Start(position * 4)).and_then(|_| access(&mut file)))
    }

    fn note<T>(&self, result: io::Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.get_or_init(|| error.to_string())).ok()
    }
}

/// Where the files go. `/tmp` is often memory itself, so `/var/tmp` comes before it.
fn folder() -> PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let choose = || {
        let on_disk = Path::new("/var/tmp");
        match std::env::var_os("TMPDIR").is_none() && tempfile::tempfile_in(on_disk).is_ok() {
            true => on_disk.to_owned(),
            false => std::env::temp_dir(),
        }
    };
    FOLDER.get_or_init(choose).clone()
}

/// Reads a tape forwards, holding one block of it. What is on the tape says where to stop.
#[derive(Debug, Clone)]
pub(super) struct Reader<'t> {
    tape: &'t Tape,
    block: Cow<'t, [Stored]>,
    /// Where the block is on the tape.
    start: u64,
    /// Where the next word is in the block.
    next: usize,
    block_words: u32,
}

impl<'t> Reader<'t> {
    pub fn new(tape: &'t Tape, start: u64, block_words: usize) -> Self {
        Self { tape, block: Cow::Borrowed(&[]), start, next: 0, block_words: block_words as u32 }
    }

    /// Goes to `position`. The block is kept if it has that word.
    pub fn seek(&mut self, position: u64, block_words: usize) {
        match position.checked_sub(self.start) {
            Some(offset) if offset < self.block.len() as u64 => self.next = offset as usize,
            _ => *self = Self::new(self.tape, position, block_words),
        }
    }

    #[inline(always)]
    pub fn word(&mut self) -> Option<u32> {
        let word = match self.block.get(self.next) {
            Some(word) => *word,
            None => self.load(1)?[0],
        };
        self.next += 1;
        Some(u32::from_le_bytes(word))
    }

    /// The next words, up to `most` of them and to the end of the block.
    #[inline]
    pub fn ahead(&self, most: usize) -> &[Stored] {
        let rest = &self.block[self.next..];
        &rest[..rest.len().min(most)]
    }

    /// Passes over words that [`Self::ahead`] has shown.
    #[inline]
    pub fn skip(&mut self, words: usize) {
        self.next += words;
    }

    /// Makes the last word the next one again.
    pub fn step_back(&mut self) {
        self.next -= 1;
    }

    /// What [`Words::push_bytes`] has appended.
    #[inline]
    pub fn bytes(&mut self, length: usize) -> Option<&[u8]> {
        let words = length.div_ceil(4);
        if self.block.len() < self.next + words {
            self.load(words)?;
        }
        self.next += words;
        Some(&self.block[self.next - words..].as_flattened()[..length])
    }

    /// The eight bytes of a number.
    #[inline]
    pub fn eight_bytes(&mut self) -> Option<[u8; 8]> {
        self.bytes(8)?.first_chunk().copied()
    }

    /// Loads a block that starts with the next `words` words.
    #[cold]
    fn load(&mut self, words: usize) -> Option<&[Stored]> {
        let start = self.start + self.next as u64;
        self.block = self.tape.read(start, words.max(self.block_words as usize))?;
        self.start = start;
        self.next = 0;
        self.block.get(..words)
    }
}

#[cfg(test)]
mod tests {
    use super::{Reader, Tape};

    #[test]
    fn behaves_like_a_vector_however_little_room_it_has() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut tape, mut model) = (Tape::new(10), Vec::new());
        for word in 0..3000 {
            match random.u8(..40) {
                0 => {
                    model.truncate(model.len().saturating_sub(random.usize(..30)));
                    tape.truncate(model.len() as u64);
                }
                1..4 => assert_eq!(tape.pop(), model.pop()),
                4..8 if !model.is_empty() => {
                    let position = random.usize(..model.len());
                    model[position] = word;
                    tape.set(position as u64, word);
                }
                _ => {
                    model.push(word);
                    tape.tail.push(word);
                }
            }
            tape.make_room().unwrap();
        }
        assert!(tape.tail.len() <= 10 && model.len() > 500);
        let mut reader = Reader::new(&tape, 0, 7);
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| reader.word())), model);
    }
}
