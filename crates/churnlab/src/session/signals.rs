//! Ctrl-C, and its relatives.

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};

use crate::status::Status;

/// The first signal calls `stop`. A second exits at once, and the system then kills the clusters.
pub(super) fn on_interrupt(stop: impl FnOnce() + Send + 'static) -> anyhow::Result<()> {
    let listen = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let signals = {
            let _context = runtime.enter();
            [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
        };
        std::io::Result::Ok((runtime, signals))
    };
    let (runtime, [mut interrupt, mut terminate]) =
        listen().context("cannot listen for signals")?;
    std::thread::spawn(move || {
        let mut next = || {
            runtime.block_on(async {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                }
            });
        };
        next();
        stop();
        next();
        std::process::exit(Status::Interrupted as i32);
    });
    Ok(())
}
