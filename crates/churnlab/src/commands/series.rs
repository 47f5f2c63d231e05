//! What `sweep` and `shrink` share: rounds of generated runs, kept in a folder of their own.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use churnlab_results::{ExpectMode, Summary};
use churnlab_scenario::{Plan, Scenario};

use crate::session::{LabOptions, Request, Session, chosen_karpenter, run_id};
use crate::status::Status;

pub(super) struct Series {
    session: Session,
    karpenter: Option<String>,
    pub(super) folder: PathBuf,
    pub(super) runs: usize,
    /// The highest status of any round.
    pub(super) status: Status,
    rounds: usize,
}

impl Series {
    /// Writes under `<out>/<command>/`, apart from the scenario's own results.
    pub(super) fn open(
        command: &str,
        scenario: &str,
        lab: &LabOptions,
        karpenter: Option<&str>,
    ) -> anyhow::Result<Self> {
        let karpenter = karpenter.map(str::to_owned);
        let now = run_id::now();
        let mut lab = lab.clone();
        lab.out = lab.out.join(command).join(format!("{scenario}-{now}"));
        let session = Session::open(&lab)?;
        fs::create_dir_all(&lab.out)
            .with_context(|| format!("cannot make {}", lab.out.display()))?;
        Ok(Self { session, karpenter, folder: lab.out, runs: 0, status: Status::Passed, rounds: 0 })
    }

    /// Runs each plan once. None if it was interrupted.
    pub(super) fn round(&mut self, mut plans: Vec<Plan>) -> anyhow::Result<Option<Summary>> {
        self.rounds += 1;
        self.runs += plans.len();
        for plan in &mut plans {
            plan.identity.name = format!("round-{}", self.rounds);
            plan.criteria.expect.clear();
        }
        let identity = plans.first().map(|plan| plan.identity.clone()).unwrap_or_default();
        let karpenter = self.karpenter.iter().map(|text| chosen_karpenter(text, &plans));
        let karpenter = karpenter.collect::<Result<_, _>>()?;
        let scenarios = vec![Scenario { identity, plans, files: Vec::new() }];
        let request = Request { karpenter, ..Request::once(scenarios, ExpectMode::None) };
        let mut summary = None;
        let status = self.session.run(&request, |delivered| {
            summary = Some(delivered);
            Ok(())
        })?;
        self.status = self.status.max(status);
        Ok(summary.filter(|_| status != Status::Interrupted))
    }
}
