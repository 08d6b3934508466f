//! A family runs the hub from a phone: real Chromium against the real daemon.

mod alerts;
mod diary;
mod home;
mod setup;

use crate::support::browser::Browser;
use crate::support::hub::{Hub, eventually, rows};

/// A running hub without credentials, with the person `p`, and a browser on one of their pages.
fn on_page(page: &str) -> (Hub, Browser) {
    let hub = Hub::started();
    let browser = Browser::open();
    hub.run("subject add p");
    browser.visit(&format!("{}/people/p/{page}", hub.http));
    (hub, browser)
}

/// Some columns of each entry, joined by spaces.
fn entries(hub: &Hub, subject: &str, columns: &[&str]) -> Vec<String> {
    let exported = rows(&hub.run(&format!("export events --subject {subject}")));
    let joined = |row: &crate::support::hub::Row| {
        let cells = columns.iter().map(|column| row[*column].as_str()).filter(|cell| !cell.is_empty());
        cells.collect::<Vec<_>>().join(" ")
    };
    exported.iter().map(joined).collect()
}

/// The zone in which it is now that hour of the day, and the one an hour ahead of it.
fn zones_at(hour: i8) -> [String; 2] {
    let utc = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).hour();
    let ahead = (hour - utc + 11).rem_euclid(24) - 11;
    [ahead, ahead + 1].map(|hours| format!("Etc/GMT{:+}", -hours))
}

/// Makes an administrator, and signs the browser in.
pub fn sign_in_as_administrator(hub: &Hub, browser: &Browser) {
    let link = hub.run("setup --link-only").lines().last().unwrap().to_owned();
    eventually("the lock", || (hub.get("/").status == 401).then_some(()));
    browser.visit(&link);
    browser.submit("#setup", &[("name", "carer"), ("password", "a long password")]);
    browser.sees("You are signed in");
}
