//! The wording that churnlab's messages share, and the cleaning of users' text.

mod page;

pub use page::Page;

/// This word stands where a secret was.
pub const REDACTED: &str = "redacted";

/// `1 node`, `3 nodes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a, b and 3 more`, where `shown` is 2.
pub fn listed(items: impl IntoIterator<Item = impl ToString>, shown: usize) -> String {
    let mut items = items.into_iter();
    let first = Vec::from_iter(items.by_ref().take(shown).map(|item| item.to_string())).join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// How many letters must be added, dropped, changed or swapped to turn one text into the other.
pub fn slips(one: &str, other: &str) -> usize {
    strsim::osa_distance(one, other)
}

/// The valid name that `given` is most likely a slip for, or the start of.
pub fn nearest<'a>(given: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const SHORTEST_PREFIX: usize = 4;
    const MOST_COMPARED: usize = 100;
    // Flags, Helm values and environment variables spell one name in different ways.
    let plain = |name: &str| -> String {
        let letters = name.chars().filter(|c| !matches!(c, '-' | '_'));
        letters.take(MOST_COMPARED).flat_map(char::to_lowercase).collect()
    };
    let given = plain(given);
    let near = valid.into_iter().filter_map(|name| {
        let candidate = plain(name);
        let distance = slips(&given, &candidate);
        let is_slip = distance <= (given.len().max(candidate.len()) / 3).max(1);
        let is_start = given.len() >= SHORTEST_PREFIX && candidate.starts_with(&given);
        (is_slip || is_start).then_some((distance, name))
    });
    near.min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}

/// Makes control characters and direction overrides visible, so that they cannot act. Line breaks are kept.
pub fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => clean.push(c),
            '\r' | '\t' => clean.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
                clean.extend(c.escape_unicode());
            }
            _ if c.is_control() => clean.extend(c.escape_unicode()),
            _ => clean.push(c),
        }
    }
    clean
}

/// As [`printable`], with a space for each line break.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// A word that a POSIX shell reads back as this text.
pub fn shell_word(text: &str) -> String {
    // No shell word can hold a NUL, and shlex refuses nothing else.
    let quote =
        |text: &str| shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned();
    // shlex quotes `=` lest a command's name be taken for an assignment, but these words are arguments.
    let without_equals = text.replace('=', "-");
    if quote(&without_equals) == without_equals { text.to_owned() } else { quote(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_finds_its_name_and_a_stranger_none() {
        let names = ["boot", "bootJitter", "batch-idle-duration", "zarf-injector"];
        for (given, expected) in [
            ("bot", Some("boot")),
            ("obot", Some("boot")),
            ("BATCH_IDLE_DURATION", Some("batch-idle-duration")),
            ("zarf", Some("zarf-injector")),
            ("za", None),
            ("ready", None),
        ] {
            assert_eq!(nearest(given, names), expected, "{given}");
        }
    }

    #[test]
    fn a_shell_word_is_quoted_only_where_it_must_be() {
        for plain in ["results/bug@v1.2:3", "--set=MEMORY=3Gi"] {
            assert_eq!(shell_word(plain), plain);
        }
        for text in ["", "a b", "it's", "A=$HOME", "*", "\"'\\`!"] {
            assert_ne!(shell_word(text), text);
            assert_eq!(shlex::split(&shell_word(text)), Some(vec![text.to_owned()]));
        }
    }

    #[test]
    fn text_cannot_steer_a_terminal() {
        let text = "a\u{1b}[2J\tb\n\u{202e}é";
        assert_eq!(printable(text), "a\\u{1b}[2J b\n\\u{202e}é");
        assert_eq!(one_line(text), "a\\u{1b}[2J b \\u{202e}é");
    }
}

/// The commands that keep their many trial runs in a folder of their own name, where none is taken for a scenario's newest.
pub mod experiment {
    pub const BISECT: &str = "bisect";
    pub const CURE: &str = "cure";
    pub const HUNT: &str = "hunt";
    pub const SHRINK: &str = "shrink";
    pub const SWEEP: &str = "sweep";
    pub const TUNE: &str = "tune";
    pub const ALL: [&str; 6] = [BISECT, CURE, HUNT, SHRINK, SWEEP, TUNE];
}
