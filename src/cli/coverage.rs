//! The options of `make` that measure coverage.
