//! The fake cloud and kubelet behind churnlab.
