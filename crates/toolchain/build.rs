fn main() {
    // `include_dir!` does not notice a file that is added or removed.
    println!("cargo::rerun-if-changed=go");
}
