//! From results to what people and tools read.

pub mod log;
