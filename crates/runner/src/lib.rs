//! Replays one churnlab plan on a fresh cluster.
