//! What the user can say about a trace that its files do not.

use std::ops::RangeInclusive;

use crate::units::{Bytes, Speed};

/// A generation of the trace format.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Expectation, parse_err_fn = unknown_dialect)]
pub enum Dialect {
    /// Ranks have names, such as `p0`; until 2012.
    Named,
    /// Messages have no tag; 2012 to 2018.
    Classic,
    /// What SimGrid writes since 2018.
    Tagged,
    /// mpireplay's own: the tagged dialect with communicators, request ids and windows.
    Native,
}

type Expectation = &'static str;

fn unknown_dialect(_name: &str) -> Expectation {
    "expected named, classic, tagged or native"
}

impl Dialect {
    pub(super) fn has_tags(self) -> bool {
        matches!(self, Self::Tagged | Self::Native)
    }
}

/// How to read a trace.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ReadOptions {
    /// The dialect; by default it is worked out.
    pub dialect: Option<Dialect>,
    /// The number of ranks; by default the highest one with a line, plus one.
    pub ranks: Option<u32>,
    /// The size of an element of any derived datatype; by default such a trace is refused.
    pub derived_bytes: Option<Bytes>,
    /// Whether to skip calls that are unknown or not modelled, instead of refusing the trace.
    pub skip_unmodelled: bool,
    /// The speed at which the time between calls becomes computation, in OTF2 and DUMPI; by default
    /// [`Self::TRACED_SPEED`].
    pub traced_speed: Option<Speed>,
}

impl ReadOptions {
    /// That of the built-in platforms, on which a computation then takes as long as it did.
    pub const TRACED_SPEED: Speed = Speed(1e10);
    /// Flops are whole numbers of 64 bits, which at these speeds hold a microsecond and a week.
    pub const TRACED_SPEEDS: RangeInclusive<Speed> = Speed(1e6)..=Speed(1e13);
}
