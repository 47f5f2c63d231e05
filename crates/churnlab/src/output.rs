//! Results go to stdout, and everything else to stderr.

use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use churnlab_results::Summary;
use churnlab_text::printable;
use console::{Term, style};

pub(crate) use churnlab_text::{printable, shell_word};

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

/// On one line.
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

/// Rows of cells, each column as wide as its widest.
pub(crate) fn print_columns<const N: usize>(rows: &[[String; N]]) -> anyhow::Result<()> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        printable(Vec::from_iter(cells).join("  ").trim_end()) + "\n"
    };
    print(&rows.iter().map(line).collect::<String>())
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
