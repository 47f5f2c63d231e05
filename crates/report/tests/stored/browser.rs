use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::Stored;

/// Acts as a reader would, and leaves what it saw in the title.
const READER: &str = r#"<script>
const lines = () => [...document.querySelectorAll(".log li")].filter((line) => line.checkVisibility());
const lane = document.querySelector("[data-claim]");
const before = { lines: lines().length, background: getComputedStyle(document.body).backgroundColor };
lane.dispatchEvent(new PointerEvent("pointermove", { bubbles: true }));
lane.dispatchEvent(new MouseEvent("click", { bubbles: true }));
document.getElementById("theme").click();
const seen = {
  lane: lane.querySelector("rect").getBoundingClientRect().width > 10,
  hover: document.getElementById("tip").innerText.includes("actual: 2 CPU, 2Gi allocatable"),
  filter: lines().length > 0 && lines().length < before.lines && lines().every((line) => line.textContent.includes(lane.dataset.claim)),
  theme: getComputedStyle(document.body).backgroundColor !== before.background,
};
document.title = Object.keys(seen).filter((name) => seen[name]).join(" ");
</script></body>"#;

#[test]
#[ignore = "needs chromium on PATH"]
fn the_page_works_in_chromium() {
    let stored = Stored::new();
    churnlab_report::publish(&stored.path).unwrap();
    let stored = stored.replacing("report.html", "</body>", READER);
    // Chromium refuses to start its sandbox as root.
    let is_root = stored.path.metadata().unwrap().uid() == 0;
    let chromium = Command::new("chromium")
        .args(["--headless", "--no-first-run", "--dump-dom", "--window-size=1200,900"])
        .args(is_root.then_some("--no-sandbox"))
        .args(["--disable-gpu", "--disable-quic", "--disable-component-update", "--disable-sync"])
        .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
        .arg(format!("--user-data-dir={}", stored.root.path().join("profile").display()))
        .arg(stored.path.join("report.html"))
        .output();
    let page = String::from_utf8(chromium.expect("chromium is on PATH").stdout).unwrap();
    let title = page.lines().find(|line| line.starts_with("<title>"));
    assert_eq!(title, Some("<title>lane hover filter theme</title>"));
}
