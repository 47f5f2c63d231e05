//! The lab clock, which skips the time that a cluster spends waiting.
