//! `churnlab clean`.

use churnlab_cluster::{Lease, Leased, abandoned_folders, delete_kind_cluster};
use churnlab_container::Docker;
use churnlab_toolchain::Toolchain;

use crate::output;
use crate::status::Status;

/// Remove the kind clusters, containers and temporary folders that a crashed run left
///
/// Whatever belongs to a running lab, or was not made by one, stays. So do results and cached programs.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only list what would be removed
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let toolchain = Toolchain::open(|progress| output::note(&progress.to_string()))?;
    let (leases, folders) = (Lease::abandoned(toolchain.root()), abandoned_folders());
    if leases.is_empty() && folders.is_empty() {
        output::note("Nothing to clean.");
    }
    let mut status = Status::Passed;
    // One failure, such as a stopped engine, does not keep the rest.
    let mut sweep = |what: String, remove: &dyn Fn() -> anyhow::Result<()>| {
        if args.dry_run {
            return output::print(&format!("Would remove {what}\n"));
        }
        match remove() {
            Ok(()) => return output::print(&format!("Removed {what}\n")),
            Err(error) => status = Status::report(&error.context(format!("cannot remove {what}"))),
        }
        Ok(())
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for lease in &leases {
        let kind = if lease.what == Leased::Container { "container" } else { "kind cluster" };
        sweep(format!("the {kind} {}", lease.name), &|| {
            match lease.what {
                Leased::KindCluster(engine) => {
                    delete_kind_cluster(&toolchain.kind()?, engine, lease)?
                }
                Leased::Container => runtime
                    .block_on(async { Docker::connect().await?.remove(&lease.name).await })?,
            }
            lease.release();
            Ok(())
        })?;
    }
    for folder in &folders {
        sweep(format!("the folder {}", folder.display()), &|| {
            Ok(std::fs::remove_dir_all(folder)?)
        })?;
    }
    Ok(status)
}
