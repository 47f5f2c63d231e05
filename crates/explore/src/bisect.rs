//! Which release to try next, and what the answers so far add up to. Releases are indices, oldest first.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Untried,
    Skipped,
    /// Whether the symptom was present.
    Known(bool),
}

/// Two releases that differ, with none of known state between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Change {
    pub before: usize,
    pub after: usize,
    pub appears: bool,
}

/// Tries the newest end, then the oldest, and halves what lies between if they differ.
/// An end that is skipped gives way to its neighbour.
pub fn next(states: &[State]) -> Option<usize> {
    let newest = states.iter().rposition(|state| *state != State::Skipped)?;
    let oldest = states.iter().position(|state| *state != State::Skipped)?;
    let is_untried = |index: &usize| states[*index] == State::Untried;
    [newest, oldest].into_iter().find(is_untried).or_else(|| {
        changes(states).into_iter().find_map(|Change { before, after, .. }| {
            let between: Vec<_> = (before..after).filter(is_untried).collect();
            between.get(between.len().saturating_sub(1) / 2).copied()
        })
    })
}

/// Tries everything, newest first.
pub fn next_of_all(states: &[State]) -> Option<usize> {
    states.iter().rposition(|state| *state == State::Untried)
}

pub fn known(states: &[State]) -> Vec<(usize, bool)> {
    let known = |(index, state): (usize, &State)| match state {
        State::Known(present) => Some((index, *present)),
        State::Untried | State::Skipped => None,
    };
    states.iter().enumerate().filter_map(known).collect()
}

pub fn changes(states: &[State]) -> Vec<Change> {
    known(states)
        .windows(2)
        .filter(|pair| pair[0].1 != pair[1].1)
        .map(|pair| Change { before: pair[0].0, after: pair[1].0, appears: pair[1].1 })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In `truth`, `#` has the symptom, `.` lacks it and `?` cannot be tried. Also counts the probes.
    fn search(truth: &str, next: fn(&[State]) -> Option<usize>) -> (Vec<Change>, usize) {
        let (mut states, mut probes) = (vec![State::Untried; truth.len()], 0);
        while let Some(index) = next(&states) {
            assert_eq!(states[index], State::Untried, "{truth}: {index} is tried twice");
            states[index] = match truth.as_bytes()[index] {
                b'?' => State::Skipped,
                mark => State::Known(mark == b'#'),
            };
            probes += 1;
        }
        (changes(&states), probes)
    }

    fn change(before: usize, after: usize, appears: bool) -> Change {
        Change { before, after, appears }
    }

    #[test]
    fn every_single_change_is_found_by_halving() {
        for after in 1..33 {
            for (old, new) in [(".", "#"), ("#", ".")] {
                let truth = old.repeat(after) + &new.repeat(33 - after);
                assert_eq!(search(&truth, next), (vec![change(after - 1, after, new == "#")], 7));
            }
        }
    }

    #[test]
    fn skipped_releases_widen_the_answer_no_more_than_they_must() {
        for (truth, expected) in [
            ("..???###", change(1, 5, true)),
            ("#?#?.?.", change(2, 4, false)),
            ("??.#??", change(2, 3, true)),
            (".??????#", change(0, 7, true)),
        ] {
            assert_eq!(search(truth, next).0, [expected], "{truth}");
        }
    }

    #[test]
    fn ends_that_agree_or_cannot_be_tried_give_no_change() {
        for (truth, probes) in [("..#..", 2), ("####", 2), ("???", 3), ("?#?", 3), ("", 0)] {
            assert_eq!(search(truth, next), (Vec::new(), probes), "{truth}");
        }
    }

    #[test]
    fn trying_all_finds_a_bug_that_comes_and_goes() {
        let expected = vec![change(1, 2, false), change(2, 4, true)];
        assert_eq!(search("##.?##", next_of_all), (expected, 6));
    }
}
