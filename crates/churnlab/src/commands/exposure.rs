//! Warns before a bundle gives away the value of a variable.

use std::path::Path;

use churnlab_report::RunFolder;
use churnlab_text::printable;

use crate::output;

pub(super) fn warn_of_exposed_variables(
    folder: &RunFolder,
    bundle: &Path,
    files: &[&'static str],
) -> anyhow::Result<()> {
    for (variable, file) in churnlab_bundle::exposed_variables(folder, bundle, files)? {
        output::note(&printable(&format!(
            "warning: the value of {variable} is still in {file}, as the scenario needs the same text for something else."
        )));
    }
    Ok(())
}
