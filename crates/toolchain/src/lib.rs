//! Fetches, builds and caches the programs that churnlab runs.
