//! A summary as text for a terminal.

use churnlab_explain::{Explanation, Quote};
use churnlab_results::{ExpectMode, Summary};
use churnlab_text::{counted, one_line};
use console::{Alignment, Style, measure_text_width, pad_str};
use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;

use crate::folder::HTML_FILE;
use crate::grid::Grid;
use crate::table::{Remark, Row, Section, Tone};
use crate::whatif::{self, Differences};
use crate::{answer, figures, remarks};

/// JSON has the whole of a longer one.
const LONGEST_QUOTE: usize = 700;

/// The answer and its causes, and then the variants side by side. Lines keep within `width` where words allow.
pub fn render(summary: &Summary, width: usize, colour: bool) -> String {
    let directory = one_line(&summary.directory);
    format!("{}report: {directory}/{HTML_FILE}\n", render_alone(summary, width, colour))
}

/// As [`render`], without pointing to the report.
pub fn render_alone(summary: &Summary, width: usize, colour: bool) -> String {
    let mut page = Page::new(width, colour);
    let standing = answer::standing(summary);
    page.heading(&format!("{}: {}", summary.scenario, standing.text), standing.tone);
    page.paragraph("", &answer::headline(summary));
    if !summary.description.is_empty() {
        page.text.push('\n');
        page.paragraph("", &summary.description);
    }
    if let Some(Grid { caption, headings, rows, legend }) = Grid::of(summary) {
        page.heading("Matrix", Tone::Plain);
        page.paragraph("", &caption);
        page.table(&headings, &rows);
        page.text += if legend.is_empty() { "" } else { "\n" };
        page.remarks(&legend);
    }
    let (answers, small_print) = remarks::sections(summary);
    page.sections(&whatif::sections(summary));
    let differences = Differences::of(summary);
    differences.iter().for_each(|it| page.table(&it.headings, &it.rows));
    page.sections(&answers);
    if differences.is_none() && !summary.variants.is_empty() {
        let names: Vec<_> = summary.variants.iter().map(|variant| variant.name.clone()).collect();
        page.table(&names, &figures::rows(summary));
    }
    page.sections(&small_print);

    let verdict = page.style(standing.tone).bold().apply_to(&standing.text);
    let mode = match summary.expect {
        ExpectMode::File => String::new(),
        mode @ (ExpectMode::None | ExpectMode::Symptom | ExpectMode::NoSymptom) => {
            format!(" (--expect {})", mode.name())
        }
    };
    page.text += &format!("\n{verdict}{mode}: {}\n", one_line(&remarks::provenance(summary)));

    page.text
}

/// Each question, with the lab's conclusions and then what was said. `title` says what it is about.
pub fn explanation(title: &str, explanation: &Explanation, width: usize, colour: bool) -> String {
    let mut page = Page::new(width, colour);
    page.heading(title, Tone::Plain);
    for answer in &explanation.answers {
        page.heading(&answer.question, Tone::Plain);
        let quoted = |quotes: &[Quote]| {
            let line = |Quote { at, source, text, times }: &Quote| {
                let often = if *times > 1 { format!(", {times} times") } else { String::new() };
                format!(
                    "[{at}, {source}{often}] {}",
                    console::truncate_str(text, LONGEST_QUOTE, "...")
                )
            };
            Vec::from_iter(quotes.iter().map(line))
        };
        for (speaker, lines) in [
            ("The lab worked out:", answer.lab_worked_out.clone()),
            ("Karpenter said:", quoted(&answer.karpenter_said)),
            ("Kubernetes said:", quoted(&answer.kubernetes_said)),
        ] {
            page.paragraph("  ", if lines.is_empty() { "" } else { speaker });
            lines.iter().for_each(|line| page.paragraph("    - ", line));
        }
        if answer.left_out > 0 {
            page.paragraph(
                "  ",
                &format!("Left out, between those: {}.", counted(answer.left_out, "statement")),
            );
        }
    }
    if !explanation.notes.is_empty() {
        page.heading("Notes", Tone::Faint);
        explanation.notes.iter().for_each(|note| page.paragraph("  - ", note));
    }
    page.text
}

/// One line per stored result.
pub fn list(summaries: &[Summary], colour: bool) -> String {
    let page = Page::new(0, colour);
    let names: Vec<_> = summaries.iter().map(|summary| one_line(&summary.directory)).collect();
    let line = |(summary, name): (&Summary, &String)| {
        let name = pad_str(name, widest(&names), Alignment::Left, None);
        let verdict = page.style(answer::standing(summary).tone).apply_to(summary.verdict.name());
        format!("{name}  {verdict:7}  {}\n", one_line(&remarks::provenance(summary)))
    };
    summaries.iter().zip(&names).map(line).collect()
}

pub(crate) struct Page {
    pub text: String,
    width: usize,
    colour: bool,
}

impl Page {
    pub(crate) fn new(width: usize, colour: bool) -> Self {
        Self { text: String::new(), width: width.max(40), colour }
    }

    fn style(&self, tone: Tone) -> Style {
        let style = Style::new().force_styling(self.colour);
        match tone {
            Tone::Plain => style,
            Tone::Faint => style.dim(),
            Tone::Good => style.green(),
            Tone::Warning => style.yellow(),
            Tone::Bad => style.red(),
        }
    }

    pub(crate) fn heading(&mut self, title: &str, tone: Tone) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.text += &format!("{gap}{}\n", self.style(tone).bold().apply_to(one_line(title)));
    }

    /// Lines after the first are indented to the end of `bullet`.
    pub(crate) fn paragraph(&mut self, bullet: &str, text: &str) {
        let text = one_line(text);
        let lines = fill(text.split_inclusive(' '), self.width - bullet.len());
        for (index, line) in lines.iter().enumerate() {
            let lead = if index == 0 { bullet } else { "" };
            self.text += &format!("{lead:0$}{1}\n", bullet.len(), line.trim_end());
        }
    }

    pub(crate) fn sections(&mut self, sections: &[Section]) {
        for section in sections {
            self.heading(&section.title, section.tone);
            self.remarks(&section.remarks);
        }
    }

    fn remarks(&mut self, remarks: &[Remark]) {
        for remark in remarks {
            let colon = if remark.about.is_empty() { "" } else { ": " };
            self.paragraph("  - ", &format!("{}{colon}{}", remark.about, remark.text));
        }
    }

    /// Long headings are folded first, then the gaps are narrowed; columns that still do not fit continue in a table below.
    pub(crate) fn table(&mut self, headings: &[String], rows: &[Row]) {
        let label =
            |row: &Row| format!("{}{}", if row.nested { "  " } else { "" }, one_line(&row.label));
        let labels: Vec<_> = rows.iter().map(label).collect();
        let label_width = widest(&labels);
        let room = self.width.saturating_sub(label_width);
        let layout = |(gap, fold)| -> Vec<Column> {
            let column =
                |(index, heading): (usize, &String)| Column::new(index, heading, rows, gap, fold);
            headings.iter().enumerate().map(column).collect()
        };
        let folds = |gap| (6..=widest(headings).max(6)).rev().map(move |fold| (gap, fold));
        let mut layouts = folds(2).chain(folds(1)).map(layout);
        let fitting =
            layouts.find(|all| all.iter().map(|column| column.width).sum::<usize>() <= room);
        let mut columns = &fitting.unwrap_or_else(|| layout((2, 12)))[..];
        while !columns.is_empty() {
            let mut used = 0;
            let fits = |column: &&Column| {
                used += column.width;
                used <= room
            };
            let (band, rest) = columns.split_at(columns.iter().take_while(fits).count().max(1));
            self.band(&labels, rows, band);
            columns = rest;
        }
    }

    fn band(&mut self, labels: &[String], rows: &[Row], columns: &[Column]) {
        let height = columns.iter().map(|column| column.heading.len()).max().unwrap_or(0);
        let right = |text: &str, column: &Column, style: Style| {
            let padding = column.width.saturating_sub(measure_text_width(text));
            format!("{:padding$}{}", "", style.apply_to(text))
        };
        let left = |text| pad_str(text, widest(labels), Alignment::Left, None).into_owned();
        self.text.push('\n');
        for line in 0..height {
            let cells = columns.iter().map(|column| {
                let index = (line + column.heading.len()).checked_sub(height);
                right(
                    index.map_or("", |i| &column.heading[i]),
                    column,
                    self.style(Tone::Plain).bold(),
                )
            });
            let line = left("") + &cells.collect::<String>();
            self.text += &format!("{}\n", line.trim_end());
        }
        for (label, row) in labels.iter().zip(rows) {
            let cells = columns.iter().map(|column| {
                let cell = &row.cells[column.index];
                right(&one_line(&cell.text), column, self.style(cell.tone))
            });
            let line = left(label) + &cells.collect::<String>();
            self.text += &format!("{}\n", line.trim_end());
        }
    }
}

struct Column {
    index: usize,
    heading: Vec<String>,
    /// With the gap before it.
    width: usize,
}

impl Column {
    fn new(index: usize, heading: &str, rows: &[Row], gap: usize, fold: usize) -> Self {
        let cells: Vec<_> = rows.iter().map(|row| one_line(&row.cells[index].text)).collect();
        let heading = one_line(heading);
        let heading =
            fill(heading.split_inclusive(['-', '_', '.', '+', '@']), fold.max(widest(&cells)));
        Self { index, width: gap + widest(&cells).max(widest(&heading)), heading }
    }
}

fn widest(texts: &[String]) -> usize {
    texts.iter().map(|text| measure_text_width(text)).max().unwrap_or(0)
}

/// Packs pieces into lines of at most `width`, never cutting one.
fn fill<'a>(pieces: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    let words: Vec<_> = pieces.map(Word::from).collect();
    let lines = wrap_first_fit(&words, &[width as f64]).into_iter().filter(|line| !line.is_empty());
    lines.map(|line| line.iter().flat_map(|word| [word.word, word.whitespace]).collect()).collect()
}
