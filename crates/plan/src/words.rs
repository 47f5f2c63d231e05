//! The words in which a scenario writes the choices of a plan.

use churnlab_documents::{vocabulary, words};

use crate::{Pick, PinBy, PinRule};

words!(Pick, "way to pick", { "cheapest" => Self::Cheapest, "first-by-name" => Self::FirstByName });
words!(PinRule, "rule", {
    "any" => Self::Any,
    "allocatable" => Self::Allocatable,
    "free" => Self::Free,
    "scheduler" => Self::Scheduler,
});
words!(PinBy, "way to pin", { "hostname" => Self::Hostname, "nodeName" => Self::NodeName });

vocabulary!(Arrivals, "kind of arrivals", { "paced" => Paced, "random" => Random });
vocabulary!(Settling, "thing to settle", { "everything" => Everything, "nodes" => Nodes, "churn" => Churn });
