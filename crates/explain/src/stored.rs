//! Explains an object of a stored run.

use churnlab_journal::FORMAT;
use churnlab_plan::Unit;
use jiff::Timestamp;

use crate::account::{Account, Names, Replacements, Replay};
use crate::explanation::Testimony;
use crate::focus::Focus;
use crate::log::{Index, LogFile};
use crate::{Answer, Error, Explanation, Object};

/// `log` is that run's own log of Karpenter, and `place` what an error calls the run.
pub fn from_run(
    replay: &Replay,
    log: &LogFile,
    object: &Object,
    place: &str,
) -> Result<Explanation, Error> {
    let objects = replay.objects();
    let all = objects.iter().map(String::as_str);
    let full = object.among(all.clone(), place)?;
    let mut notes = Vec::new();
    if !replay.knows_the_rules() {
        notes.push("This run is from before the lab recorded what pods and pools ask for. Run it again for the causes.".to_owned());
    }
    let logs = std::slice::from_ref(log);
    let index = Index::of(logs)
        .inspect_err(|_| {
            notes.push("The run has no log of Karpenter's, so only Events are quoted.".to_owned())
        })
        .ok();
    let logged = index.as_ref().map(Index::replacements).unwrap_or_default();
    let Account { names, conclusions } =
        replay.account(full, &logged).ok_or_else(|| object.unknown(all, place))?;
    let is_one = |pod: &str| {
        let Names::Pods(pods) = &names else { return false };
        pod.split_once('/').is_some_and(|(namespace, name)| {
            pods.contains(&(namespace.to_owned(), name.to_owned()))
        })
    };
    let focus = match &names {
        Names::Node { claim, node } => {
            let record = index
                .as_ref()
                .zip(claim.as_deref())
                .and_then(|(index, claim)| index.claims.get(claim));
            Focus::Node {
                claim: claim.as_deref(),
                node: node.as_deref(),
                pass: record.and_then(|it| it.pass.as_deref()),
            }
        }
        Names::Pods(_) => Focus::Pods { needle: "Pod", is_one: &is_one },
        Names::Pool(pool) => Focus::Pool(pool),
    };
    let mut testimony = Testimony::default();
    replay.events().for_each(|(at, event)| focus.hear_event(at, event, &mut testimony));
    let zero = replay
        .date()
        .and_then(|(date, at)| Some(date.parse::<Timestamp>().ok()?.as_millisecond() - at));
    if let Some(zero) = zero.filter(|_| index.is_some()) {
        focus.hear_logs(logs, zero, &mut testimony, |_| {})?;
    }
    Ok(Explanation {
        format: FORMAT,
        object: Some(full.to_owned()),
        answers: testimony.answers(conclusions, time),
        notes,
    })
}

/// From the journal alone, so without Karpenter's log. Unless it is `thorough`, it is the [outline](Replay::outline).
pub fn claim_of_run(replay: &Replay, claim: &str, thorough: bool) -> Vec<Answer> {
    let account = if thorough {
        replay.account(&format!("NodeClaim/{claim}"), &Replacements::new())
    } else {
        replay.outline(claim)
    };
    let Some(Account { names: Names::Node { node, .. }, conclusions }) = account else {
        return Vec::new();
    };
    let (focus, mut testimony) = (
        Focus::Node { claim: Some(claim), node: node.as_deref(), pass: None },
        Testimony::default(),
    );
    let is_about_it = |name: &str| name == claim || Some(name) == node.as_deref();
    let events = replay
        .events()
        .filter(|(_, it)| is_about_it(&it.name) || (thorough && it.reason == "Nominated"));
    events.for_each(|(at, event)| focus.hear_event(at, event, &mut testimony));
    testimony.answers(conclusions, time)
}

fn time(at: i64) -> String {
    if at < 0 { "set-up".to_owned() } else { Unit::Seconds.format((at / 1000) as f64) }
}
