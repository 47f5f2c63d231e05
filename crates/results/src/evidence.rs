//! Judges conditions, for a step in mid-run and for a stored run alike.

use churnlab_journal::Reading;
use churnlab_plan::{Condition, Operand, Probe, Subject};

use crate::Metrics;

/// What is known of a run at one moment.
pub struct Evidence<'a> {
    pub metrics: &'a Metrics,
    /// The conditions that define the symptom. Empty if it cannot be decided.
    pub symptom: &'a [Condition],
    pub probe: &'a dyn Fn(&Probe) -> Option<f64>,
}

impl<'a> Evidence<'a> {
    /// Fails with the subject that has no value, which for the symptom may be one that it rests on.
    pub fn value(&self, subject: &'a Subject) -> Result<f64, &'a Subject> {
        match subject {
            Subject::Metric(name) => self.metrics.get(name).ok_or(subject),
            Subject::Probe(probe) => (self.probe)(probe).ok_or(subject),
            Subject::Symptom if self.symptom.is_empty() => Err(subject),
            Subject::Symptom => {
                let readings = Evidence { symptom: &[], ..*self }.read(self.symptom)?;
                all_hold(&readings).map(f64::from).ok_or(subject)
            }
        }
    }

    pub fn read(&self, conditions: &'a [Condition]) -> Result<Vec<Reading>, &'a Subject> {
        let read = |condition: &'a Condition| {
            Ok(Reading { observed: self.value(&condition.subject)?, condition: condition.clone() })
        };
        conditions.iter().map(read).collect()
    }
}

/// Returns None if a reading compares with another variant, of which a single run knows nothing.
pub fn all_hold(readings: &[Reading]) -> Option<bool> {
    readings.iter().try_fold(true, |all, Reading { condition, observed }| match condition.operand {
        Operand::Number(expected) => Some(all && condition.op.holds(*observed, expected)),
        Operand::Variant(_) => None,
    })
}
