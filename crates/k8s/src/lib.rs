//! What the lab knows of Kubernetes and of Karpenter's API: quantities, labels, kinds, and the scheduler's basic rules.

pub mod autoscaler;
mod default_spread;
mod duration;
mod json;
pub mod karpenter;
pub mod kinds;
pub mod labels;
mod quantity;
mod requests;
mod schedule;
mod scheduling;
mod volume;

pub use default_spread::{DefaultSpread, add_default_spreads};
pub use duration::{DurationError, format_duration, parse_duration};
pub use json::{figure, spelled};
pub use quantity::{
    ApiResources, Millibytes, NATIVE_RESOURCES, Quantity, QuantityError, Resources, add_resources,
    amount, is_millibytes, resources_from_api,
};
pub use requests::{lasting_containers, pod_limit, pod_requests, with_pod_slot};
pub use schedule::{Rhythm, Schedule};
pub use scheduling::{HostPort, PortRule, expression_holds, label_terms, matches_terms, tolerates};
pub use volume::{ABSENT_DRIVER, absent_disk};
