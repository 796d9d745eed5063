//! Names to numbers and back, without a string for each member of a cluster.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::error::{PlatformError, unknown};
use super::runs::Runs;

/// Numbers in names are below 2^32.
const MAX_DIGITS: usize = 10;
/// How many names are weighed for a suggestion.
const SUGGESTION_POOL: u32 = 10_000;

/// Names made of a prefix, a number and a suffix.
#[derive(Debug, Clone)]
pub struct Numbering {
    pub prefix: String,
    pub suffix: String,
    pub numbers: Vec<Range<u32>>,
}

impl Numbering {
    /// Numbered from 0.
    pub fn counting(prefix: String, count: u32) -> Self {
        Self { prefix, suffix: String::new(), numbers: std::iter::once(0..count).collect() }
    }

    pub fn count(&self) -> u64 {
        self.numbers.iter().map(|range| range.len() as u64).sum()
    }

    /// The same numbers between other words.
    pub fn renamed(&self, prefix: String, suffix: String) -> Self {
        Self { prefix, suffix, numbers: self.numbers.clone() }
    }

    pub fn suffixed(&self, more: &str) -> Self {
        self.renamed(self.prefix.clone(), format!("{}{more}", self.suffix))
    }

    /// Keeps the first `count` numbers.
    pub fn truncate(&mut self, mut count: u32) {
        for range in &mut self.numbers {
            let kept = count.min(range.len() as u32);
            range.end = range.start + kept;
            count -= kept;
        }
    }
}

/// What some new hosts or links are called.
#[derive(Debug, Clone)]
pub enum Naming {
    One(String),
    Many(Numbering),
    /// Names that follow no rule, such as a site's own.
    Listed(Arc<[String]>),
}

impl Naming {
    pub fn count(&self) -> u64 {
        match self {
            Self::One(_) => 1,
            Self::Many(numbering) => numbering.count(),
            Self::Listed(names) => names.len() as u64,
        }
    }

    pub fn suffixed(&self, more: &str) -> Self {
        match self {
            Self::One(name) => Self::One(format!("{name}{more}")),
            Self::Many(numbering) => Self::Many(numbering.suffixed(more)),
            Self::Listed(_) => self.renamed("", more),
        }
    }

    /// As many names between other words. Numbered ones keep only their numbers.
    pub fn renamed(&self, prefix: &str, suffix: &str) -> Self {
        let wrap = |name: &String| format!("{prefix}{name}{suffix}");
        match self {
            Self::One(name) => Self::One(wrap(name)),
            Self::Many(numbering) => Self::Many(numbering.renamed(prefix.into(), suffix.into())),
            Self::Listed(names) => Self::Listed(names.iter().map(wrap).collect()),
        }
    }
}

#[derive(Debug)]
enum Spelling {
    Whole(Arc<str>),
    Numbered { prefix: Arc<str>, first: u32, suffix: Arc<str> },
}

/// For the names of one prefix and suffix: first number to (end number, first index).
type Family = BTreeMap<u32, (u32, u32)>;

/// One name space. Indexes are given out in order, from 0.
#[derive(Debug, Default)]
pub struct Names {
    spellings: Runs<Spelling>,
    whole: FxHashMap<Arc<str>, u32>,
    /// By prefix, then by suffix.
    families: BTreeMap<Arc<str>, FxHashMap<Arc<str>, Family>>,
}

impl Names {
    /// Adds names and returns the first one's index, or else a name that was already taken.
    pub fn add(&mut self, naming: Naming) -> Result<u32, String> {
        let first = self.spellings.len();
        match naming {
            Naming::One(name) if self.find(&name).is_some() => return Err(name),
            Naming::One(name) => {
                let name = Arc::<str>::from(name);
                self.whole.insert(name.clone(), first);
                self.spellings.push(1, Spelling::Whole(name));
            }
            Naming::Many(numbering) => self.add_numbered(numbering)?,
            Naming::Listed(names) => {
                for name in names.iter() {
                    self.add(Naming::One(name.clone()))?;
                }
            }
        }
        Ok(first)
    }

    fn add_numbered(&mut self, numbering: Numbering) -> Result<(), String> {
        let (prefix, suffix): (Arc<str>, Arc<str>) =
            (numbering.prefix.into(), numbering.suffix.into());
        let family =
            self.families.entry(prefix.clone()).or_default().entry(suffix.clone()).or_default();
        for range in numbering.numbers.into_iter().filter(|range| !range.is_empty()) {
            if let Some((start, (end, _))) = family.range(..range.end).next_back()
                && *end > range.start
            {
                return Err(format!("{prefix}{}{suffix}", range.start.max(*start)));
            }
            let (prefix, suffix) = (prefix.clone(), suffix.clone());
            let spelling = Spelling::Numbered { prefix, first: range.start, suffix };
            let index = self.spellings.push(range.len() as u32, spelling);
            family.insert(range.start, (range.end, index));
        }
        Ok(())
    }

    /// A name that two declarations spell in different ways, as `n1` + `0` and `n` + `10` do.
    pub fn ambiguous(&self) -> Option<String> {
        let twice = |name: &str| self.matches(name).nth(1).is_some();
        if let Some(name) = self.whole.keys().filter(|name| twice(name)).min() {
            return Some(name.to_string());
        }
        // Two families can meet only if a digit follows the shorter prefix in the longer one, or
        // comes first in a suffix. That is rare, so names are seldom spelled out here.
        let extends_a_prefix = |prefix: &str| {
            digit_positions(prefix).any(|position| self.families.contains_key(&prefix[..position]))
        };
        let mut first = 0;
        self.spellings.iter().find_map(|(count, spelling)| {
            let indexes = first..first + count;
            first += count;
            let Spelling::Numbered { prefix, suffix, .. } = spelling else { return None };
            let suspect = extends_a_prefix(prefix) || digit_positions(suffix).next() == Some(0);
            suspect.then(|| indexes.map(|index| self.name(index)).find(|name| twice(name)))?
        })
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.matches(name).next()
    }

    fn matches(&self, name: &str) -> impl Iterator<Item = u32> {
        let numbered = digit_positions(name).flat_map(move |start| {
            let by_suffix = self.families.get(&name[..start]);
            let digits = name[start..].bytes().take(MAX_DIGITS).take_while(u8::is_ascii_digit);
            let longest = if name[start..].starts_with('0') { 1 } else { digits.count() };
            (start + 1..=start + longest).filter_map(move |end| {
                let family = by_suffix?.get(&name[end..])?;
                let number: u32 = name[start..end].parse().ok()?;
                let (first, (end, index)) = family.range(..=number).next_back()?;
                (number < *end).then(|| index + (number - first))
            })
        });
        self.whole.get(name).copied().into_iter().chain(numbered)
    }

    pub fn name(&self, index: u32) -> String {
        let mut name = String::new();
        self.write(index, &mut name);
        name
    }

    pub fn write(&self, index: u32, out: &mut String) {
        match self.spellings.locate(index) {
            (Spelling::Whole(name), _) => out.push_str(name),
            (Spelling::Numbered { prefix, first, suffix }, offset) => {
                // Writing to a string cannot fail.
                let _ = write!(out, "{prefix}{}{suffix}", first + offset);
            }
        }
    }

    /// The error for a `name` that is not here.
    pub fn unknown(&self, kind: &'static str, name: &str) -> PlatformError {
        let pool = 0..self.spellings.len().min(SUGGESTION_POOL);
        let known: Vec<String> = pool.map(|index| self.name(index)).collect();
        unknown(kind, name).suggest(name, known.iter().map(String::as_str))
    }
}

fn digit_positions(text: &str) -> impl Iterator<Item = usize> {
    text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_digit()).map(|(position, _)| position)
}
