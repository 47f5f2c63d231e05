//! Fast-forward on real processes.
#![cfg(fast_forward)]

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use churnlab_clock::{Clock, Error, Role, Skipping};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn start(clock: &Clock, command: &mut Command, role: Role) -> Running {
    let child =
        command.envs(clock.environment("program", role)).stdout(Stdio::piped()).spawn().unwrap();
    clock.watch("program", role, child.id()).unwrap();
    clock.set_skipping(Skipping::Full);
    Running(child)
}

fn build_sleeper(folder: &Path) -> PathBuf {
    let sleeper = folder.join("sleeper");
    let mut build = Command::new("go");
    build.env("CGO_ENABLED", "0").args([
        "build",
        "-buildmode=pie",
        "-trimpath",
        "-gcflags=all=-dwarf=false",
        "-o",
    ]);
    assert!(build.arg(&sleeper).arg("tests/sleeper/main.go").status().unwrap().success());
    sleeper
}

#[tokio::test]
async fn a_go_timer_fires_on_lab_time_and_ignores_a_change_of_date() {
    let folder = tempfile::tempdir().unwrap();
    let sleeper = build_sleeper(folder.path());
    // SAFETY: it only makes a descriptor. The program inherits it, and must not take it for its poller's.
    #[allow(unsafe_code)]
    let _inherited = unsafe { libc::eventfd(0, 0) };
    let clock = Clock::fast().unwrap();
    clock.set_date("2001-02-03T04:05:06Z".parse().unwrap());
    let mut program = start(&clock, &mut Command::new(sleeper), Role::Controller);
    let mut lines = BufReader::new(program.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "started in 2001");
    clock.set_date("2002-02-03T04:05:06Z".parse().unwrap());
    let started = clock.timestamp().as_second();
    clock.prove().await.unwrap();
    clock.sleep(Duration::from_mins(80)).await;

    let mut report = || -> Vec<i64> {
        lines.next().unwrap().split(' ').map(|number| number.parse().unwrap()).collect()
    };
    let (short, long) = (report(), report());
    assert!((600..=602).contains(&short[0]), "slept {} s", short[0]);
    let moved = short[1] - started;
    assert!((598..=602).contains(&moved), "its date moved by {moved} s");
    assert!((3600..=3631).contains(&long[0]), "slept {} s in a long quiet stretch", long[0]);
}

#[tokio::test]
async fn a_real_clock_can_have_a_date_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let mut sleeper = Command::new(build_sleeper(folder.path()));
    let clock = Clock::real_with_own_date().unwrap();
    clock.set_date("2001-02-03T04:05:06Z".parse().unwrap());
    let mut program = start(&clock, &mut sleeper, Role::Controller);
    let first = BufReader::new(program.0.stdout.take().unwrap()).lines().next().unwrap();
    assert_eq!(first.unwrap(), "started in 2001");
    clock.prove().await.unwrap();
    assert!(!clock.is_fast());
}

#[tokio::test]
async fn a_cluster_that_is_never_idle_still_proves_its_clocks() {
    let folder = tempfile::tempdir().unwrap();
    let mut sleeper = Command::new(build_sleeper(folder.path()));
    let clock = Clock::fast().unwrap();
    let busy = Running(Command::new("sh").args(["-c", "while :; do :; done"]).spawn().unwrap());
    clock.watch("busy", Role::RealTime, busy.0.id()).unwrap();
    let _program = start(&clock, &mut sleeper, Role::Controller);
    clock.prove().await.unwrap();
}

#[tokio::test]
async fn a_program_that_ignores_the_clock_is_found_out() {
    let clock = Clock::fast().unwrap();
    let _program = start(&clock, Command::new("sleep").arg("600"), Role::Controller);
    assert!(matches!(clock.prove().await, Err(Error::NotFollowing(names)) if names == ["program"]));
}

#[tokio::test]
async fn time_in_which_a_program_cannot_run_is_mostly_withheld() {
    let clock = Clock::fast().unwrap();
    // A stopped process is not idle and gets no CPU, like one that waits for a core.
    let _program = start(&clock, Command::new("sh").args(["-c", "kill -STOP $$"]), Role::RealTime);
    clock.sleep(Duration::from_millis(100)).await;
    let behind = jiff::Timestamp::now().duration_since(clock.timestamp());
    assert!(behind.as_millis() > 100, "the clock is only {behind:?} behind");
}

#[tokio::test]
async fn no_time_is_skipped_while_a_program_works() {
    let clock = Clock::fast().unwrap();
    let _program =
        start(&clock, Command::new("sh").args(["-c", "while :; do :; done"]), Role::RealTime);
    clock.sleep(Duration::from_millis(300)).await;
    let ahead = clock.timestamp().duration_since(jiff::Timestamp::now());
    assert!(ahead.as_millis() < 10, "the clock is {ahead:?} ahead");
}
