//! The cluster's date, which is the scenario's and not the machine's.

use std::time::Duration;

use churnlab_clock::Clock;
use churnlab_journal::Event;
use churnlab_plan::Plan;

use crate::Error;
use crate::log::Log;

/// A date can only move forwards, so the boot begins well before the start, however long it then takes.
const TIME_TO_BOOT: Duration = Duration::from_hours(1);

/// Before any component starts.
pub(crate) fn prepare(plan: &Plan, clock: &Clock, log: &Log) -> Result<(), Error> {
    if clock.has_own_date() {
        clock.set_date(plan.start_time() - TIME_TO_BOOT);
    } else if plan.start.is_some() {
        return Err(Error::unusable("start", "the cluster's date cannot be set on this back end"));
    } else {
        let message = "This run starts at the machine's date and time, so schedules may act differently on another day.";
        log.notice(message.to_owned());
    }
    Ok(())
}

/// Just before the scenario's first object, so that nothing of it is older than it should be.
pub(crate) fn begin(plan: &Plan, clock: &Clock, log: &Log) {
    if clock.has_own_date() {
        clock.set_date(plan.start_time());
        log.record(Event::Date { date: clock.timestamp().to_string() });
    }
}
