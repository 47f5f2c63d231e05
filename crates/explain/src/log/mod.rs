//! Karpenter's log, as people save it. It is read line by line, and never held.

mod envelope;
mod index;
mod line;
mod passes;

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::Error;
use envelope::Unwrapper;
pub(crate) use index::{ClaimRecord, Complaint, Complaints, Index};
pub(crate) use line::Line;
pub(crate) use passes::{Naming, Waiter};

/// A longer line is read in pieces, none of which is understood.
const LONGEST_LINE: u64 = 4 << 20;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// A file that can be read more than once.
#[derive(Debug, Clone)]
pub struct LogFile {
    /// What messages call it.
    pub name: String,
    pub path: PathBuf,
}

impl LogFile {
    /// Hands over each line as text, with Karpenter's own taken out of any envelope. Returns whether a compressed file was cut off.
    pub(crate) fn for_each_line(&self, mut visit: impl FnMut(&str)) -> Result<bool, Error> {
        let failed = |source| Error::Read { name: self.name.clone(), source };
        let (mut text, mut line) = (open(&self.path).map_err(failed)?, Vec::new());
        let mut unwrapper = Unwrapper::default();
        loop {
            line.clear();
            match text.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
                Ok(0) => return Ok(false),
                Ok(_) => unwrapper.take(&String::from_utf8_lossy(&line), &mut visit),
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(true),
                Err(error) => return Err(failed(error)),
            }
        }
    }
}

fn open(path: &Path) -> io::Result<impl BufRead + use<>> {
    let mut file = BufReader::new(File::open(path)?);
    let bytes: Box<dyn Read> = if file.fill_buf()?.starts_with(&GZIP) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    Ok(BufReader::with_capacity(
        1 << 16,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes),
    ))
}
