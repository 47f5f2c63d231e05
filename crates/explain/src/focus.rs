//! Picks out what was said of one object.

use churnlab_journal::KubernetesEvent;

use crate::Error;
use crate::account::Question;
use crate::explanation::{Speaker, Statement, Testimony};
use crate::log::{Line, LogFile};

/// Karpenter's reasons for Events on pods and Nodes, by how they begin. All on its own kinds are its.
const KARPENTERS: [&str; 13] = [
    "InsufficientCapacityError",
    "FailedConsistencyCheck",
    "Nominated",
    "Disrupt",
    "Unconsolidatable",
    "Consolidation",
    "FailedDraining",
    "TerminationGracePeriod",
    "Spot",
    "Instance",
    "TerminatingOnInterruption",
    "AwaitingVolumeDetachment",
    "NodeRepair",
];

pub(crate) enum Focus<'a> {
    Node {
        claim: Option<&'a str>,
        node: Option<&'a str>,
        pass: Option<&'a str>,
    },
    /// Every line about them has the `needle`. The test takes `namespace/name`.
    Pods {
        needle: &'a str,
        is_one: &'a dyn Fn(&str) -> bool,
    },
    Pool(&'a str),
}

impl Focus<'_> {
    /// `visit` also gets each line that is quoted. `origin` is taken off their times.
    pub(crate) fn hear_logs(
        &self,
        files: &[LogFile],
        origin: i64,
        testimony: &mut Testimony,
        mut visit: impl FnMut(&Line),
    ) -> Result<(), Error> {
        let needles = match *self {
            Self::Node { claim, node, pass } => {
                Vec::from_iter([claim, node, pass].into_iter().flatten())
            }
            Self::Pods { needle, .. } | Self::Pool(needle) => vec![needle],
        };
        for file in files {
            file.for_each_line(|text| {
                let line = needles
                    .iter()
                    .any(|needle| text.contains(needle))
                    .then(|| Line::parse(text))
                    .flatten();
                if let Some((question, line)) =
                    line.and_then(|line| Some((self.question_of(&line)?, line)))
                {
                    visit(&line);
                    testimony.add(Statement {
                        at: line.at - origin,
                        speaker: Speaker::KarpenterLog,
                        question,
                        text: line.quoted(),
                    });
                }
            })?;
        }
        Ok(())
    }

    fn question_of(&self, line: &Line) -> Option<Question> {
        match *self {
            Self::Pods { is_one, .. } => {
                line.pods().iter().any(|pod| is_one(pod)).then_some(Question::Wait)
            }
            Self::Pool(pool) => (line.name("NodePool")? == pool
                && line.name("NodeClaim").is_none())
            .then_some(Question::Offer),
            Self::Node { claim, node, pass } => {
                let is_it = |name: &str| [claim, node].contains(&Some(name));
                let is_its_pass = pass.is_some() && line.text("reconcileID").as_deref() == pass;
                if line.disrupted().iter().any(|name| is_it(name)) {
                    Some(if line.is_disruption() { Question::Removal } else { Question::Stay })
                } else if ["NodeClaim", "Node"]
                    .iter()
                    .filter_map(|kind| line.name(kind))
                    .any(|name| is_it(&name))
                {
                    line.question()
                } else if is_its_pass
                    && (line.is_disruption() || line.message == "found provisionable pod(s)")
                {
                    Some(Question::Launch)
                } else {
                    (is_its_pass && line.message.contains("would breach limits"))
                        .then_some(Question::Flavor)
                }
            }
        }
    }

    pub(crate) fn hear_event(&self, at: i64, event: &KubernetesEvent, testimony: &mut Testimony) {
        let KubernetesEvent { kind, reason, message, .. } = event;
        let is_karpenters = ["NodeClaim", "NodePool"].contains(&kind.as_str())
            || KARPENTERS.iter().any(|start| reason.starts_with(start))
            || ["Failed to schedule pod", "Evicted pod"]
                .iter()
                .any(|start| message.starts_with(start));
        let Some(question) = self.question_of_event(event).filter(|_| {
            !event.is_routine() && !message.starts_with("Status condition transitioned")
        }) else {
            return;
        };
        // A claim and its Node get the same Events, so those name neither.
        let about = if kind == "Pod" { format!(" on {}", event.object()) } else { String::new() };
        let text = format!(
            "{reason}{about}: {}",
            message.replace("Disrupting NodeClaim:", "Disrupting Node:")
        );
        let speaker = if is_karpenters { Speaker::KarpenterEvent } else { Speaker::Kubernetes };
        testimony.add(Statement { at: at - at.rem_euclid(1000), speaker, question, text });
    }

    fn question_of_event(
        &self,
        KubernetesEvent { kind, namespace, name, reason, message, warning }: &KubernetesEvent,
    ) -> Option<Question> {
        match *self {
            Self::Pool(pool) => (kind == "NodePool" && name == pool).then_some(Question::Offer),
            Self::Pods { is_one, .. }
                if kind == "Pod"
                    && is_one(&format!("{}/{name}", namespace.as_deref().unwrap_or_default())) =>
            {
                match reason.as_str() {
                    "Evicted"
                    | "Preempted"
                    | "Preempting"
                    | "TaintManagerEviction"
                    | "NodeNotReady"
                    | "Disrupted" => (!message.starts_with("Cancelling")).then_some(Question::Move),
                    _ => (*warning || ["Nominated", "Scheduled"].contains(&reason.as_str()))
                        .then_some(Question::Wait),
                }
            }
            Self::Pods { .. } => None,
            Self::Node { claim, .. } if reason == "Nominated" => {
                let mut places =
                    message.split([' ', ',']).filter_map(|word| word.strip_prefix("nodeclaim/"));
                places.any(|place| Some(place) == claim).then_some(Question::Launch)
            }
            Self::Node { claim, node, .. }
                if kind == "NodeClaim" && claim == Some(name)
                    || kind == "Node" && node == Some(name) =>
            {
                match reason.as_str() {
                    "DisruptionLaunching" => Some(Question::Launch),
                    "InsufficientCapacityError"
                    | "NodeClassNotReady"
                    | "FailedConsistencyCheck" => Some(Question::Flavor),
                    "DisruptionBlocked"
                    | "Unconsolidatable"
                    | "ConsolidationRejected"
                    | "FailedDraining"
                    | "NodeNotReady"
                    | "SpotRebalanceRecommendation"
                    | "NodeRepairBlocked" => Some(Question::Stay),
                    _ => ["DisruptionTerminating", "Spot", "Instance", "Terminat"]
                        .iter()
                        .any(|it| reason.starts_with(it))
                        .then_some(Question::Removal),
                }
            }
            Self::Node { .. } => None,
        }
    }
}
