//! Reads churnlab scenarios and turns them into plans.
