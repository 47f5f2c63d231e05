//! Refuses a condition on Events of a reason that nothing in the run can give.

use std::fs;
use std::path::Path;

use churnlab_cluster::ControlPlane;
use churnlab_plan::Probe;
use churnlab_text::nearest;
use regex::bytes::Regex;

use crate::{Error, RunSpec, needs};

/// These need no search. Those of the lab's kubelet are in no program, nor are those that a controller joins from parts.
const KNOWN: &str = "\
    FailedMount FailedCreatePodSandBox UnexpectedAdmissionError NodeAffinity NodePorts TaintToleration Preempting \
    PodOSNotSupported PodOSSelectorNodeLabelDoesNotMatch \
    Scheduled FailedScheduling Preempted SuccessfulCreate SuccessfulUpdate SuccessfulDelete FailedCreate FailedUpdate FailedDelete \
    ScalingReplicaSet RegisteredNode RemovingNode NodeNotReady TaintManagerEviction Completed BackoffLimitExceeded DeadlineExceeded \
    SawCompletedJob FailedDaemonPod FailedAttachVolume SuccessfulAttachVolume WaitForFirstConsumer ExternalProvisioning \
    ProvisioningFailed NoPods \
    Nominated NoCompatibleInstanceTypes DisruptionBlocked DisruptionLaunching DisruptionTerminating DisruptionWaitingReadiness \
    Unconsolidatable ConsolidationCandidate ConsolidationRejected ConsolidationApproved NodeRepairBlocked Disrupted Evicted \
    FailedDraining TerminationGracePeriodExpiring FailedTermination FailedConsistencyCheck InsufficientCapacityError \
    UnregisteredTaintMissing NodeClassNotReady Launched Registered Initialized Ready Drifted Consolidatable Finalized \
    SpotInterrupted SpotRebalanceRecommendation TerminatingOnInterruption";
/// The lab's kubelet gives this before the name of a resource.
const OUT_OF: &str = "OutOf";
/// The programs hold these words, but they are a real kubelet's Events, or are seen only in an object's status.
const NEVER_GIVEN: &str = "\
    BackOff Created Started Killing Pulled Pulling Unhealthy OOMKilling Rebooted NodeReady \
    CrashLoopBackOff ImagePullBackOff ErrImagePull OOMKilled Unschedulable Pending Running Underutilized";

pub(crate) fn check(spec: &RunSpec) -> Result<(), Error> {
    for (probe, origin) in needs::probes_with_origins(spec.plan) {
        let Probe::Events { reason: Some(reason), .. } = probe else { continue };
        let advice = if NEVER_GIVEN.split(' ').any(|word| word == reason) {
            "; look for it in the object's status, with `objects` and `where`".to_owned()
        } else if can_be_given(reason, spec)? {
            continue;
        } else {
            let nearest = nearest(reason, KNOWN.split(' '));
            nearest.map(|known| format!("; did you mean `{known}`?")).unwrap_or_default()
        };
        let problem = format!("nothing in the lab gives an Event the reason `{reason}`{advice}");
        return Err(Error::unusable(&origin, problem));
    }
    Ok(())
}

/// No component lists its reasons, but each is a text in the program that gives it.
fn can_be_given(reason: &str, RunSpec { tools, .. }: &RunSpec) -> Result<bool, Error> {
    if KNOWN.split(' ').any(|known| known == reason) {
        return Ok(true);
    }
    if let Some(resource) = reason.strip_prefix(OUT_OF) {
        let standard = ["cpu", "memory", "pods", "ephemeral-storage"];
        return Ok(standard.contains(&resource)
            || resource.contains('/')
            || resource.starts_with("hugepages-"));
    }
    let karpenters = [&tools.karpenter].into_iter().chain(tools.upgrades.values());
    let mut programs: Vec<_> = karpenters.map(|karpenter| &karpenter.program).collect();
    match &tools.control_plane {
        ControlPlane::Processes { kubernetes, .. } => {
            programs.extend([&kubernetes.scheduler, &kubernetes.controller_manager]);
        }
        // Its programs are in an image, so only what looks like a slip is in doubt.
        ControlPlane::Kind(_) if nearest(reason, KNOWN.split(' ')).is_none() => return Ok(true),
        ControlPlane::Kind(_) => {}
    }
    for program in programs {
        if holds(&program.path, reason)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Go packs its texts with nothing between them. A find within a known reason is no find.
fn holds(program: &Path, reason: &str) -> Result<bool, Error> {
    let longer = KNOWN.split(' ').filter(|known| known.contains(reason));
    let choices: Vec<_> = longer.chain([reason]).map(regex::escape).collect();
    let Ok(pattern) = Regex::new(&choices.join("|")) else { return Ok(false) };
    let bytes = fs::read(program).map_err(Error::file("read", program))?;
    Ok(!reason.is_empty() && pattern.find_iter(&bytes).any(|found| found.len() == reason.len()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_part_of_a_known_reason_is_not_a_reason() {
        let program = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&program, b"\0goneFailedSchedulingQuotaSpentmore\xff").unwrap();
        let holds = |reason| super::holds(program.path(), reason).unwrap();
        assert_eq!(["QuotaSpent", "FailedSchedul", "quotaspent"].map(holds), [true, false, false]);
    }
}
