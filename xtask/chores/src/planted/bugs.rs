//! Small slips of the sort that a review lets through, one for each promise.

/// The release whose text the edits fit.
pub(super) const RELEASE: &str = "v1.14.1";

pub(super) struct Bug {
    /// The finding that it should cause.
    pub kind: &'static str,
    pub slip: &'static str,
    /// Under `pkg/`. Each holds `right` exactly once.
    pub files: &'static [&'static str],
    pub right: &'static str,
    pub wrong: &'static str,
}

pub(super) const BUGS: [Bug; 9] = [
    Bug {
        kind: "budget-exceeded",
        slip: "a budget forgets the nodes that are leaving already",
        files: &["controllers/disruption/helpers.go"],
        right: " - disrupting[nodePool.Name]",
        wrong: "",
    },
    Bug {
        kind: "protection-ignored",
        slip: "a pod's `do-not-disrupt` counts only if it is alone on its node",
        files: &["controllers/state/statenode.go"],
        right: "if !podutils.IsDisruptable(",
        wrong: "if len(pods) == 1 && !podutils.IsDisruptable(",
    },
    Bug {
        kind: "limit-exceeded",
        slip: "a scheduling pass does not charge the claims that it has planned",
        files: &["controllers/provisioning/scheduling/scheduler.go"],
        right: "s.remainingResources[newNodeClaim.NodePoolName] = subtractMax(",
        wrong: "_ = subtractMax(",
    },
    Bug {
        kind: "costlier-replacement",
        slip: "the price of several nodes is counted once for each of them",
        files: &["controllers/disruption/consolidation.go"],
        right: ":= sumCandidatePrices(candidates)",
        wrong: ":= sumCandidatePrices(candidates) * float64(len(candidates))",
    },
    Bug {
        kind: "never-settles",
        slip: "a replacement may cost the same",
        files: &["controllers/provisioning/scheduling/nodeclaim.go"],
        right: "launchPrice < maxPrice",
        wrong: "launchPrice <= maxPrice",
    },
    Bug {
        kind: "pod-stranded",
        slip: "a StatefulSet's pods are passed over, as a DaemonSet's are",
        files: &["utils/pod/scheduling.go"],
        right: "return FailedToSchedule(pod) &&",
        wrong: "return FailedToSchedule(pod) && !IsOwnedByStatefulSet(pod) &&",
    },
    Bug {
        kind: "instance-leaked",
        slip: "the instance of a drifted claim is taken to be gone",
        files: &["controllers/node/termination/controller.go", "controllers/nodeclaim/lifecycle/controller.go"],
        right: "deleteErr := c.cloudProvider.Delete(ctx, nodeClaim)",
        wrong: "var deleteErr error = cloudprovider.NewNodeClaimNotFoundError(context.Canceled)
            if !nodeClaim.StatusConditions().IsTrue(v1.ConditionTypeDrifted) { deleteErr = c.cloudProvider.Delete(ctx, nodeClaim) }",
    },
    Bug {
        kind: "deletion-stuck",
        slip: "a drain waits for pods that it never evicts",
        files: &["controllers/node/termination/terminator/terminator.go"],
        right: "{ return podutil.IsWaitingEviction(p, t.clock) }",
        wrong: "{ return !podutil.IsTerminal(p) }",
    },
    Bug {
        kind: "controller-crashed",
        slip: "a command is taken to hold one node",
        files: &["controllers/disruption/queue.go"],
        right: "// First check if we can add the command.",
        wrong: "_ = cmd.Candidates[:1][len(cmd.Candidates)-1]",
    },
];
