//! Fault injection: what it catches, what it lets pass, and that its ids repeat.

#[path = "../support/mod.rs"]
pub mod support;

mod loops;
mod planted;
mod storage;
mod walkthrough;
