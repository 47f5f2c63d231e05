//! Draws churnlab results for the terminal, the browser and CI.
