//! What a run needs: one variant of a scenario as a plan, with its steps, conditions and faults.

mod amendment;
mod arrivals;
mod billing;
mod causes;
mod cloud;
mod condition;
mod contradiction;
mod describe;
mod doubt;
mod end_state;
mod expand;
mod extent;
mod fault;
mod field_path;
mod findings;
mod fork;
mod load;
mod manifest;
mod matching;
mod metrics;
pub mod node_class;
mod plan;
mod provider;
pub mod start;
mod starting_node;
mod step;
pub mod taint;
pub mod whatif;
pub mod words;

pub use amendment::Amendment;
pub use arrivals::RandomArrivals;
pub use billing::{Billing, Commitment, Usage};
pub use causes::Cause;
pub use cloud::{CloudPlan, ForeignPrices, Pick};
pub use condition::{Condition, Criteria, FieldTest, Op, Operand, Probe, Selection, Subject};
pub use doubt::{Doubt, DoubtKind};
pub use extent::{all_of, length_of};
pub use fault::{
    A_FAULT, AWS_CALLS, AwsEffect, CallTrouble, Effect, FAULT, FAULT_TYPES, Fault, FaultTargets,
    FaultType, Hiding, Mishap, Scope, Timing,
};
pub use field_path::{PathError, suggestion};
pub use findings::FindingKind;
pub use fork::Fork;
pub use load::{REPLAYED, RUNS_FOR};
pub use manifest::{Manifest, ObjectRef};
pub use matching::path_segments;
pub use metrics::{AWS_CALLS_OF_ONE_KIND, FLAVOR_LAUNCHED, METRICS, Metric, Unit};
pub use plan::{
    Coordinate, FixedNode, Identity, KarpenterPlan, KubernetesPlan, Plan, PodBehaviour, PodLife,
    PodRule, Scenario, StartingNode,
};
pub use provider::{
    Build, CustomProvider, Feature, GENERATED_FOR, PATCHED, Profile, Provider, profiles,
};
pub use starting_node::chosen_labels;
pub use step::{
    Action, Facts, KarpenterOptions, Load, Pin, PinBy, PinRule, Round, Step, for_each_action,
};
pub use taint::Taint;
