//! Compiles the library that is preloaded into the cluster's programs.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(fast_forward)");
    println!("cargo::rerun-if-changed=preload");
    let target = env::var("TARGET").expect("cargo sets TARGET");
    if !["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&target.as_str()) {
        return;
    }
    let library =
        PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("preload.so");
    let mut rustc = Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"));
    rustc.args([
        "preload/lib.rs",
        "--crate-type=cdylib",
        "--crate-name=churnlab_preload",
        "--edition=2024",
    ]);
    rustc
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols", "--target", &target, "-o"])
        .arg(library);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    assert!(rustc.status().expect("rustc starts").success(), "the clock library did not compile");
    println!("cargo::rustc-cfg=fast_forward");
}
