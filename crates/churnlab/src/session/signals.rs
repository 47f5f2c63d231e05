//! Ctrl-C, and its relatives.

use anyhow::Context;
use futures::future::select_all;
use tokio::signal::unix::{SignalKind, signal};

use crate::status::Status;

/// The first signal calls `stop`. A second exits at once, and the system then kills the clusters.
pub(super) fn on_interrupt(stop: impl FnOnce() + Send + 'static) -> anyhow::Result<()> {
    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate()];
    kinds.extend(hangup_would_kill().then(SignalKind::hangup));
    let listen = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let signals = {
            let _context = runtime.enter();
            kinds.into_iter().map(signal).collect::<Result<Vec<_>, _>>()?
        };
        std::io::Result::Ok((runtime, signals))
    };
    let (runtime, mut signals) = listen().context("cannot listen for signals")?;
    std::thread::spawn(move || {
        let mut next = || {
            runtime.block_on(select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))));
        };
        next();
        stop();
        next();
        std::process::exit(Status::Interrupted as i32);
    });
    Ok(())
}

/// Listening for a hangup would undo `nohup`.
fn hangup_would_kill() -> bool {
    const HANGUP_BIT: u64 = 1;
    let ignored = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(mask.trim(), 16).ok()
    };
    ignored().is_some_and(|mask| mask & HANGUP_BIT == 0)
}
