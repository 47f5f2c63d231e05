#![no_main]

#[path = "../checks/catalog.rs"]
mod catalog;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| catalog::check(bytes));
