//! Observers that make sense of a replay as it unfolds. None of them keeps the whole run.

mod both;
mod ledger;
mod links;
mod meetings;
mod path;
mod picture;
mod profile;
mod roster;
mod timeline;
mod waits;

pub use both::Both;
pub use ledger::{Code, Culprit};
pub use links::{LinkLoad, LinkUse};
pub use path::{Breakdown, Path, PathRecorder, Place, Step, Stretch, Weight};
pub use picture::{Lanes, Occupation, Picture, SizeClass, Span};
pub use profile::{Profile, Profiler, Usage};
pub use roster::Roster;
pub use timeline::{Call, CallWait, Cut, Event, FOLLOWED_LINKS, Timeline};
pub use waits::{Wait, WaitKind, WaitMeter, Waits};
