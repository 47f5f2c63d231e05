//! Results go to stdout, and everything else to stderr.

use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use churnlab_results::Summary;
use churnlab_text::printable;
use console::{Alignment, Term, measure_text_width, pad_str, style};

const WIDTH_OF_A_FILE: usize = 120;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

/// A reader that has gone away, as `head` does, is no error.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// Prints the value on one line.
pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print(&(serde_json::to_string(value)? + "\n"))
}

pub(crate) fn print_summary(summary: &Summary, format: Format) -> anyhow::Result<()> {
    match format {
        Format::Json => print_json(summary),
        Format::Text => print(
            &(churnlab_report::terminal::render(summary, width(), console::colors_enabled())
                + "\n"),
        ),
    }
}

/// Prints rows of cells, with each column as wide on the screen as its widest cell.
pub(crate) fn print_columns<const N: usize>(rows: &[[String; N]]) -> anyhow::Result<()> {
    print(&columns(rows))
}

fn columns<const N: usize>(rows: &[[String; N]]) -> String {
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(|cell| printable(cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths);
        let cells: Vec<_> =
            cells.map(|(cell, width)| pad_str(cell, width, Alignment::Left, None)).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

pub(crate) fn width() -> usize {
    let stated = || std::env::var("COLUMNS").ok()?.parse().ok();
    Term::stdout()
        .size_checked()
        .map(|(_, columns)| columns.into())
        .or_else(stated)
        .unwrap_or(WIDTH_OF_A_FILE)
}

/// One line on stderr. There is nowhere to report a failure to write it.
pub(crate) fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub(crate) fn error_line(message: &str) -> String {
    format!("{} {}", style("error:").for_stderr().red().bold(), printable(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_beside_wide_characters() {
        let rows = [["東京", "1"], ["paris", "2"]].map(|row| row.map(str::to_owned));
        assert_eq!(columns(&rows), "東京   1\nparis  2\n");
    }
}
