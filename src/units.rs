//! Physical quantities, parsed and printed in one place.
//!
//! Each holds its value in the base unit: seconds, bytes, flops. Whatever is printed can be read
//! back, as can SimGrid's spellings. Case matters, because `Gbps` and `GBps` differ by a factor of eight.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, RangeInclusive, Sub};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a figure of a platform or a model may be, unless it is 0. Times worked out from such figures
/// never overflow.
pub(crate) const FIGURES: RangeInclusive<f64> = 1e-30..=1e30;

/// Text that is not a quantity of the kind asked for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not {expected}")]
pub struct UnitError {
    /// What was written.
    pub text: String,
    /// The kind of quantity, with examples.
    pub expected: &'static str,
}

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(
            Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
        )]
        #[serde(transparent)]
        pub struct $name(pub f64);

        impl $name {
            /// Nothing.
            pub const ZERO: Self = Self(0.0);

            /// The larger of the two.
            pub fn max(self, other: Self) -> Self {
                Self(self.0.max(other.0))
            }

            /// The smaller of the two.
            pub fn min(self, other: Self) -> Self {
                Self(self.0.min(other.0))
            }
        }
    };
}

macro_rules! amount {
    ($(#[$doc:meta])* $name:ident, $unit:path, $expected:literal) => {
        quantity!($(#[$doc])* $name);

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl Mul<f64> for $name {
            type Output = Self;
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl Div<f64> for $name {
            type Output = Self;
            fn div(self, divisor: f64) -> Self {
                Self(self.0 / divisor)
            }
        }

        impl Div for $name {
            type Output = f64;
            fn div(self, other: Self) -> f64 {
                self.0 / other.0
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
                parts.fold(Self::ZERO, Add::add)
            }
        }

        impl FromStr for $name {
            type Err = UnitError;
            fn from_str(text: &str) -> Result<Self, UnitError> {
                parse(text, $unit, $expected).map(Self)
            }
        }
    };
}

quantity!(
    /// An instant of simulated time, in seconds from the start.
    Time
);
amount!(
    /// A length of simulated time, in seconds.
    Duration, time_unit, "a duration, such as 50us, 1.5ms or 2s"
);
amount!(
    /// Bytes a second.
    Bandwidth, bandwidth_unit, "a bandwidth, such as 100Gbps (bits) or 12.5GBps (bytes)"
);
amount!(
    /// Flops a second.
    Speed, flop_unit, "a speed, such as 10Gf or 1e10"
);
amount!(
    /// An amount of computation.
    Flops, flop_unit, "a number of flops, such as 2Mf or 2e6"
);

/// An amount of data.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(transparent)]
pub struct Bytes(pub u64);

impl Time {
    /// Later than any event.
    pub const NEVER: Self = Self(f64::INFINITY);

    /// The time since the start of the simulation.
    pub fn elapsed(self) -> Duration {
        Duration(self.0)
    }
}

impl Add<Duration> for Time {
    type Output = Self;
    fn add(self, duration: Duration) -> Self {
        Self(self.0 + duration.0)
    }
}

impl Sub for Time {
    type Output = Duration;
    fn sub(self, earlier: Self) -> Duration {
        Duration(self.0 - earlier.0)
    }
}

impl Div<Speed> for Flops {
    type Output = Duration;
    fn div(self, speed: Speed) -> Duration {
        Duration(self.0 / speed.0)
    }
}

/// Totals of bytes saturate: they are only reported, and must not wrap around.
impl AddAssign for Bytes {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }
}

impl Sum for Bytes {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        Self(parts.fold(0, |sum, part| sum.saturating_add(part.0)))
    }
}

impl FromStr for Bytes {
    type Err = UnitError;
    fn from_str(text: &str) -> Result<Self, UnitError> {
        let unit = |unit: &str| prefix(unit.strip_suffix('B')?);
        parse(text, unit, "a size, such as 512, 64KiB or 1MB").map(|bytes| Self(bytes as u64))
    }
}

/// A finite number that is not negative, followed by a unit or by nothing.
fn parse(
    text: &str,
    unit: impl Fn(&str) -> Option<f64>,
    expected: &'static str,
) -> Result<f64, UnitError> {
    let trimmed = text.trim();
    fast_float2::parse_partial::<f64, _>(trimmed)
        .ok()
        .and_then(|(number, length)| match trimmed[length..].trim_start() {
            "" => Some(number),
            suffix => Some(number * unit(suffix)?),
        })
        .filter(|value| value.is_finite() && *value >= 0.0)
        .ok_or_else(|| UnitError { text: text.to_owned(), expected })
}

const DECIMAL: [&str; 9] = ["", "k", "M", "G", "T", "P", "E", "Z", "Y"];
const BINARY: [&str; 9] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"];
const SPELLED: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"];

fn power(base: f64, prefixes: &[&str], prefix: &str) -> Option<f64> {
    let exponent = prefixes.iter().position(|known| *known == prefix)?;
    Some(base.powi(exponent as i32))
}

fn prefix(prefix: &str) -> Option<f64> {
    power(1000.0, &DECIMAL, prefix).or_else(|| power(1024.0, &BINARY, prefix))
}

fn time_unit(unit: &str) -> Option<f64> {
    Some(match unit {
        "ps" => 1e-12,
        "ns" => 1e-9,
        "us" | "µs" | "μs" => 1e-6,
        "ms" => 1e-3,
        "s" => 1.0,
        "m" => 60.0,
        "h" => 3600.0,
        "d" => 86_400.0,
        "w" => 604_800.0,
        _ => return None,
    })
}

fn bandwidth_unit(unit: &str) -> Option<f64> {
    let amount = unit.strip_suffix("ps").or(unit.strip_suffix("/s"))?;
    match amount.strip_suffix('B') {
        Some(bytes) => prefix(bytes),
        None => Some(prefix(amount.strip_suffix('b').or(amount.strip_suffix("bit"))?)? / 8.0),
    }
}

fn flop_unit(unit: &str) -> Option<f64> {
    match unit.strip_suffix("flops") {
        Some("zetta") => Some(1e21),
        Some(spelled) => power(1000.0, &SPELLED, spelled),
        None => {
            let endings = ["f", "flop", "flop/s"];
            power(1000.0, &DECIMAL, endings.iter().find_map(|ending| unit.strip_suffix(ending))?)
        }
    }
}

/// The ending of a noun that follows `count`.
pub(crate) fn plural(count: u64) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// `value` with four significant digits, in the largest of `scales` that it reaches.
fn scaled(value: f64, scales: &[(f64, &str)]) -> (String, usize) {
    let reached = |(scale, _): &(f64, &str)| value.abs() >= scale * 0.999_95;
    let index = scales.iter().rposition(reached).unwrap_or(0);
    let number = value / scales[index].0;
    let decimals = [9.9995, 99.995, 999.95].iter().filter(|limit| number.abs() < **limit).count();
    (format!("{number:.decimals$}"), index)
}

/// Writes `value` with a decimal prefix before `unit`, and without trailing zeros.
fn write_prefixed(out: &mut fmt::Formatter<'_>, value: f64, unit: &str) -> fmt::Result {
    let scales: [(f64, &str); 9] = std::array::from_fn(|i| (1000f64.powi(i as i32), DECIMAL[i]));
    let (number, index) = scaled(value, &scales);
    let number = match number.contains('.') {
        true => number.trim_end_matches('0').trim_end_matches('.'),
        false => &number,
    };
    out.pad(&format!("{number} {}{unit}", DECIMAL[index]))
}

impl fmt::Display for Duration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SCALES: [(f64, &str); 4] = [(1e-9, "ns"), (1e-6, "us"), (1e-3, "ms"), (1.0, "s")];
        if self.0 == 0.0 {
            return out.pad("0 s");
        }
        let (number, index) = scaled(self.0, &SCALES);
        out.pad(&format!("{number} {}", SCALES[index].1))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.elapsed().fmt(out)
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_prefixed(out, self.0 as f64, "B")
    }
}

impl fmt::Display for Bandwidth {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_prefixed(out, self.0 * 8.0, "b/s")
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_prefixed(out, self.0, "flop/s")
    }
}

impl fmt::Display for Flops {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_prefixed(out, self.0, "flop")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_simgrid_spellings() {
        assert_eq!("100Gbps".parse(), Ok(Bandwidth(12.5e9)));
        assert_eq!("1KiBps".parse(), Ok(Bandwidth(1024.0)));
        assert_eq!("2EBps".parse(), Ok(Bandwidth(2e18)));
        assert_eq!(".5ms".parse(), Ok(Duration(5e-4)));
        assert_eq!("2.4E-5".parse(), Ok(Duration(2.4e-5)));
        assert_eq!("3gigaflops".parse(), Ok(Speed(3e9)));
        assert_eq!("64KiB".parse(), Ok(Bytes(65_536)));
    }

    #[test]
    fn reads_what_it_prints() {
        fn again<T: FromStr + fmt::Display + PartialEq>(value: T) -> bool {
            value.to_string().parse().is_ok_and(|read: T| read == value)
        }
        assert!(again(Bandwidth(12.5e9)) && again(Duration(0.5)) && again(Bytes(1_500_000)));
        assert!(again(Speed(1e10)) && again(Flops(2e6)));
        for text in ["100Gb/s", "100 Gbit/s", "12.5GB/s"] {
            assert_eq!(text.parse(), Ok(Bandwidth(12.5e9)));
        }
    }

    #[test]
    fn refuses_what_could_be_misread() {
        for text in ["1 000MBps", "1KBps", "1MB", "-1", "nan", "inf", "1,5GBps", ""] {
            assert!(text.parse::<Bandwidth>().is_err(), "{text}");
        }
    }

    #[test]
    fn prints_four_significant_digits() {
        assert_eq!(Duration(1.2041e-3).to_string(), "1.204 ms");
        assert_eq!(Duration(0.999_99).to_string(), "1.000 s");
        assert_eq!(Duration(12_345.6).to_string(), "12346 s");
        assert_eq!(Bandwidth(12.5e9).to_string(), "100 Gb/s");
        assert_eq!(Bytes(1_500_000).to_string(), "1.5 MB");
        assert_eq!(Bytes(0).to_string(), "0 B");
    }
}
