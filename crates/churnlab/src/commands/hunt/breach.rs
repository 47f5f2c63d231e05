//! The ways in which a case can go wrong, and the scenario that asks about one.

use churnlab_explore::hunt::{Figure, Twist};
use churnlab_plan::{Cause, Condition, FindingKind, Op, Operand, Plan, Probe, Scenario, Subject};
use serde::{Deserialize, Serialize};
use serde_json::from_value;

const DISAGREEMENT: &str = "runs-disagree";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Breach {
    /// A finding, and the way in which it breaks a promise.
    Promise(FindingKind, String),
    /// A twist changes how many pods run.
    Twist(Twist),
    /// The release of `--against` gives another figure.
    Release(Figure),
}

impl Breach {
    pub(super) fn named(kind: &str, cause: &str) -> Option<Self> {
        if kind != DISAGREEMENT {
            return Some(Self::Promise(from_value(kind.into()).ok()?, cause.to_owned()));
        }
        from_value(cause.into())
            .map(Self::Twist)
            .or(from_value(cause.into()).map(Self::Release))
            .ok()
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Promise(kind, _) => kind.name(),
            Self::Twist(_) | Self::Release(_) => DISAGREEMENT,
        }
    }

    pub(super) fn cause(&self) -> &str {
        match self {
            Self::Promise(_, cause) => cause,
            Self::Twist(twist) => twist.name(),
            Self::Release(figure) => figure.name(),
        }
    }

    /// None for a cause that no condition can name.
    pub(super) fn listed_cause(&self) -> Option<Cause> {
        let Self::Promise(kind, cause) = self else { return None };
        Cause::of(*kind).find(|listed| listed.name() == cause)
    }

    /// What two runs are compared by, if it takes two.
    pub(super) fn figure(&self) -> Option<Figure> {
        match self {
            Self::Promise(..) => None,
            Self::Twist(_) => Some(Figure::Running),
            Self::Release(figure) => Some(*figure),
        }
    }

    /// The plan with this as its symptom, beside its twin if it takes one.
    pub(super) fn scenario(&self, plan: &Plan) -> Scenario {
        let mut plan = plan.clone();
        if let Self::Promise(kind, _) = *self {
            let probe = Probe::Finding {
                kind,
                others: Vec::new(),
                cause: self.listed_cause(),
                message: None,
            };
            let (subject, operand) = (Subject::Probe(probe), Operand::Number(1.0));
            plan.criteria.symptom = vec![Condition { subject, op: Op::AtLeast, operand }];
        }
        let twin = if let Self::Twist(twist) = self { Some(twist.of(&plan)) } else { None };
        let identity = plan.identity.clone();
        Scenario { identity, plans: [plan].into_iter().chain(twin).collect(), files: Vec::new() }
    }
}
