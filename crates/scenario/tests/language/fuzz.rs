//! The fuzzers' checks, on their seeds and on what they have found.

#[path = "../../../../fuzz/checks/catalog.rs"]
mod catalog;
#[path = "../../../../fuzz/checks/documents.rs"]
mod documents;
#[path = "../../../../fuzz/checks/scenario.rs"]
mod scenario;
#[path = "../../../../fuzz/checks/words.rs"]
mod words;

fn replay(target: &str, check: fn(&[u8])) {
    for seed in crate::repository().join("fuzz/seeds").join(target).read_dir().unwrap() {
        let path = seed.unwrap().path();
        println!("{}", path.display());
        check(&std::fs::read(path).unwrap());
    }
}

#[test]
fn every_seed_passes_its_check() {
    replay("catalog", catalog::check);
    replay("documents", documents::check);
    replay("scenario", scenario::check);
    replay("words", words::check);
}
