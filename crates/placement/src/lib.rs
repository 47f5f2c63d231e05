//! Whether a pod can run on a flavor in a pool, and if not, why not.
//!
//! [`Pool::sift`] is the one answer to that, for predictions, findings and explanations alike. It follows Karpenter's rules by
//! arithmetic, and never decides anything in a run.

mod constraint;
mod machine;
mod obstacle;
mod overlay;
mod pool;
mod repack;
mod resources;
mod sift;
mod topology;
mod trial_nodes;
mod workload;

pub use constraint::{Constraint, Source};
pub use machine::{Machine, Offer};
pub use obstacle::{Mismatch, Obstacle, Shortfall};
pub use overlay::Overlay;
pub use pool::{Market, Pool};
pub use repack::{NewNode, Repacking, Rules, Stranded};
pub use resources::{copies, size, subtract};
pub use topology::{Cluster, Host, Objection};
pub use trial_nodes::TrialNode;
pub use workload::{Workload, or_empty, selects};
