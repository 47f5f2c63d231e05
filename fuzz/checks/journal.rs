//! A journal is refused, or can be judged and laid out in time.

use churnlab_report::timeline::timeline;
use churnlab_results::{Batch, Run, Summary};

pub(crate) fn check(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(run) = Run::read(file.path()) else { return };
    let lanes = timeline(&run).lanes;
    assert!(lanes.iter().flat_map(|lane| &lane.spans).all(|span| span.from <= span.to));
    let summary = Summary::judge(&Batch::default(), String::new(), &[("a/1".to_owned(), run)]);
    assert_eq!(summary.variants.len(), 1);
}
