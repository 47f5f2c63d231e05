//! Karpenter's crashes: the panics in its log, and those that a fault asks for.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, BufRead, BufReader};

use churnlab_cluster::Error::Exited;
use churnlab_journal::{Event, Panic};
use churnlab_plan::FindingKind;
use serde_json::Value;

use crate::lab::Lab;
use crate::{Error, needs};

/// After so many crashes it stays down.
const MOST_RESTARTS: u32 = 3;
const LONGEST_MESSAGE: usize = 200;

impl Lab<'_> {
    /// Fails if a component has exited, unless that is a panic of Karpenter's and the scenario asks about those.
    /// In any other scenario a crash would pass for a cure.
    pub(crate) fn check_fleet(&self) -> Result<(), Error> {
        let Err(error) = self.cluster.check() else { return Ok(()) };
        let is_tolerated = matches!(error, Exited { component: "karpenter", .. })
            && self.log.time_zero().is_some()
            && needs::asks_about(self.plan, FindingKind::ControllerCrashed);
        if !is_tolerated || !self.record_panics()? {
            return Err(error.into());
        }
        self.cluster.kill_karpenter();
        self.crashes.set(self.crashes.get() + 1);
        if !self.has_given_up_on_karpenter() {
            self.start_karpenter()?;
        }
        self.check_fleet()
    }

    /// Carries out the fault `crash-on-write`.
    pub(crate) async fn crash_on_demand(&self) -> Result<Infallible, Error> {
        loop {
            self.cloud.crash_is_due().await;
            // A step may have taken it down meanwhile, and will start it.
            if self.cluster.kill_karpenter() {
                self.start_karpenter()?;
                self.clock.note_activity();
            }
        }
    }

    pub(crate) fn has_given_up_on_karpenter(&self) -> bool {
        self.crashes.get() > MOST_RESTARTS
    }

    /// Journals those that are new, and says whether one of them was fatal.
    pub(crate) fn record_panics(&self) -> Result<bool, Error> {
        let path = self.cluster.karpenter_log();
        let all = File::open(&path)
            .and_then(|log| panics(BufReader::new(log)))
            .map_err(Error::file("read", &path))?;
        let new = &all[self.panics_recorded.replace(all.len()).min(all.len())..];
        new.iter().for_each(|panic| self.log.record(Event::Panicked(panic.clone())));
        Ok(new.iter().any(|panic| panic.is_fatal))
    }
}

fn panics(log: impl BufRead) -> io::Result<Vec<Panic>> {
    let mut all = Vec::<Panic>::new();
    let new = |message: &str, place: Option<&str>, is_fatal| Panic {
        message: message.chars().take(LONGEST_MESSAGE).collect(),
        place: place.unwrap_or_default().to_owned(),
        is_fatal,
    };
    for line in log.split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        if let Some(message) = line.strip_prefix("panic: ").or(line.strip_prefix("fatal error: ")) {
            all.push(new(message, None, true));
        } else if line.contains(r#""message":"Observed a panic""#) {
            let entry: Value = serde_json::from_str(&line).unwrap_or_default();
            let place =
                entry["stacktrace"].as_str().and_then(|stack| stack.lines().find_map(own_function));
            all.push(new(entry["panic"].as_str().unwrap_or_default(), place, false));
        } else if let Some(last) = all.last_mut().filter(|it| it.is_fatal && it.place.is_empty()) {
            own_function(&line).unwrap_or_default().clone_into(&mut last.place);
        }
    }
    Ok(all)
}

/// The function that a line of a stack names, if it is Karpenter's or its provider's.
fn own_function(line: &str) -> Option<&str> {
    let (function, _) = line.rsplit_once('(').filter(|_| !line.starts_with(['\t', '{']))?;
    (function.contains("karpenter") || function.starts_with("main."))
        .then(|| function.rsplit('/').next())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_placed_in_the_innermost_function_of_karpenters() {
        let log = r#"{"level":"INFO","message":"panic: only quoted"}
{"message":"Observed a panic","panic":"nil map","stacktrace":"runtime.gopanic()\n\t/karpenter/x.go\nsigs.k8s.io/karpenter/pkg/state.(*Cluster).Add(0x1)"}
panic: index out of range

goroutine 7 [running]:
github.com/samber/lo.Must(0x0)
sigs.k8s.io/karpenter/pkg/disruption.launch.func1({0x1})
sigs.k8s.io/karpenter/pkg/disruption.outer()
"#;
        let found = panics(log.as_bytes()).unwrap();
        let found = Vec::from_iter(
            found.iter().map(|it| (it.message.as_str(), it.place.as_str(), it.is_fatal)),
        );
        assert_eq!(
            found,
            [
                ("nil map", "state.(*Cluster).Add", false),
                ("index out of range", "disruption.launch.func1", true)
            ]
        );
    }
}
