//! Lists of hosts as Slurm writes them, such as `cn[001-016,020],gpu[1-2]-ib`.

use nom::branch::alt;
use nom::bytes::complete::is_not;
use nom::character::complete::{char, digit1};
use nom::combinator::{all_consuming, map_opt, opt};
use nom::multi::{many1, separated_list1};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use crate::diagnostic::excerpt;

/// Ranges may bring a list up to this many names.
pub const MAX_NAMES: usize = 1 << 20;
/// The longest name that a range may make, as in the domain name system.
const MAX_NAME_BYTES: usize = 255;

/// A list that cannot be expanded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum HostlistError {
    /// It is not well formed.
    #[error("`{}` is not a list of names and rising ranges, such as cn[001-016,020]", excerpt(.0))]
    Syntax(String),
    /// It stands for too much.
    #[error("ranges may give at most {MAX_NAMES} names, of {MAX_NAME_BYTES} bytes each")]
    TooLarge,
}

/// A part of a name.
enum Part<'a> {
    Text(&'a str),
    Numbers(Vec<Numbers>),
}

/// A range, whose numbers are padded with zeros to the width of the first as written.
struct Numbers {
    first: u64,
    last: u64,
    width: usize,
}

/// Appends the names that `list` stands for, in order. In a name with several pairs of brackets,
/// the last varies fastest.
///
/// ```
/// let mut names = Vec::new();
/// mpireplay::hostlist::expand("cn[09-10],login", &mut names)?;
/// assert_eq!(names, ["cn09", "cn10", "login"]);
/// # Ok::<(), mpireplay::hostlist::HostlistError>(())
/// ```
pub fn expand(list: &str, names: &mut Vec<String>) -> Result<(), HostlistError> {
    let (_, patterns) = all_consuming(separated_list1(char(','), many1(part)))
        .parse(list)
        .map_err(|_| HostlistError::Syntax(list.to_owned()))?;
    for parts in patterns {
        if let [Part::Text(name)] = parts[..] {
            names.push(name.trim().to_owned());
            continue;
        }
        let count = parts.iter().map(Part::count).fold(1, u64::saturating_mul);
        let bytes: usize = parts.iter().map(Part::most_bytes).sum();
        if count > MAX_NAMES.saturating_sub(names.len()) as u64 || bytes > MAX_NAME_BYTES {
            return Err(HostlistError::TooLarge);
        }
        spell(&parts, "", names);
    }
    Ok(())
}

/// Appends every name that begins with `start` and goes on with `parts`.
fn spell(parts: &[Part<'_>], start: &str, names: &mut Vec<String>) {
    match parts {
        [] => names.push(start.trim().to_owned()),
        [Part::Text(text), rest @ ..] => spell(rest, &format!("{start}{text}"), names),
        [Part::Numbers(ranges), rest @ ..] => {
            for &Numbers { first, last, width } in ranges {
                for number in first..=last {
                    spell(rest, &format!("{start}{number:0width$}"), names);
                }
            }
        }
    }
}

impl Part<'_> {
    fn count(&self) -> u64 {
        match self {
            Self::Text(_) => 1,
            Self::Numbers(ranges) => {
                let counts =
                    ranges.iter().map(|range| (range.last - range.first).saturating_add(1));
                counts.fold(0, u64::saturating_add)
            }
        }
    }

    fn most_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Numbers(ranges) => {
                let digits = |range: &Numbers| range.width.max(range.last.to_string().len());
                ranges.iter().map(digits).max().unwrap_or(0)
            }
        }
    }
}

fn part(input: &str) -> IResult<&str, Part<'_>> {
    let ranges = delimited(char('['), separated_list1(char(','), numbers), char(']'));
    alt((is_not(",[]").map(Part::Text), ranges.map(Part::Numbers))).parse(input)
}

fn numbers(input: &str) -> IResult<&str, Numbers> {
    let ends = (digit1, opt(preceded(char('-'), digit1)));
    map_opt(ends, |(first, last): (&str, Option<&str>)| {
        let width = first.len();
        let (first, last) = (first.parse().ok()?, last.unwrap_or(first).parse().ok()?);
        (first <= last).then_some(Numbers { first, last, width })
    })
    .parse(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(list: &str) -> Result<String, HostlistError> {
        let mut names = Vec::new();
        expand(list, &mut names).map(|()| names.join(" "))
    }

    #[test]
    fn ranges_keep_their_padding_and_order() {
        assert_eq!(names("cn[008-010,020]").unwrap(), "cn008 cn009 cn010 cn020");
        assert_eq!(names("n[9-10]-ib, login").unwrap(), "n9-ib n10-ib login");
        assert_eq!(names("r[1-2]n[0,5]").unwrap(), "r1n0 r1n5 r2n0 r2n5");
    }

    #[test]
    fn faulty_and_huge_lists_are_refused() {
        for list in ["", "n[1-", "n[3-1]", "n[]", "n[a-c]", "n1]", "a,,b", "n[1–4]"] {
            assert_eq!(names(list), Err(HostlistError::Syntax(list.to_owned())));
        }
        assert_eq!(names("n[0-18446744073709551615]"), Err(HostlistError::TooLarge));
        assert_eq!(names("r[1-9999]n[1-9999]"), Err(HostlistError::TooLarge));
    }
}
