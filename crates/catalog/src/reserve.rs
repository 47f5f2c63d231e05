//! What managed Kubernetes services keep back on each node, eviction thresholds included.

use churnlab_documents::words;
use churnlab_k8s::{Quantity, Resources, amount};

pub(crate) const MI: i64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reserve {
    Ovh,
    Eks,
    Gke,
    Aks,
    /// The formula that AKS had up to 1.28, which its Karpenter provider still uses.
    AzureProvider,
}

words!(Reserve, "reserve rule", {
    "ovh" => Self::Ovh,
    "eks" => Self::Eks,
    "gke" => Self::Gke,
    "aks" => Self::Aks,
    "azure-provider" => Self::AzureProvider,
});

pub(crate) fn mebibytes(count: i64) -> Quantity {
    Quantity::from_millis(i128::from(count) * i128::from(MI) * 1000)
}

impl Reserve {
    pub(crate) fn allocatable(self, capacity: &Resources) -> Resources {
        self.allocatable_as(capacity, capacity)
    }

    /// With the CPU and memory reserves of a machine of another size.
    pub(crate) fn allocatable_as(self, capacity: &Resources, size: &Resources) -> Resources {
        let reserved = [
            ("cpu", self.cpu(size)),
            ("memory", self.memory(size)),
            ("ephemeral-storage", self.disk(capacity)),
        ];
        let mut allocatable = capacity.clone();
        for (name, reserved) in reserved {
            if let Some(left) = allocatable.get_mut(name) {
                *left = (*left - reserved).max(Quantity::ZERO);
            }
        }
        allocatable
    }

    pub(crate) fn cpu(self, capacity: &Resources) -> Quantity {
        let millis = amount(capacity, "cpu").millis();
        Quantity::from_millis(match self {
            Self::Ovh => 150 + millis / 200,
            Self::Eks | Self::Gke => tiered(millis, &[(1000, 600), (2000, 100), (4000, 50)], 25),
            Self::Aks | Self::AzureProvider => {
                tiered(millis, &[(1000, 600), (2000, 400), (4000, 200)], 100)
            }
        })
    }

    pub(crate) fn memory(self, capacity: &Resources) -> Quantity {
        let total = (amount(capacity, "memory").as_f64() / MI as f64) as i64;
        let pods = amount(capacity, "pods").as_f64().min(1e6) as i64;
        let tiers = [(4 << 10, 2500), (8 << 10, 2000), (16 << 10, 1000), (128 << 10, 600)];
        mebibytes(match self {
            Self::Ovh => 1590 + 250,
            Self::Eks => return eks_memory(amount(capacity, "pods")) + mebibytes(100),
            Self::Gke if total < 1024 => 255 + 100,
            Self::Gke => tiered(total.into(), &tiers, 200) as i64 + 100,
            Self::Aks => (total / 4).min(20 * pods + 50) + 100,
            Self::AzureProvider => tiered(total.into(), &tiers, 200) as i64 + 750,
        })
    }

    fn disk(self, capacity: &Resources) -> Quantity {
        let bytes = amount(capacity, "ephemeral-storage").as_f64();
        let reserved = match self {
            Self::Ovh => (10.0 * (bytes / 1e9).max(1.0).log10() * 1e3).round() * 1e6,
            Self::Eks => (1024 * MI) as f64,
            Self::Gke | Self::Aks => 0.0,
            // It sets a threshold for memory alone.
            Self::AzureProvider => return Quantity::ZERO,
        };
        // The kubelet evicts at a tenth of the disk.
        Quantity::from_units((reserved + bytes / 10.0) as i64)
    }
}

/// Without the eviction threshold.
pub(crate) fn eks_memory(pods: Quantity) -> Quantity {
    mebibytes(255 + 11 * pods.as_f64().min(1e6) as i64)
}

/// Like income tax: each band up to its ceiling at its rate, in hundredths of a percent.
fn tiered(total: i128, bands: &[(i128, i128)], top_rate: i128) -> i128 {
    let mut floor = 0;
    let mut sum = 0;
    for &(ceiling, rate) in bands.iter().chain(&[(i128::MAX, top_rate)]) {
        sum += (total.min(ceiling) - floor).max(0) * rate;
        floor = ceiling;
    }
    sum / 10_000
}
