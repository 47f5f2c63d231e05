//! Which of the cluster's Events are the run's, and not those of its boot or of the building of its layout.

use std::collections::HashSet;

use churnlab_journal::KubernetesEvent;

use crate::CANARY_PREFIX;

#[derive(Clone, Default)]
pub(crate) struct EventFilter {
    is_keeping: bool,
    /// A repeat of an Event only raises its count.
    uids: HashSet<String>,
    /// The names of kind's own nodes, pods and workloads, with their namespaces.
    bystanders: HashSet<(Option<String>, String)>,
    /// The uids of the nodes and pods that the lab has put in place.
    laid_out: HashSet<String>,
    /// Until time zero, the scheduler may still be reporting the nodes that the lab had cordoned.
    is_uncordoning: bool,
}

impl EventFilter {
    pub(crate) fn keep(&mut self, is_keeping: bool) {
        self.is_keeping = is_keeping;
    }

    pub(crate) fn add_bystanders(&mut self, names: impl Iterator<Item = (Option<String>, String)>) {
        self.bystanders.extend(names);
    }

    pub(crate) fn begin_uncordoning(&mut self, laid_out: impl IntoIterator<Item = String>) {
        (self.is_keeping, self.is_uncordoning) = (true, true);
        self.laid_out.extend(laid_out);
    }

    pub(crate) fn end_uncordoning(&mut self) {
        self.is_uncordoning = false;
    }

    /// `about` is the uid of the object that the Event concerns.
    pub(crate) fn admits(&mut self, uid: String, about: &str, event: &KubernetesEvent) -> bool {
        // By prefix, since an Event may arrive before the pod that it is about.
        let is_about = |(namespace, name): &(Option<String>, String)| {
            (namespace.is_none() || *namespace == event.namespace) && event.name.starts_with(name)
        };
        let is_from_layout = match event.reason.as_str() {
            "RegisteredNode" => self.laid_out.contains(about),
            "FailedScheduling" => {
                self.laid_out.contains(about)
                    || self.is_uncordoning && event.message.contains("were unschedulable")
            }
            _ => self.is_uncordoning && !event.warning && self.laid_out.contains(about),
        };
        self.is_keeping
            && !is_from_layout
            && !event.name.starts_with(CANARY_PREFIX)
            && !self.bystanders.iter().any(is_about)
            // Only its repeats tell a refusal that lasts from one that the next try got past.
            && (self.uids.insert(uid) || event.is_failed_creation())
    }
}
