use std::io;

/// Each is a fault of the input.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {name}")]
    Read { name: String, source: io::Error },
    #[error(
        "{name} has no line of Karpenter's log, whose lines have a level, a time and a message; save one with \
         `kubectl logs --namespace kube-system --selector app.kubernetes.io/name=karpenter --tail=-1`"
    )]
    NotALog { name: String },
    #[error(
        "{name} holds no Event; save them with `kubectl get events --all-namespaces --output json`"
    )]
    NoEvents { name: String },
    #[error("{name} is not what `kubectl get events --all-namespaces --output json` prints")]
    Events { name: String, source: churnlab_documents::Error },
    #[error("{name} is no dump of a cluster")]
    Dump { name: String, source: churnlab_documents::Error },
    #[error("{name} holds no Kubernetes object; `churnlab import --help` says how to make a dump")]
    NoObjects { name: String },
    #[error(
        "`{text}` is no object to explain; write NodeClaim/NAME, Node/NAME, NodePool/NAME, Pod/NAMESPACE/NAME or a workload such as Deployment/NAME"
    )]
    NotAnObject { text: String },
    #[error("{place} has no {object}{hint}")]
    Unknown { place: String, object: String, hint: String },
    #[error("{object} may be any of {candidates}; name one in full")]
    Ambiguous { object: String, candidates: String },
}
