//! Quantities, against the parser that Kubernetes itself uses.

use std::io::{Seek, Write};
use std::process::Command;

use churnlab_k8s::Quantity;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const CASES: usize = 20_000;
const SUFFIXES: [&str; 26] = [
    "", "", "n", "u", "m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti", "e3", "E2", "e-2", "e+1",
    "e-12", "K", "ki", "GB", "mi", "e", "e1.5", " Mi", "Mi1",
];

fn digits(random: &mut ChaCha8Rng, fewest: usize, most: usize) -> String {
    (0..random.random_range(fewest..=most)).map(|_| random.random_range('0'..='9')).collect()
}

/// Always with a digit: Kubernetes reads `Mi` and `.` as zero, and the lab takes them for mistakes.
fn candidate(random: &mut ChaCha8Rng) -> String {
    let sign = ["", "", "", "+", "-", "--"].choose(random).unwrap();
    let number = match random.random_range(0..4) {
        0 => format!(".{}", digits(random, 1, 12)),
        1 => format!("{}.{}", digits(random, 1, 6), digits(random, 0, 12)),
        _ => digits(random, 1, 6),
    };
    format!("{sign}{number}{}", SUFFIXES.choose(random).unwrap())
}

#[test]
fn quantities_read_as_in_apimachinery() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let texts: Vec<_> = (0..CASES).map(|_| candidate(&mut random)).collect();
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(texts.join("\n").as_bytes()).and_then(|()| input.rewind()).unwrap();
    let mut oracle = Command::new("go");
    oracle
        .args(["run", "-buildmode=pie", "-trimpath", "-gcflags=all=-dwarf=false", "."])
        .env("CGO_ENABLED", "0");
    let output = oracle.current_dir("tests/oracle").stdin(input).output().unwrap();
    let answers = String::from_utf8(output.stdout).unwrap();
    assert_eq!(answers.lines().count(), CASES, "{}", String::from_utf8_lossy(&output.stderr));

    for (text, answer) in texts.iter().zip(answers.lines()) {
        let expected = answer.split('.').next().unwrap().parse::<i128>().ok();
        assert_eq!(text.parse().ok().map(Quantity::millis), expected, "{text}");
    }
}
