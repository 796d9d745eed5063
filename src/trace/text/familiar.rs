//! The scanner's inner loop, which takes computations and the lines that the dictionary predicts.

use crate::trace::draft::{Dictionary, LineId, Pen, Prefix, WINDOW};
use crate::trace::limits;
use crate::trace::source::lines::PADDING;

/// The part that is being written, and what its next line probably looks like.
#[derive(Debug)]
pub(super) struct OpenPen {
    pub part: u32,
    pub pen: Pen,
    /// What comes before the amount of a computation.
    compute: Prefix,
    compute_length: usize,
    /// Its last line other than a computation, and the generation of the dictionary that has it.
    last: Option<(LineId, u32)>,
}

impl OpenPen {
    pub fn new(part: u32, pen: Pen) -> Self {
        Self { part, pen, compute: Prefix::NEVER, compute_length: 0, last: None }
    }

    /// Notes what the line of a computation starts with.
    pub fn learn_compute(&mut self, start: &[u8]) {
        if start.len() < WINDOW {
            self.compute = Prefix::of(start);
            self.compute_length = start.len();
        }
    }

    fn last_in(&self, dictionary: &Dictionary) -> Option<LineId> {
        self.last.filter(|(_, generation)| *generation == dictionary.generation()).map(|(id, _)| id)
    }

    /// Notes that the line `id` has come after the last one.
    pub fn follow(&mut self, id: LineId, dictionary: &mut Dictionary) {
        self.last_in(dictionary).inspect(|last| dictionary.link(*last, id));
        self.last = Some((id, dictionary.generation()));
    }

    /// Takes the computations and the predicted lines that `text` starts with, and returns the rest.
    /// The padding of a chunk is neither.
    #[inline(never)]
    pub fn familiar_lines<'t>(&mut self, mut text: &'t [u8], dictionary: &Dictionary) -> &'t [u8] {
        let (compute, start) = (self.compute, self.compute_length % WINDOW);
        let mut last = self.last_in(dictionary).unwrap_or_default();
        let mut next = dictionary.line(last).successor;
        let mut predicted = dictionary.line(next);
        // With a view of fixed size, no index into it needs a check.
        while let Some(view) = text.first_chunk::<PADDING>()
            && let Some(window) = view.first_chunk()
        {
            if dictionary.starts(predicted, window, text) {
                self.pen.known_line(predicted.word);
                text = &text[predicted.length as usize..];
                last = next;
                next = predicted.successor;
                predicted = dictionary.line(next);
            } else if !compute.starts(window) {
                break;
            } else if let Some((flops, digits @ ..=8)) = whole_number(&view[start..])
                && view[start + digits] == b'\n'
            {
                self.pen.whole_flops(flops);
                text = &text[start + digits + 1..];
            } else if let Some(rest) = computation(&text[start..], &mut self.pen) {
                text = rest;
            } else {
                break;
            }
        }
        self.last = Some((last, dictionary.generation()));
        text
    }
}

/// Takes any amount, any site, and the end of the line. Returns what follows.
#[inline(never)]
fn computation<'t>(text: &'t [u8], pen: &mut Pen) -> Option<&'t [u8]> {
    let (flops, length) = match whole_number(text) {
        Some((flops, digits)) if text[digits] <= b' ' => (flops.into(), digits),
        _ => fast_float2::parse_partial(text).ok().filter(|(flops, _)| is_amount(flops))?,
    };
    let (site, rest) = match text[length..].strip_prefix(b" at=") {
        Some(id) => whole_number(id).map(|(site, digits)| (Some(site), &id[digits..]))?,
        None => (None, &text[length..]),
    };
    let rest = rest.strip_prefix(b"\n").or_else(|| rest.strip_prefix(b"\r\n"))?;
    site.inspect(|site| pen.site(*site));
    pen.compute(flops);
    Some(rest)
}

pub(super) fn is_amount(flops: &f64) -> bool {
    (0.0..=limits::AMOUNT).contains(flops)
}

/// The value of the first digits of `text`, up to eight, and how many they are. It works on all
/// eight bytes at once, since a loop would end at an unpredictable point.
#[inline(always)]
pub(super) fn whole_number(text: &[u8]) -> Option<(u32, usize)> {
    const ONES: u64 = u64::MAX / 255;
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (ONES * u64::from(b'0'));
    // Adding 118 sets the top bit of any byte from 10 up.
    let others = (digits | digits.wrapping_add(ONES * 118)) & (ONES << 7);
    let count = others.trailing_zeros() / 8;
    // With leading zeros shifted in, neighbours are joined: into pairs, fours, and the whole.
    let digits = digits.checked_shl(64 - 8 * count)?;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, count as usize))
}

#[cfg(test)]
mod tests {
    use super::whole_number;

    #[test]
    fn reads_digits_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut byte =
                || if random.u8(..5) == 0 { random.u8(..) } else { random.u8(b'0'..=b'9') };
            let text: [u8; 9] = std::array::from_fn(|_| byte());
            let count = text[..8].iter().take_while(|byte| byte.is_ascii_digit()).count();
            let value = std::str::from_utf8(&text[..count]).unwrap().parse().ok();
            assert_eq!(whole_number(&text), value.map(|value| (value, count)), "{text:?}");
        }
    }
}
