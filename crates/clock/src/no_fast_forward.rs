//! Stands in for `fast_forward` on systems that cannot have it.

use std::time::Duration;

use jiff::SignedDuration;

use crate::pace::Jump;
use crate::{Error, Role};

pub(crate) enum FastForward {}

impl FastForward {
    pub(crate) fn new() -> Result<Self, Error> {
        Err(Error::Unsupported)
    }

    pub(crate) fn skipped(&self) -> Duration {
        match *self {}
    }

    pub(crate) fn withheld(&self) -> Duration {
        match *self {}
    }

    pub(crate) fn date_shift(&self) -> SignedDuration {
        match *self {}
    }

    pub(crate) fn shift_date(&self, _by: SignedDuration) {
        match *self {}
    }

    pub(crate) fn withhold(&self, _time: Duration) {
        match *self {}
    }

    pub(crate) fn take_cpu_time(&self) -> Duration {
        match *self {}
    }

    pub(crate) fn environment(&self, _name: &str) -> Vec<(&'static str, String)> {
        match *self {}
    }

    pub(crate) fn watch(&self, _name: &str, _role: Role, _pid: u32) -> Result<(), Error> {
        match *self {}
    }

    pub(crate) fn unwatch(&self, _name: &str) {
        match *self {}
    }

    pub(crate) fn is_idle(&self) -> bool {
        match *self {}
    }

    pub(crate) fn jump(&self, _jump: &Jump) {
        match *self {}
    }

    pub(crate) fn not_past(&self, _skipped: Duration) -> Vec<String> {
        match *self {}
    }
}
