//! From results to what people and tools read, and back from logs and result files.

pub mod capture;
pub mod identity;
pub mod junit;
pub mod log;
pub mod saved;
