//! `junit.xml`: the scenario is a suite, and each run is a test case.

use std::io;
use std::time::Duration;

use churnlab_results::impact::Answer;
use churnlab_results::{RunSummary, Summary, Verdict};
use churnlab_text::one_line;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::remarks::lost_runs;
use crate::whatif;

pub(crate) fn render(summary: &Summary) -> io::Result<String> {
    let mut suite = TestSuite::new(one_line(&summary.scenario));
    for variant in summary.variants.iter().sorted_by_key(|variant| !summary.is_untested(variant)) {
        let answer = summary.answer(variant);
        let named = |number: &str, status| {
            let mut case = TestCase::new(one_line(&format!("{}/{number}", variant.label)), status);
            case.set_classname(one_line(&summary.scenario));
            case
        };
        for run in &variant.runs {
            let status = match answer.filter(|_| run.valid && summary.is_untested(variant)) {
                Some(answer) => untested(run.verdict, answer),
                None => status(run),
            };
            let mut case = named(&run.run.to_string(), status);
            case.set_time(Duration::try_from_secs_f64(run.wall_seconds).unwrap_or_default());
            let unchecked = outcomes(run, None).map(|text| format!("not checked: {text}"));
            let findings = run.findings.iter().map(|f| format!("{}: {}", f.kind, f.message));
            let waived = answer.into_iter().flat_map(whatif::waived);
            case.set_system_out(lines(waived.chain(unchecked).chain(findings)));
            suite.add_test_case(case);
        }
        if let Some(answer) = answer.filter(|_| summary.unchanged(variant).is_some()) {
            let is_untested = summary.is_untested(variant);
            let status = if is_untested {
                untested(variant.verdict, answer)
            } else {
                TestCaseStatus::success()
            };
            suite.add_test_case(named("1", status));
        }
        for number in lost_runs(summary, variant) {
            let reason = ["the run left no journal".to_owned()];
            suite.add_test_case(named(number, problem(NonSuccessKind::Error, reason)));
        }
    }
    let mut report = Report::new("churnlab");
    report.add_test_suite(suite);
    report.to_string().map_err(io::Error::other)
}

fn status(run: &RunSummary) -> TestCaseStatus {
    match run.verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Failed => problem(NonSuccessKind::Failure, outcomes(run, Some(false))),
        Verdict::Invalid => problem(NonSuccessKind::Error, run.invalid.iter().cloned()),
    }
}

/// Where the gate does not decide, the case is skipped, since it must not look like a success.
fn untested(verdict: Verdict, answer: &Answer) -> TestCaseStatus {
    let reasons = whatif::doubts(answer);
    let mut status = match verdict {
        Verdict::Passed => explained(TestCaseStatus::skipped(), reasons),
        Verdict::Failed | Verdict::Invalid => problem(NonSuccessKind::Failure, reasons),
    };
    status.set_type("not-tested");
    status
}

fn problem(kind: NonSuccessKind, reasons: impl IntoIterator<Item = String>) -> TestCaseStatus {
    explained(TestCaseStatus::non_success(kind), reasons)
}

fn explained(
    mut status: TestCaseStatus,
    reasons: impl IntoIterator<Item = String>,
) -> TestCaseStatus {
    let reasons = lines(reasons);
    status.set_message(reasons.lines().next().unwrap_or_default()).set_description(reasons);
    status
}

fn outcomes(run: &RunSummary, held: Option<bool>) -> impl Iterator<Item = String> {
    run.checks.iter().filter(move |check| check.held == held).map(ToString::to_string)
}

fn lines(texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().map(|text| one_line(&text)).join("\n")
}
