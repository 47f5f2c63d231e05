//! Ties helper programs to the life of the lab.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

pub(crate) const SHELL: &str = "/bin/sh";

/// A process group that dies with this value or this process, even by SIGKILL: its leader waits for
/// a pipe from us to close, then kills the group. That reaches the compilers that `go` starts, too.
pub struct ProcessGroup {
    leader: Child,
}

impl ProcessGroup {
    pub fn start() -> std::io::Result<Self> {
        let leader = Command::new(SHELL)
            .args(["-c", "read -r line; kill -s KILL 0"])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { leader })
    }

    pub fn id(&self) -> i32 {
        self.leader.id().cast_signed()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.leader.wait();
    }
}
