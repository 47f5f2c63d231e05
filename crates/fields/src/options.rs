//! The feature gates and flags that change what Karpenter decides, from its `pkg/operator/options`.

pub const FEATURE_GATES: &str = "feature-gates";
pub const SCHEDULER_CONFIG: &str = "scheduler-config";
pub const SCHEDULER_CONFIG_SINCE: u64 = 15;
/// These three are the providers' own.
pub const AWS_GATES: &str = "aws-feature-gates";
pub const VM_OVERHEAD: &str = "vm-memory-overhead-percent";
pub const RESERVED_INTERFACES: &str = "reserved-enis";
pub const AWS_GATES_SINCE: u64 = 15;

/// Each with the first minor version of v1 that the lab runs and that has it.
pub const GATES: [(&str, u64); 13] = [
    ("NodeRepair", 2),
    ("SpotToSpotConsolidation", 2),
    ("ReservedCapacity", 3),
    ("NodeOverlay", 7),
    ("StaticCapacity", 8),
    ("CapacityBuffer", 14),
    ("TerminateFirstDrift", 15),
    ("TerminateFirstRepair", 15),
    ("PodDeletionCostManagement", 15),
    ("PredictionEnabled", 16),
    ("NodePoolDriftBackoff", 16),
    ("InPlaceDrift", 16),
    ("PodOverheadDoubleCounting", 16),
];

pub struct Setting {
    pub flag: &'static str,
    /// As in [`GATES`].
    pub since: u64,
    /// The default comes first. Empty for a duration.
    pub words: &'static [&'static str],
}

pub const SETTINGS: [Setting; 6] = [
    Setting { flag: "batch-idle-duration", since: 2, words: &[] },
    Setting { flag: "batch-max-duration", since: 2, words: &[] },
    Setting { flag: "preference-policy", since: 4, words: &["Respect", "Ignore"] },
    Setting { flag: "min-values-policy", since: 6, words: &["Strict", "BestEffort"] },
    Setting { flag: "ignore-dra-requests", since: 8, words: &["true", "false"] },
    Setting { flag: "legacy-node-repair", since: 15, words: &["false", "true"] },
];

impl Setting {
    pub fn is_usual(&self, value: &str) -> bool {
        self.words.first() == Some(&value)
    }

    pub fn accepts(&self, value: &str) -> bool {
        match self.words {
            // Go's durations have no days.
            [] => !value.contains(['d', ' ']) && churnlab_k8s::parse_duration(value).is_ok(),
            words => words.contains(&value),
        }
    }
}

pub fn is_known(flag: &str) -> bool {
    [FEATURE_GATES, SCHEDULER_CONFIG, AWS_GATES, VM_OVERHEAD, RESERVED_INTERFACES].contains(&flag)
        || SETTINGS.iter().any(|setting| setting.flag == flag)
}

/// Whether an environment variable of this name bears on what Karpenter decides.
pub fn is_karpenter_variable(name: &str) -> bool {
    let flag = name.to_lowercase().replace('_', "-");
    is_known(&flag) && variable(&flag) == name
}

/// The environment variable that stands for a flag.
pub fn variable(flag: &str) -> String {
    flag.to_uppercase().replace('-', "_")
}

/// Each gate of a list such as `A=true,B=false`, with its value if that can be read.
pub fn gates(written: &str) -> impl Iterator<Item = (&str, Option<bool>)> {
    written.split(',').filter(|pair| !pair.trim().is_empty()).map(|pair| {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        (name.trim(), truth(value))
    })
}

/// As Go's `strconv.ParseBool` does.
fn truth(word: &str) -> Option<bool> {
    match word.trim() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
