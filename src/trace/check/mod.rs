//! Faults that a trace shows by itself, without a platform.

mod channels;
mod collectives;
mod messages;

pub use collectives::collective_faults;
pub use messages::message_faults;
