//! Drives Chromium through its DevTools pipe, so that clicks, taps and keys are real ones.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};

pub(crate) struct Chromium {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    last_id: u64,
    _profile: tempfile::TempDir,
}

impl Chromium {
    pub(crate) fn desktop(page: &Path) -> Self {
        Self::open(
            page,
            json!({"width": 1280, "height": 900, "deviceScaleFactor": 1, "mobile": false}),
        )
    }

    pub(crate) fn phone(page: &Path) -> Self {
        Self::open(
            page,
            json!({"width": 375, "height": 740, "deviceScaleFactor": 1, "mobile": true}),
        )
    }

    fn open(page: &Path, screen: Value) -> Self {
        let profile = tempfile::tempdir().unwrap();
        // Chromium refuses to start its sandbox as root.
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut child = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(["--headless", "--no-first-run", "--remote-debugging-pipe"])
            .args(is_root.then_some("--no-sandbox"))
            .args([
                "--disable-gpu",
                "--disable-quic",
                "--disable-component-update",
                "--disable-sync",
            ])
            .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut this = Self { child, replies, session: None, last_id: 0, _profile: profile };
        let target = this.call("Target.createTarget", json!({"url": "about:blank"}));
        this.session = Some(
            this.call(
                "Target.attachToTarget",
                json!({"targetId": target["targetId"], "flatten": true}),
            )["sessionId"]
                .take(),
        );
        this.call("Emulation.setTouchEmulationEnabled", json!({"enabled": screen["mobile"]}));
        this.call("Emulation.setDeviceMetricsOverride", screen);
        this.call("Runtime.enable", json!({}));
        this.call("Page.enable", json!({}));
        this.load("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        this
    }

    fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": params});
        self.session.iter().for_each(|session| message["sessionId"] = session.clone());
        write!(self.child.stdin.as_mut().unwrap(), "{message}\0").unwrap();
    }

    /// An error in the page's script fails the test.
    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect("chromium is on PATH, and keeps running");
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            assert!(
                message["method"] != "Runtime.exceptionThrown" && message["error"].is_null(),
                "{message}"
            );
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let id = self.last_id;
        self.receive(|message| message["id"] == id)["result"].take()
    }

    fn load(&mut self, method: &str, params: Value) {
        self.send(method, params);
        self.receive(|message| message["method"] == "Page.loadEventFired");
    }

    pub(crate) fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    /// Once the page has drawn what came before. `shown(selector)` gives the elements that can be seen.
    pub(crate) fn value(&mut self, expression: &str) -> Value {
        let expression = format!(
            "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))).then(() => {{
               const shown = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
               return {expression};
             }})"
        );
        let mut reply = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "awaitPromise": true, "returnByValue": true}),
        );
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].take()
    }

    /// Of each element that can be seen.
    pub(crate) fn texts(&mut self, selector: &str) -> Vec<String> {
        serde_json::from_value(
            self.value(&format!("shown({selector:?}).map((it) => it.textContent.trim())")),
        )
        .unwrap()
    }

    pub(crate) fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// The middle of the first that can be seen, which nothing else may cover.
    fn place(&mut self, selector: &str) -> Value {
        let it = format!("shown({selector:?})[0]");
        self.value(&format!("{it}.scrollIntoView({{block: 'center'}})"));
        let place = self.value(&format!("((box) => ({{x: box.x + box.width / 2, y: box.y + box.height / 2}}))({it}.getBoundingClientRect())"));
        assert_eq!(
            self.value(&format!(
                "{it}.contains(document.elementFromPoint({}, {}))",
                place["x"], place["y"]
            )),
            true,
            "{selector} is covered"
        );
        place
    }

    fn mouse(&mut self, place: &Value, kind: &str, button: &str) {
        let event = json!({"type": kind, "x": place["x"], "y": place["y"], "button": button, "clickCount": 1});
        self.call("Input.dispatchMouseEvent", event);
    }

    pub(crate) fn hover(&mut self, selector: &str) {
        let place = self.place(selector);
        self.mouse(&place, "mouseMoved", "none");
    }

    pub(crate) fn click(&mut self, selector: &str) {
        let place = self.place(selector);
        ["mousePressed", "mouseReleased"]
            .into_iter()
            .for_each(|kind| self.mouse(&place, kind, "left"));
    }

    pub(crate) fn tap(&mut self, selector: &str) {
        let place = self.place(selector);
        self.call(
            "Input.dispatchTouchEvent",
            json!({"type": "touchStart", "touchPoints": [place]}),
        );
        self.call("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
    }

    pub(crate) fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            "ArrowDown" => (40, ""),
            other => panic!("the code of {other} is not known"),
        };
        self.call(
            "Input.dispatchKeyEvent",
            json!({"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text}),
        );
        self.call(
            "Input.dispatchKeyEvent",
            json!({"type": "keyUp", "key": key, "windowsVirtualKeyCode": code}),
        );
    }

    /// A letter at a time.
    pub(crate) fn type_in(&mut self, selector: &str, text: &str) {
        self.click(selector);
        text.chars()
            .for_each(|letter| drop(self.call("Input.insertText", json!({"text": letter}))));
    }

    pub(crate) fn back(&mut self) {
        self.value("new Promise((done) => { addEventListener('hashchange', done, {once: true}); history.back(); })");
    }

    /// Only if `CHURNLAB_SCREENSHOTS` names a folder.
    pub(crate) fn screenshot(&mut self, name: &str) {
        let Some(folder) = std::env::var_os("CHURNLAB_SCREENSHOTS") else { return };
        let shot = self.call("Page.captureScreenshot", json!({}));
        let bytes = base64::engine::general_purpose::STANDARD
            .decode(shot["data"].as_str().unwrap())
            .unwrap();
        std::fs::write(Path::new(&folder).join(format!("{name}.png")), bytes).unwrap();
    }
}

impl Drop for Chromium {
    /// `wait` closes the pipe, on which it exits.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
