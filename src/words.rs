//! Counts and shares as people read them, so that every message and table spells them alike.

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 rank`, `4,096 ranks`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), crate::units::plural(count))
}

/// A share of a whole, where 1 is all: `12.3 %`.
pub fn percent(share: f64) -> String {
    let share = if share.is_finite() { share } else { 0.0 };
    format!("{} %", unsigned_zero(&format!("{:.1}", share * 100.0)))
}

/// A relative change, where 1 is a doubling: `+12.34 %`.
pub fn signed_percent(change: f64) -> String {
    format!("{} %", unsigned_zero(&format!("{:+.2}", change * 100.0)))
}

/// A number as it was formatted, but without its sign if it was rounded to zero.
pub(crate) fn unsigned_zero(number: &str) -> &str {
    let digits = number.trim_start_matches(['+', '-']);
    if digits.chars().all(|digit| matches!(digit, '0' | '.')) { digits } else { number }
}

/// The user's text without the characters that would command a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_that_rounds_to_zero_has_no_sign() {
        assert_eq!([-1e-7, 1e-7, -0.0].map(signed_percent), ["0.00 %"; 3]);
        assert_eq!([-1e-4, 0.1].map(signed_percent), ["-0.01 %", "+10.00 %"]);
        assert_eq!([-1e-7, -0.1, f64::NAN].map(percent), ["0.0 %", "-10.0 %", "0.0 %"]);
    }
}
