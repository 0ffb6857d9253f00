//! The port checks, small devices, other targets and other libraries.

#[path = "../support/mod.rs"]
pub mod support;

mod defects;
mod devices;
mod guide;
mod libraries;
mod split;
