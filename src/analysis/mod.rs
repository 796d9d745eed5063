//! Observers that make sense of a replay as it unfolds. None of them keeps the whole run.

mod links;
mod path;
mod picture;
mod roster;
mod timeline;
mod waits;

pub use links::{LinkLoad, LinkUse};
pub use path::{Breakdown, Path, PathRecorder, Site, Step, Stretch, Weight};
pub use picture::{Lanes, Occupation, Picture, SizeClass, Span};
pub use roster::Roster;
pub use timeline::{Call, Cut, Event, FOLLOWED_LINKS, Timeline};
pub use waits::{WaitMeter, Waits};
