//! `churnlab explain --log` on a gigabyte of Karpenter's log, in which every line bears on the answer.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use anyhow::{Context, ensure};

use super::usage::Usage;

const BYTES: usize = 1_000_000_000;

pub(super) fn measure() -> anyhow::Result<String> {
    let (binary, folder) = (xtask::churnlab()?, tempfile::tempdir()?);
    let life =
        std::fs::read_to_string(xtask::repository().join("crates/explain/tests/sample.log"))?;
    let (path, claims) = (folder.path().join("karpenter.log"), BYTES / life.len());
    let mut file = BufWriter::new(File::create(&path)?);
    (0..claims).try_for_each(|number| {
        file.write_all(life.replace("@N@", &format!("{number:06}")).as_bytes())
    })?;
    file.flush()?;

    let megabytes = path.metadata()?.len() / 1_000_000;
    let mut table =
        format!("| Asked of a log of {megabytes} MB | Wall time | Peak memory |\n|---|---|---|");
    let all = format!("{claims} claims");
    for (object, proof) in [
        (None, all.as_str()),
        (Some("NodeClaim/web-200000"), "went as underutilized"),
        (Some("Deployment/api"), &all),
    ] {
        let args = ["explain", "--format=json", "--log"]
            .map(AsRef::as_ref)
            .into_iter()
            .chain([path.as_os_str()])
            .chain(object.map(AsRef::as_ref));
        let started = Instant::now();
        let running =
            duct::cmd(&binary, args).stdout_capture().start().context("cannot start churnlab")?;
        let usage = Usage::of(&running)?;
        let seconds = started.elapsed().as_secs_f64();
        let said = String::from_utf8(running.into_output()?.stdout)?;
        ensure!(said.contains(proof), "the answer lacks `{proof}`: {said}");
        table += &format!(
            "\n| {} | {seconds:.1} s | {:.0} MB |",
            object.unwrap_or("the overview"),
            usage.own_peak_bytes as f64 / 1e6
        );
    }
    Ok(table)
}
