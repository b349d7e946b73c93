//! Drives headless Chromium through its DevTools protocol, over a pipe.

use std::io::{BufRead, BufReader, PipeWriter, Write};

use serde_json::{Value, json};

use crate::harness::{Desk, number, text};

pub const DESKTOP: u32 = 1280;
pub const PHONE: u32 = 360;

pub struct Browser {
    orders: PipeWriter,
    answers: BufReader<duct::ReaderHandle>,
    session: Option<String>,
    sent: u64,
    /// Exceptions, what was written to the console, and requests for anything but the page.
    pub mishaps: Vec<String>,
}

impl Browser {
    pub fn start(desk: &Desk) -> Self {
        let sandbox = if nix::unistd::geteuid().is_root() { "--no-sandbox" } else { "" };
        let command = format!(
            "exec $(command -v chromium chromium-browser | head -n 1) {sandbox} --headless \
             --disable-gpu --disable-quic --no-first-run --disable-background-networking \
             --disable-component-update --disable-sync --user-data-dir=profile \
             --remote-debugging-pipe 3<&0 4>&1 >chromium.log 2>&1"
        );
        let (input, orders) = std::io::pipe().unwrap();
        let chromium = duct::cmd!("sh", "-c", command).dir(desk.path("")).stdin_file(input);
        let answers = BufReader::new(chromium.reader().unwrap());
        let mut browser = Self { orders, answers, session: None, sent: 0, mishaps: Vec::new() };
        let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
        browser.call("Browser.grantPermissions", json!({"permissions": permissions}));
        let tab = &browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"];
        let session =
            browser.call("Target.attachToTarget", json!({"targetId": tab, "flatten": true}));
        browser.session = Some(text(&session["sessionId"]).into());
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.resize(DESKTOP);
        browser
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.answers.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        let details = &message["params"];
        let is_mishap = match message["method"].as_str().unwrap_or_default() {
            "Runtime.exceptionThrown" | "Runtime.consoleAPICalled" | "Log.entryAdded" => true,
            "Network.requestWillBeSent" => details["type"] != "Document",
            _ => false,
        };
        self.mishaps.extend(is_mishap.then(|| details.to_string()));
        message
    }

    fn send(&mut self, method: &str, params: Value) {
        self.sent += 1;
        let mut order = json!({"id": self.sent, "method": method, "params": params});
        self.session.iter().for_each(|session| order["sessionId"] = json!(session));
        write!(self.orders, "{order}\0").unwrap();
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        loop {
            let mut message = self.receive();
            if message["id"] == self.sent {
                assert_eq!(message["error"], Value::Null, "{method}");
                return message["result"].take();
            }
        }
    }

    pub fn go(&mut self, address: &str) {
        self.send("Page.navigate", json!({"url": address}));
        while self.receive()["method"] != "Page.loadEventFired" {}
    }

    pub fn open(&mut self, desk: &Desk, page: &str) {
        self.go(&format!("file://{}", desk.path(page).display()));
    }

    pub fn resize(&mut self, width: u32) {
        let screen =
            json!({"width": width, "height": 740, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
        self.call("Emulation.setTouchEmulationEnabled", json!({"enabled": width == PHONE}));
    }

    /// `$` and `$$` select, as in the console.
    #[track_caller]
    pub fn read(&mut self, expression: &str) -> Value {
        let how = json!({"expression": expression, "returnByValue": true, "awaitPromise": true,
            "includeCommandLineAPI": true});
        let mut answer = self.call("Runtime.evaluate", how);
        assert_eq!(answer["exceptionDetails"], Value::Null, "{expression}");
        answer["result"]["value"].take()
    }

    /// The text of each element that can be seen.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("$$({selector:?}).filter(one => one.checkVisibility())");
        serde_json::from_value(self.read(&format!("{all}.map(one => one.textContent)"))).unwrap()
    }

    /// The middle of an element, once it is in view.
    fn place_of(&mut self, element: &str) -> (f64, f64) {
        let place = self.read(&format!(
            "(one => (one.scrollIntoView({{block: 'nearest', inline: 'nearest'}}), \
             one.getBoundingClientRect().toJSON()))({element})"
        ));
        let middle = |start, end| f64::midpoint(number(&place[start]), number(&place[end]));
        (middle("left", "right"), middle("top", "bottom"))
    }

    fn mouse(&mut self, element: &str, events: &[&str]) {
        let (x, y) = self.place_of(element);
        for kind in events {
            let button = if *kind == "mouseMoved" { "none" } else { "left" };
            let event = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub fn hover(&mut self, element: &str) {
        self.mouse(element, &["mouseMoved"]);
    }

    pub fn click(&mut self, element: &str) {
        self.mouse(element, &["mousePressed", "mouseReleased"]);
    }

    pub fn tap(&mut self, element: &str) {
        let (x, y) = self.place_of(element);
        for (kind, points) in [("touchStart", json!([{"x": x, "y": y}])), ("touchEnd", json!([]))] {
            self.call("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}));
        }
    }

    pub fn press(&mut self, key: Key) {
        let typed = if matches!(key, Key::Enter) { "\r" } else { "" };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({"type": kind, "key": format!("{key:?}"), "text": typed,
                "windowsVirtualKeyCode": key as u8});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// For what the page does in its own time.
    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        crate::harness::wait_until(|| self.read(&format!("Boolean({condition})")) == true);
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Key {
    Tab = 9,
    Enter = 13,
    Escape = 27,
    ArrowLeft = 37,
    ArrowRight = 39,
    ArrowDown = 40,
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Or its helpers would write to the profile while the desk is cleared.
        self.session = None;
        if !std::thread::panicking() {
            self.send("Browser.close", json!({}));
            std::io::copy(&mut self.answers, &mut std::io::sink()).ok();
            assert_eq!(self.mishaps, [""; 0]);
        }
    }
}
