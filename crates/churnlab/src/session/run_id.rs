//! The names of run folders: the time in UTC, so that they sort by age.

use std::ffi::OsStr;
use std::path::{Component, Path};

use jiff::Timestamp;
use jiff::civil::DateTime;

const FORMAT: &str = "%Y%m%d-%H%M%S-%3f";

pub(crate) fn now() -> String {
    Timestamp::now().strftime(FORMAT).to_string()
}

pub(crate) fn is_one(name: &OsStr) -> bool {
    DateTime::strptime(FORMAT, name.as_encoded_bytes()).is_ok()
}

/// Whether a path below `--out` starts with `<scenario>/<run id>`.
pub(super) fn is_in_run_folder(path: &Path) -> bool {
    let mut parts = path.components().filter(|part| *part != Component::CurDir);
    parts.nth(1).is_some_and(|id| is_one(id.as_os_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_told_from_an_input_beside_it() {
        assert!(is_in_run_folder(format!("./bug/{}/batch.json", now()).as_ref()));
        assert!(!is_in_run_folder("bug/manifests/web.yaml".as_ref()));
        assert!(!is_in_run_folder("bug.yaml".as_ref()));
    }
}
