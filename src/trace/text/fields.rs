//! The fields of a line, taken one at a time as what the action expects there.

use nom::Parser;
use nom::character::complete::{char, u32 as natural};
use nom::combinator::{all_consuming, map_opt, opt};
use nom::multi::separated_list1;
use nom::sequence::preceded;
use smallvec::SmallVec;
use strum::VariantArray;

use crate::trace::action::ANY_TAG;
use crate::trace::error::{self, TraceError};
use crate::trace::limits;
use crate::trace::rank_list::{RankList, RankRange};
use crate::trace::source::lines::quoted_length;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Field<'a> {
    Integer(i64),
    Text(&'a [u8]),
}

impl<'a> Field<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let whole = std::str::from_utf8(text).ok().and_then(|text| text.parse().ok());
        whole.map_or(Self::Text(text), Self::Integer)
    }

    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Integer(value) => Some(value as f64),
            Self::Text(text) => {
                fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
            }
        }
    }

    pub fn is(self, word: &str) -> bool {
        matches!(self, Self::Text(text) if text.eq_ignore_ascii_case(word.as_bytes()))
    }

    pub fn text(self) -> String {
        match self {
            Self::Integer(value) => value.to_string(),
            Self::Text(text) => String::from_utf8_lossy(text).into_owned(),
        }
    }
}

/// The error for a field that is missing or is not `what`.
#[cold]
pub(super) fn expected(what: &'static str, found: Option<Field<'_>>) -> TraceError {
    error::expected(what, found.map(Field::text).as_deref())
}

/// The `KEY=VALUE` words of the native format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
pub(super) enum Keyword {
    #[strum(serialize = "req=")]
    Request,
    #[strum(serialize = "comm=")]
    Communicator,
    #[strum(serialize = "at=")]
    Site,
    #[strum(serialize = "unit=")]
    Unit,
    #[strum(serialize = "runit=")]
    ReceiveUnit,
    #[strum(serialize = "win=")]
    Window,
    #[strum(serialize = "stag=")]
    SendTag,
    #[strum(serialize = "rtag=")]
    ReceiveTag,
    /// This one has no value.
    #[strum(serialize = "inplace")]
    InPlace,
}

impl Keyword {
    /// The keyword that `word` starts with, and its value.
    fn split(word: &[u8]) -> Option<(Self, &[u8])> {
        let end = word.iter().position(|byte| *byte == b'=').map_or(word.len(), |sign| sign + 1);
        let is_it =
            |keyword: &&Self| word[..end].eq_ignore_ascii_case(<&str>::from(*keyword).as_bytes());
        Some((*Self::VARIANTS.iter().find(is_it)?, &word[end..]))
    }
}

/// What is left of a line.
#[derive(Debug)]
pub(super) struct Fields<'a> {
    plain: SmallVec<[Field<'a>; 8]>,
    taken: usize,
    options: SmallVec<[(Keyword, Field<'a>); 4]>,
}

impl<'a> Fields<'a> {
    /// Splits the text after a rank into its action's name and the rest.
    #[inline]
    pub fn split_name(text: &[u8]) -> (&[u8], &[u8]) {
        text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()))
    }

    #[inline]
    pub fn new(mut text: &'a [u8]) -> Self {
        let mut fields = Self { plain: SmallVec::new(), taken: 0, options: SmallVec::new() };
        loop {
            text = text.trim_ascii_start();
            if text.is_empty() {
                return fields;
            }
            text = match small_number(text) {
                Some((number, rest)) => {
                    fields.plain.push(Field::Integer(number));
                    rest
                }
                None => fields.push_word(text),
            };
        }
    }

    /// Takes the first word of `text`, and returns the rest.
    fn push_word(&mut self, text: &'a [u8]) -> &'a [u8] {
        let quoted = text.starts_with(b"\"").then(|| quoted_length(text)).flatten();
        let (word, rest) = quoted.map_or_else(|| Self::split_name(text), |end| text.split_at(end));
        let is_new = |keyword| self.options.iter().all(|(known, _)| *known != keyword);
        match Keyword::split(word).filter(|(keyword, _)| is_new(*keyword)) {
            Some((keyword, value)) => {
                let number = small_number(value).map(|(number, _)| Field::Integer(number));
                self.options.push((keyword, number.unwrap_or_else(|| Field::new(value))));
            }
            None => self.plain.push(Field::new(word)),
        }
        rest
    }

    #[inline]
    pub fn rest(&self) -> &[Field<'a>] {
        &self.plain[self.taken..]
    }

    pub fn skip(&mut self, count: usize) {
        self.taken += count.min(self.rest().len());
    }

    #[inline]
    pub fn optional(&mut self) -> Option<Field<'a>> {
        let field = *self.plain.get(self.taken)?;
        self.taken += 1;
        Some(field)
    }

    #[inline]
    pub fn option(&mut self, keyword: Keyword) -> Option<Field<'a>> {
        let position = self.options.iter().position(|(known, _)| *known == keyword)?;
        Some(self.options.swap_remove(position).1)
    }

    /// An option that no part of the action has taken.
    #[inline]
    pub fn unused_option(&self) -> Option<&'static str> {
        self.options.first().map(|(keyword, _)| keyword.into())
    }

    /// Flops or seconds.
    pub fn amount(&mut self, what: &'static str) -> Result<f64, TraceError> {
        let field = self.optional();
        let amount = field.and_then(Field::number);
        amount
            .filter(|amount| (0.0..=limits::AMOUNT).contains(amount))
            .ok_or_else(|| expected(what, field))
    }

    /// A count of elements, or `None` for -1.
    #[inline]
    pub fn count_or_unknown(&mut self, what: &'static str) -> Result<Option<u64>, TraceError> {
        match self.optional() {
            Some(Field::Integer(count @ 0..)) => Ok(Some(count as u64)),
            field => match field.and_then(Field::number) {
                Some(-1.0) => Ok(None),
                Some(count @ 0.0..) => Ok(Some(count as u64)),
                _ => Err(expected(what, field)),
            },
        }
    }

    #[inline]
    pub fn count(&mut self, what: &'static str) -> Result<u64, TraceError> {
        self.count_or_unknown(what)?.ok_or_else(|| expected(what, Some(Field::Integer(-1))))
    }

    /// A word, or any text as a JSON string.
    pub fn string(&mut self, what: &'static str) -> Result<String, TraceError> {
        match self.optional() {
            Some(field @ Field::Text(quoted @ [b'"', ..])) => {
                serde_json::from_slice(quoted).map_err(|_| expected(what, Some(field)))
            }
            Some(field) => Ok(field.text()),
            None => Err(expected(what, None)),
        }
    }

    /// The id that an option gives, if the line has that option.
    #[inline]
    pub fn id_option(&mut self, keyword: Keyword) -> Result<Option<u32>, TraceError> {
        self.option(keyword).map(|field| id(Some(field))).transpose()
    }

    /// The id of the line's communicator.
    #[inline]
    pub fn communicator(&mut self) -> Result<u32, TraceError> {
        Ok(self.id_option(Keyword::Communicator)?.unwrap_or(0))
    }

    /// The ids of a `req=` list, if the line has one.
    pub fn request_ids(&mut self) -> Result<Option<Vec<u32>>, TraceError> {
        let Some(field) = self.option(Keyword::Request) else { return Ok(None) };
        let ids = match field {
            Field::Integer(_) => return Ok(Some(vec![id(Some(field))?])),
            Field::Text(text) => {
                all_consuming(separated_list1(char(','), natural::<_, ()>)).parse(text)
            }
        };
        ids.map(|(_, ids)| Some(ids))
            .map_err(|_| expected("request ids, such as `req=0,1`", Some(field)))
    }

    /// A list such as `0,4-7,16-30:2` of ranks below `ranks`; empty if the field is absent.
    pub fn rank_list(&mut self, ranks: u32) -> Result<RankList, TraceError> {
        let Some(field) = self.optional() else { return Ok(RankList::default()) };
        let text = field.text();
        let tail = (preceded(char('-'), natural), opt(preceded(char(':'), natural)));
        let range = map_opt((natural::<_, ()>, opt(tail)), |(first, tail)| {
            let (last, stride) = tail.unwrap_or((first, None));
            let stride = stride.unwrap_or(1);
            (first <= last && stride > 0).then_some(RankRange { first, last, stride })
        });
        let (_, ranges) = all_consuming(separated_list1(char(','), range))
            .parse(&*text)
            .map_err(|_| expected("a list of ranks, such as `0,4-7,16-30:2`", Some(field)))?;
        match ranges.iter().find(|range| range.last >= ranks) {
            Some(range) => Err(error::no_such_rank(range.last, ranks)),
            None => Ok(RankList(ranges.into())),
        }
    }
}

/// The first word of `text` and what follows it, if that word is up to 18 digits, as most are.
#[inline(always)]
fn small_number(text: &[u8]) -> Option<(i64, &[u8])> {
    let (mut number, mut rest) = (0i64, text);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        number = number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        rest = after;
    }
    let is_whole_word = rest.first().is_none_or(u8::is_ascii_whitespace);
    (is_whole_word && (1..=18).contains(&(text.len() - rest.len()))).then_some((number, rest))
}

/// The id of a communicator, request, window or site.
#[inline]
pub(super) fn id(field: Option<Field<'_>>) -> Result<u32, TraceError> {
    match field {
        Some(Field::Integer(id @ 0..=0xffff_ffff)) => Ok(id as u32),
        _ => Err(expected("an id, a whole number from 0", field)),
    }
}

#[inline]
pub(super) fn tag(field: Option<Field<'_>>) -> Result<i32, TraceError> {
    match field {
        Some(Field::Integer(tag)) if i32::try_from(tag).is_ok() => Ok(tag as i32),
        Some(word) if word.is("any") => Ok(ANY_TAG),
        _ => Err(expected("a tag, a whole number", field)),
    }
}
