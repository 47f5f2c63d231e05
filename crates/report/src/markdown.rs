//! `report.md`, for a pull request or a job summary.

use churnlab_results::Summary;
use churnlab_text::one_line;
use itertools::Itertools;

use crate::grid::Grid;
use crate::table::{Remark, Row, Section, Tone};
use crate::whatif::{self, Differences};
use crate::{answer, figures, remarks};

pub(crate) fn render(summary: &Summary) -> String {
    let mut blocks = vec![
        format!("## {}: {}", escape(&summary.scenario), answer::standing(summary).text),
        escape(&answer::headline(summary)),
        escape(&summary.description),
    ];
    if let Some(Grid { caption, headings, rows, legend }) = Grid::of(summary) {
        blocks.extend([escape(&caption), drawn(&headings, &rows, escape), items(&legend)]);
    }
    let (answers, small_print) = remarks::sections(summary);
    blocks.extend(whatif::sections(summary).iter().map(section));
    let place_of_table = blocks.len() + if summary.whatif.is_some() { 0 } else { answers.len() };
    blocks.extend(answers.iter().map(section));
    blocks.insert(place_of_table, table(summary, escape));
    blocks.extend(small_print.iter().map(section));
    blocks.push(format!("{}.", escape(&remarks::provenance(summary))));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

pub fn table(summary: &Summary, escape: impl Fn(&str) -> String) -> String {
    let Differences { headings, rows } = Differences::of(summary).unwrap_or_else(|| Differences {
        headings: summary.variants.iter().map(|variant| variant.name.clone()).collect(),
        rows: figures::rows(summary),
    });
    drawn(&headings, &rows, escape)
}

fn drawn(headings: &[String], rows: &[Row], escape: impl Fn(&str) -> String) -> String {
    if headings.is_empty() {
        return String::new();
    }
    let line = |label: String, cells: Vec<String>| format!("| {label} | {} |", cells.join(" | "));
    let mut lines = vec![
        line(String::new(), headings.iter().map(|heading| escape(heading)).collect()),
        line("---".to_owned(), vec!["--:".to_owned(); headings.len()]),
    ];
    for row in rows {
        let cells = row.cells.iter().map(|cell| match cell.tone {
            Tone::Warning | Tone::Bad => format!("**{}**", escape(&cell.text)),
            _ if cell.text == "-" => cell.text.clone(),
            Tone::Plain | Tone::Faint | Tone::Good => escape(&cell.text),
        });
        let indent = if row.nested { "&emsp;" } else { "" };
        lines.push(line(format!("{indent}{}", escape(&row.label)), cells.collect()));
    }
    lines.join("\n")
}

fn section(section: &Section) -> String {
    format!("### {}\n\n{}", escape(&section.title), items(&section.remarks))
}

fn items(remarks: &[Remark]) -> String {
    let mut items = remarks.iter().map(|remark| match remark.about.as_str() {
        "" => format!("- {}", escape(&remark.text)),
        about => format!("- **{}:** {}", escape(about), escape(&remark.text)),
    });
    items.join("\n")
}

/// One line that renders as the text itself. Only a plain name in backticks is left to become a code span.
pub fn escape(text: &str) -> String {
    let text = one_line(text);
    let mut rest = text.trim();
    let mut escaped = String::new();
    while let Some(c) = rest.chars().next() {
        if let Some(span) = code_span(rest) {
            escaped += span;
            rest = &rest[span.len()..];
            continue;
        }
        rest = &rest[c.len_utf8()..];
        let opens_list = matches!(c, '.' | ')')
            && escaped.bytes().all(|byte| byte.is_ascii_digit())
            && (rest.is_empty() || rest.starts_with(' '));
        match c {
            // GitHub finds mentions and issue numbers after it has undone escapes, but not across a word joiner.
            '@' => escaped += "@&#8288;",
            '#' => escaped += "\\#&#8288;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                escaped.extend(['\\', c])
            }
            '-' | '+' | '=' if escaped.is_empty() => escaped.extend(['\\', c]),
            _ if opens_list => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

fn code_span(text: &str) -> Option<&str> {
    let (name, after) = text.strip_prefix('`')?.split_once('`')?;
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c));
    (plain && !name.is_empty() && !after.starts_with('`')).then(|| &text[..name.len() + 2])
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_stays_text() {
        for (text, expected) in [
            ("the pod `worker` needs 1.5 CPU", "the pod `worker` needs 1.5 CPU"),
            ("a|b\n# c", "a\\|b \\#&#8288; c"),
            ("<img src=x> ![a](b)", "\\<img src=x\\> !\\[a\\](b)"),
            ("`<b>` ``x``", "\\`\\<b\\>\\` \\`\\`x\\`\\`"),
            ("- @team", "\\- @&#8288;team"),
            ("1. one", "1\\. one"),
            ("6.6", "6.6"),
        ] {
            assert_eq!(super::escape(text), expected);
        }
    }
}
