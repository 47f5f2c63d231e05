//! An explanation, and how it is put together from statements and conclusions.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use crate::account::Question;

/// Of each speaker's distinct statements on one question, the first and the last so many are kept.
const MOST_AT_EACH_END: usize = 4;
/// More distinct statements than this are only counted.
const MOST_HELD: usize = 20_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub format: u32,
    /// None for an overview.
    pub object: Option<String>,
    pub answers: Vec<Answer>,
    /// What limits it.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub question: String,
    pub karpenter_said: Vec<Quote>,
    /// The scheduler, the kubelet and the other controllers.
    pub kubernetes_said: Vec<Quote>,
    /// How many more statements there are than are quoted.
    pub left_out: usize,
    pub lab_worked_out: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Quote {
    /// When it was said: lab time in a run, and a date in a log.
    pub at: String,
    /// `log`, or `event`.
    pub source: &'static str,
    pub text: String,
    pub times: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Speaker {
    KarpenterLog,
    KarpenterEvent,
    Kubernetes,
}

/// Something said, with its time in milliseconds.
pub(crate) struct Statement {
    pub at: i64,
    pub speaker: Speaker,
    pub question: Question,
    pub text: String,
}

/// Statements, each with the distinct times at which it was made. Two copies of a log do not say it twice.
#[derive(Default)]
pub(crate) struct Testimony {
    said: IndexMap<(Question, Speaker, String), Vec<i64>>,
    left_out: BTreeMap<Question, usize>,
}

impl Testimony {
    pub(crate) fn add(&mut self, Statement { at, speaker, question, text }: Statement) {
        let key = (question, speaker, text);
        if self.said.len() < MOST_HELD || self.said.contains_key(&key) {
            self.said.entry(key).or_default().push(at);
        } else {
            *self.left_out.entry(question).or_default() += 1;
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.said.is_empty()
    }

    /// `time` words a statement's moment.
    pub(crate) fn answers(
        mut self,
        conclusions: Vec<(Question, String)>,
        time: impl Fn(i64) -> String,
    ) -> Vec<Answer> {
        let mut answers: BTreeMap<Question, Answer> = BTreeMap::new();
        for (question, conclusion) in conclusions {
            answers.entry(question).or_default().lab_worked_out.push(conclusion);
        }
        for times in self.said.values_mut() {
            times.sort_unstable();
            times.dedup();
        }
        self.said.sort_by(|_, a, _, b| a[0].cmp(&b[0]));
        // What once kept a node that has gone since is part of the story of its removal.
        let is_gone =
            answers.contains_key(&Question::Removal) && !answers.contains_key(&Question::Stay);
        for ((question, speaker, text), times) in self.said {
            let question =
                if question == Question::Stay && is_gone { Question::Removal } else { question };
            let answer = answers.entry(question).or_default();
            let (quotes, source) = match speaker {
                Speaker::KarpenterLog => (&mut answer.karpenter_said, "log"),
                Speaker::KarpenterEvent => (&mut answer.karpenter_said, "event"),
                Speaker::Kubernetes => (&mut answer.kubernetes_said, "event"),
            };
            quotes.push(Quote { at: time(times[0]), source, text, times: times.len() });
        }
        let finish = |(question, mut answer): (Question, Answer)| {
            answer.left_out = self.left_out.get(&question).copied().unwrap_or(0);
            for quotes in [&mut answer.karpenter_said, &mut answer.kubernetes_said] {
                let end = quotes.len().saturating_sub(MOST_AT_EACH_END);
                answer.left_out += quotes.drain(MOST_AT_EACH_END.min(end)..end).count();
            }
            Answer { question: wording(question).to_owned(), ..answer }
        };
        answers.into_iter().map(finish).collect()
    }
}

fn wording(question: Question) -> &'static str {
    match question {
        Question::Launch => "Why was it launched?",
        Question::Flavor => "Why this flavor, and not a cheaper one?",
        Question::Removal => "Why was it removed?",
        Question::Stay => "Why does it stay?",
        Question::Wait => "Why did it wait?",
        Question::Move => "What moved it?",
        Question::Offer => "What can it launch?",
    }
}
