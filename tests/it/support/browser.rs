//! Headless Chromium, through its WebDriver.

use std::process::{Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};

use super::hub::{Process, eventually, request};
use super::mqtt::free_port;

pub struct Browser {
    session: String,
    _driver: Process,
}

impl Browser {
    /// At the size of a phone.
    pub fn open() -> Browser {
        let port = free_port();
        let driver = Process(
            Command::new("chromedriver")
                .arg(format!("--port={port}"))
                .stdout(Stdio::null())
                .spawn()
                .expect("chromedriver must be installed"),
        );
        let mut browser = Browser { session: format!("http://127.0.0.1:{port}"), _driver: driver };
        eventually("chromedriver", || request("GET", &format!("{}/status", browser.session), &[], b"").ok());
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync \
            --use-fake-device-for-media-stream --use-fake-ui-for-media-stream";
        let args: Vec<&str> =
            flags.split(' ').chain(rustix::process::geteuid().is_root().then_some("--no-sandbox")).collect();
        let options =
            json!({"args": args, "mobileEmulation": {"deviceMetrics": {"width": 375, "height": 760}}});
        let session = browser
            .call("/session", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": options}}}));
        browser.session += &format!("/session/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    #[track_caller]
    fn call(&self, path: &str, body: Value) -> Value {
        let answer =
            request("POST", &format!("{}{path}", self.session), &[], body.to_string().as_bytes()).unwrap();
        assert_eq!(answer.status, 200, "{path}: {}", answer.body);
        serde_json::from_str::<Value>(&answer.body).unwrap()["value"].take()
    }

    pub fn visit(&self, url: &str) {
        self.call("/url", json!({"url": url}));
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.call("/element", json!({"using": "css selector", "value": selector}));
        format!("/element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    #[track_caller]
    pub fn tap(&self, selector: &str) {
        self.call(&format!("{}/click", self.element(selector)), json!({}));
    }

    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.call(&format!("{}/value", self.element(selector)), json!({"text": text}));
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    #[track_caller]
    pub fn sees(&self, text: &str) {
        eventually(text, || self.evaluate("document.body.innerText").as_str()?.contains(text).then_some(()));
    }

    pub fn printed_pages(&self) -> usize {
        let printed = self.call(
            "/goog/cdp/execute",
            json!({"cmd": "Page.printToPDF", "params": {"preferCSSPageSize": true}}),
        );
        let pdf =
            base64::engine::general_purpose::STANDARD.decode(printed["data"].as_str().unwrap()).unwrap();
        String::from_utf8_lossy(&pdf).matches("/Type /Page\n").count()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = request("DELETE", &self.session, &[], b"");
    }
}
