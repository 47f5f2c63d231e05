//! What a dump of the cluster adds to its log.

use std::collections::BTreeMap;

use churnlab_documents::for_each_object;
use churnlab_k8s::kinds::workload;

use crate::Error;

/// The kind of a workload, and its schedule if it has one.
type Workload = (String, Option<String>);

#[derive(Debug, Default)]
pub struct Cluster {
    /// The key is the namespace and the name, which workloads of several kinds can share.
    pub(super) workloads: BTreeMap<(String, String), Vec<Workload>>,
    /// The `consolidateAfter` of each pool.
    pub(super) waits: BTreeMap<String, String>,
}

impl Cluster {
    /// Takes the objects of one file, as `import` would.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let mut has_any = false;
        let read = for_each_object(name, bytes, |object| {
            let text = |pointer: &str| object.pointer(pointer)?.as_str().map(str::to_owned);
            let Some((kind, own)) = text("/kind").zip(text("/metadata/name")) else { return };
            has_any = true;
            if kind == "NodePool" {
                self.waits.insert(
                    own,
                    text("/spec/disruption/consolidateAfter").unwrap_or("0s".to_owned()),
                );
            } else if workload(&kind).is_some() && kind != "Pod" {
                let namespace = text("/metadata/namespace").unwrap_or("default".to_owned());
                self.workloads
                    .entry((namespace, own))
                    .or_default()
                    .push((kind, text("/spec/schedule")));
            }
        });
        read.map_err(|source| Error::Dump { name: name.to_owned(), source })?;
        if has_any { Ok(()) } else { Err(Error::NoObjects { name: name.to_owned() }) }
    }
}
