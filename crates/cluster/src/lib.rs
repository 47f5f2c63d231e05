//! Starts and stops the Kubernetes clusters that churnlab runs on.
