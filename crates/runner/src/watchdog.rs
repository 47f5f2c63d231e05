//! Ends a run whose components have failed or that has run away, and reports its progress meanwhile.

use std::convert::Infallible;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use churnlab_k8s::{Quantity, format_duration};
use tokio::time::{MissedTickBehavior, interval, timeout};

use crate::lab::Lab;
use crate::{Error, News};

// The watchdog keeps real time: a frozen component stops the lab clock from skipping.
const PERIOD: Duration = Duration::from_millis(200);
const LONGEST_ABSENCE: Duration = Duration::from_secs(30);
const TIME_TO_DIE: Duration = Duration::from_secs(1);

pub(crate) async fn guard(lab: &Lab<'_>, tell: &dyn Fn(News)) -> Result<Infallible, Error> {
    let limits = lab.spec.limits;
    let mut ticks = interval(PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        // Unlike a monotonic clock, this one shows that the machine slept, as it does to the components.
        let last_tick = SystemTime::now();
        ticks.tick().await;
        lab.check_fleet()?;
        lab.log.flush()?;
        let absence = last_tick.elapsed().unwrap_or_else(|backwards| backwards.duration());
        if absence > LONGEST_ABSENCE {
            return Err(Error::LostTime(absence));
        }
        if lab.log.live_instances() > limits.live_nodes {
            return Err(Error::Limit {
                limit: format!("{} live nodes", limits.live_nodes),
                flag: "--max-nodes",
            });
        }
        if lab.recorder.seen().pods.len() > limits.pods {
            return Err(Error::Limit {
                limit: format!("{} pods", limits.pods),
                flag: "--max-pods",
            });
        }
        if size_of_files(lab.spec.folder) > limits.disk_bytes {
            let size = Quantity::from_millis(i128::from(limits.disk_bytes) * 1000);
            return Err(Error::Limit {
                limit: format!("{size} bytes of journal and logs"),
                flag: "--max-disk",
            });
        }
        if lab.started.elapsed() > limits.wall_time {
            let limit = format!("{} of real time", format_duration(limits.wall_time));
            return Err(Error::Limit { limit, flag: "--max-time" });
        }
        tell(lab.log.progress());
    }
}

pub(crate) async fn root_cause(lab: &Lab<'_>, error: Error) -> Error {
    let error = death_behind(lab, error).await;
    match lab.cluster.karpenter_refusal() {
        Some(why) => {
            Error::unusable("karpenter.settings", format!("Karpenter refused them: {why}"))
        }
        None => lab.blame_exit(error),
    }
}

/// A dying component breaks its connections a moment before it can be seen to have exited. Its death is the better report.
async fn death_behind(lab: &Lab<'_>, error: Error) -> Error {
    if !matches!(
        error,
        Error::Api { .. }
            | Error::Watch { .. }
            | Error::Invalid(_)
            | Error::IdleFaults(_)
            | Error::NoPods { .. }
            | Error::NoLaunch { .. }
            | Error::LostTime(_)
    ) {
        return error;
    }
    let death = async {
        let mut ticks = interval(PERIOD);
        loop {
            ticks.tick().await;
            if let Err(death) = lab.cluster.check() {
                return death;
            }
        }
    };
    timeout(TIME_TO_DIE, death).await.map_or(error, Error::from)
}

fn size_of_files(folder: &Path) -> u64 {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}
