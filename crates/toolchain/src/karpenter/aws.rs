//! The AWS provider's controller: its own main package, with files that close its ports and spare it needless work.

use std::fs;
use std::path::Path;

use crate::error::{Error, IoContext};
use crate::go;
use crate::job::{self, Job};
use crate::manifest::files_under;

pub(super) const PORTS: &str = include_str!("../../go/provider/ports.go");
const THRIFT: &str = include_str!("../../go/provider/thrift.go");

pub(super) fn fingerprint() -> String {
    go::recipe([PORTS.as_bytes(), THRIFT.as_bytes()])
}

pub(super) fn write_main(job: &Job, source: &Path) -> Result<(), Error> {
    let main = source.join("cmd/controller");
    for name in files_under(&main, &|name| go::is_program_source(name.as_os_str()))? {
        let path = main.join(&name);
        job::write(&job.work().join(name), fs::read(&path).cannot("read", &path)?)?;
    }
    job::write(&job.work().join("churnlab_thrift.go"), THRIFT)?;
    job::write(&job.work().join("churnlab_ports.go"), PORTS)
}
