//! Which values of a variable to run, and the map that the runs make.

mod axis;
mod map;
mod search;

pub use axis::{Axis, AxisError, Scale};
pub use map::{Line, Map, Point, Span};
pub use search::{Seen, next_probes, predicted_edges};
