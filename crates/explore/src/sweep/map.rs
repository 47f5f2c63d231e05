//! Where each variant shows the symptom, for the terminal and the browser.

use askama::Template;
use churnlab_text::counted;
use serde::Serialize;

use super::{Axis, Seen};

/// `sweep.json`, and the page beside it.
#[derive(Debug, Clone, Serialize, Template)]
#[template(path = "sweep.html")]
pub struct Map {
    pub format: u32,
    pub scenario: String,
    pub directory: String,
    /// The variable along each line.
    pub variable: String,
    /// False if the sweep stopped early.
    pub complete: bool,
    pub lines: Vec<Line>,
    #[serde(skip)]
    pub axis: Axis,
}

/// One variant, at one value of the second variable if there is one.
#[derive(Debug, Clone, Serialize)]
pub struct Line {
    pub variant: String,
    /// `NAME=VALUE`.
    pub with: Option<String>,
    /// In rising order.
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Point {
    #[serde(skip)]
    pub position: i64,
    pub value: String,
    pub seen: Seen,
    /// Relative to the sweep's folder.
    pub report: String,
}

/// Neighbouring runs that showed the same.
#[derive(Debug, Clone, Copy)]
pub struct Span<'a> {
    pub first: &'a Point,
    pub last: &'a Point,
}

impl Seen {
    fn sign(self) -> char {
        match self {
            Self::Symptom => '#',
            Self::NoSymptom => '-',
            Self::Invalid => '!',
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Symptom => "symptom",
            Self::NoSymptom => "no-symptom",
            Self::Invalid => "invalid",
        }
    }
}

impl Line {
    pub fn label(&self) -> String {
        let with = self.with.as_ref().map(|with| format!(" {with}"));
        format!("{}{}", self.variant, with.unwrap_or_default())
    }

    pub fn spans(&self) -> Vec<Span<'_>> {
        let runs = self.points.chunk_by(|a, b| a.seen == b.seen);
        runs.map(|run| Span { first: &run[0], last: &run[run.len() - 1] }).collect()
    }
}

impl Map {
    /// Such as `symptom above 1975Mi up to 3815Mi`.
    pub fn verdict(&self, line: &Line) -> String {
        let spans = line.spans();
        let mut phrases = Vec::new();
        for (index, Span { first, last }) in spans.iter().enumerate() {
            let before = index.checked_sub(1).map(|index| spans[index].last);
            let edge = before.filter(|before| {
                self.axis.is_searched()
                    && before.seen == Seen::NoSymptom
                    && before.position + 1 == first.position
            });
            let place = match edge {
                Some(before) => format!("above {} up to {}", before.value, last.value),
                None if first.position == last.position => format!("at {}", first.value),
                None => format!("from {} to {}", first.value, last.value),
            };
            if first.seen != Seen::NoSymptom {
                phrases.push(format!("{} {place}", first.seen.words()));
            }
        }
        match (phrases.is_empty(), line.points.len()) {
            (_, 0) => "not run".to_owned(),
            (true, runs) => format!("no symptom in {}", counted(runs, "run")),
            (false, _) => phrases.join("; "),
        }
    }

    /// Where a position's cell starts and ends, as shares of the width.
    fn cell(&self, position: i64) -> (f64, f64) {
        let (low, high) = self.axis.ends();
        let share = |position: i64| (position - low) as f64 / (high - low + 1) as f64;
        (share(position), share(position + 1))
    }

    fn extent(&self, span: &Span<'_>) -> (f64, f64) {
        (self.cell(span.first.position).0, self.cell(span.last.position).1)
    }

    fn span_style(&self, span: &Span<'_>) -> String {
        let (left, right) = self.extent(span);
        format!("left:{:.3}%;width:{:.3}%", left * 100.0, (right - left) * 100.0)
    }

    fn point_style(&self, point: &Point) -> String {
        let (left, right) = self.cell(point.position);
        format!("left:{:.3}%", left.midpoint(right) * 100.0)
    }

    fn end_values(&self) -> [String; 2] {
        <[i64; 2]>::from(self.axis.ends()).map(|position| self.axis.value(position))
    }

    fn bar(&self, line: &Line, width: usize) -> String {
        let mut cells = vec![' '; width];
        let mut spans = line.spans();
        // Drawn last, the narrowest symptom still gets a cell.
        spans.sort_by_key(|span| span.first.seen != Seen::NoSymptom);
        for span in spans {
            let (left, right) = self.extent(&span);
            let column = |share: f64| (share * width as f64).round() as usize;
            let start = column(left).min(width - 1);
            cells[start..column(right).clamp(start + 1, width)].fill(span.first.seen.sign());
        }
        cells.into_iter().collect()
    }

    pub fn text(&self, width: usize) -> String {
        let labels: Vec<_> = self.lines.iter().map(Line::label).collect();
        let margin = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let width = width.saturating_sub(margin + 4).clamp(20, 72);
        let [low, high] = self.end_values();
        let rest = (width + 2).saturating_sub(low.chars().count());
        let mut text = format!("{}: {}\n\n", self.scenario, self.variable);
        text += &format!("{:margin$}  {low}{high:>rest$}\n", "");
        for (line, label) in self.lines.iter().zip(&labels) {
            text += &format!("{label:margin$}  |{}|\n", self.bar(line, width));
        }
        text += &format!("{:margin$}  # symptom   - none   ! invalid run\n\n", "");
        for (line, label) in self.lines.iter().zip(&labels) {
            text += &format!("{label:margin$}  {}\n", self.verdict(line));
        }
        text
    }

    pub fn html(&self) -> String {
        self.to_string()
    }
}
