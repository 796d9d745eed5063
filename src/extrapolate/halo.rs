//! Sees a halo outgrow its subdomain.
//!
//! A program that exchanges its halo axis by axis passes on what it has just received, so with a halo
//! of thickness `h` round a subdomain of side `L`, each axis's messages are `1 + 2h/L` times those of
//! the axis before. In strong scaling `L` shrinks. Once it is below `h` the halo takes another hop,
//! and the program makes calls that no recording has.

use super::error::{ExtrapolationError, Refusal};
use super::grid::{Axes, Grid};
use super::growth::SizeLaws;
use super::layout::Family;
use super::program::Class;
use super::recording::Recording;

/// Below this, unequal faces are as likely to come from rounding.
const THINNEST: f64 = 0.05;

pub(super) fn check(
    small: &Recording,
    large: &Recording,
    laws: &SizeLaws,
    target: &Grid,
) -> Result<(), ExtrapolationError> {
    let (before, recorded) = (&small.layout.grid, &large.layout.grid);
    let (Some(earlier), Some(now)) = (thickness(small, laws), thickness(large, laws)) else {
        return Ok(());
    };
    // Faces also differ if subdomains are not cubes, but then by as much on any grid of one shape.
    let has_one_shape = recorded.distortion(before, Axes::ALL) == 1.0;
    let grows = now / earlier > stretch(before, recorded).sqrt();
    let then = now * stretch(recorded, target);
    if large.layout.family == Family::Halo
        && has_one_shape
        && grows
        && now > THINNEST
        && then.ceil() > now.ceil()
    {
        return Err(Refusal::ThickHalo { recorded: large.ranks(), now, ranks: target.ranks(), then }
            .help("take fewer ranks, or record a larger problem; on this one, more ranks mostly add communication"));
    }
    Ok(())
}

/// The most that any axis grows.
fn stretch(from: &Grid, to: &Grid) -> f64 {
    let ratios =
        from.extents().iter().zip(to.extents()).map(|(from, to)| f64::from(*to) / f64::from(*from));
    ratios.fold(0.0, f64::max)
}

/// `h/L`, if the program sends faces along two axes or more, and no edges.
fn thickness(recording: &Recording, laws: &SizeLaws) -> Option<f64> {
    let mut faces = Vec::new();
    for &(class, size) in recording.sizes.sums.keys() {
        match (class, size) {
            (Class::Message { crossed, .. }, _) if crossed.len() > 1 => return None,
            (Class::Message { crossed, tag: None }, None) if crossed.len() == 1 => {
                faces.extend(laws.varying(recording, class).mean());
            }
            _ => {}
        }
    }
    faces.sort_by(f64::total_cmp);
    let [smallest, .., largest] = faces[..] else { return None };
    Some(((largest / smallest).powf(1.0 / (faces.len() - 1) as f64) - 1.0) / 2.0)
}
