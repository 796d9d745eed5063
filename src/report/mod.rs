//! Results as text. Each format is one module, and nothing here simulates.
//!
//! What a result says to people is settled once, by its [`outline`]. The [`terminal`], [`markdown`]
//! and [`html`] only choose how that looks.

pub mod actions;
pub mod csv;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod outline;
pub mod paje;
pub mod perfetto;
pub mod simgrid_log;
pub mod stream;
pub mod terminal;

pub use outline::{Report, Troubles};
