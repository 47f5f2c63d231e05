//! The turns of phrase that findings share.

use std::collections::BTreeSet;
use std::time::Duration;

use churnlab_plan::Unit;
use churnlab_text::counted;

pub(crate) fn only_if<T: Default>(holds: bool, words: T) -> T {
    if holds { words } else { T::default() }
}

pub fn time(duration: &Duration) -> String {
    Unit::Seconds.format(duration.as_secs_f64())
}

/// The first few of the distinct names, in backticks.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    churnlab_text::listed(
        names.into_iter().collect::<BTreeSet<_>>().iter().map(|name| format!("`{name}`")),
        3,
    )
}

/// `1 node was`, `3 nodes were`.
pub(crate) fn were(count: usize, noun: &str) -> String {
    format!("{} {}", counted(count, noun), if count == 1 { "was" } else { "were" })
}

/// A sentence of its own, with a space before it. Some of Karpenter's messages list every requirement of every pool.
pub(crate) fn quote(speaker: &str, words: &Option<String>) -> String {
    const LONGEST: usize = 400;
    let shortened = |words: &String| match words.char_indices().nth(LONGEST) {
        Some((end, _)) => format!(" {speaker} said: \"{}...\"", &words[..end]),
        None => format!(" {speaker} said: \"{words}\""),
    };
    words.as_ref().map(shortened).unwrap_or_default()
}

/// Names the claims as `explain` takes them.
pub(crate) fn claim_objects<'a>(claims: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    claims.into_iter().map(|claim| format!("NodeClaim/{claim}")).collect()
}
