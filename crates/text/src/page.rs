//! Prose for a terminal.

use textwrap::{Options, WordSeparator, WordSplitter};

pub struct Page {
    pub text: String,
    width: usize,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { text: String::new(), width }
    }

    pub fn paragraph(&mut self, lead: &str, text: &str) {
        let indent = " ".repeat(lead.len());
        let options = Options::new(self.width).initial_indent(lead).subsequent_indent(&indent);
        let options = options.break_words(false).word_splitter(WordSplitter::NoHyphenation);
        self.line(&textwrap::fill(text, options.word_separator(WordSeparator::AsciiSpace)));
    }

    /// A command stays on one line, so that it can be pasted.
    pub fn line(&mut self, line: &str) {
        self.text += &crate::printable(line);
        self.text.push('\n');
    }
}
