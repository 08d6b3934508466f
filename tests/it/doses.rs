//! Whether doses hold, in exports, on pages and in the report. Every person here is synthetic.

use std::fs;
use std::ops::RangeInclusive;

use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use steady_core::domain::calendar::{Calendar, dates};
use steady_core::domain::ids::DeviceName;
use steady_core::domain::time::{DAY, HOUR, MINUTE, Micros, timestamp};
use steady_core::simulate::routine::Daily;

use crate::rollups::simulate_days;
use crate::support::browser::Browser;
use crate::support::hub::{Hub, Row, rows};

fn march(first: i8, last: i8) -> RangeInclusive<Date> {
    date(2026, 3, first)..=date(2026, 3, last)
}

fn person(wears_off: Option<i32>, has_tremor: bool) -> Daily {
    Daily {
        calendar: Calendar::in_zone(TimeZone::UTC),
        wears_off_after_minutes: wears_off,
        walking_share: 0.08,
        has_tremor,
    }
}

fn hub() -> Hub {
    let hub = Hub::new();
    hub.run("subject add p --zone UTC --doses 08:00,12:00,16:00,20:00");
    hub
}

fn wear(hub: &Hub, device: &str, days: RangeInclusive<Date>, daily: &Daily) {
    simulate_days(hub, DeviceName { subject: "p", device }, days, |_| daily, |_| true);
}

/// Each as `verdict/wears_off_minutes`.
fn verdicts(hub: &Hub, options: &str, measure: &str, dose: &str) -> Vec<String> {
    let all = rows(&hub.run(&format!("export doses --subject p {options}")));
    let own = all.iter().filter(|row| row["measure"] == measure && row["dose"] == dose);
    own.map(|row| format!("{}/{}", row["verdict"], row["wears_off_minutes"])).collect()
}

fn import_diary(hub: &Hub, lines: impl Iterator<Item = String>) {
    fs::write(hub.path("diary.csv"), format!("time,end,kind,state,text\n{}", lines.collect::<String>()))
        .unwrap();
    hub.run("diary import --subject p diary.csv");
}

/// The waking half hours of `days`.
fn keep_diary(hub: &Hub, days: RangeInclusive<Date>, is_off: impl Fn(Micros) -> bool) {
    let calendar = Calendar::in_zone(TimeZone::UTC);
    let waking = |date| {
        (calendar.day(date).start + 8 * HOUR..calendar.day(date).start + 23 * HOUR)
            .step_by(30 * MINUTE as usize)
    };
    let line = |t| {
        format!(
            "{},{},state,{},\n",
            timestamp(t),
            timestamp(t + 30 * MINUTE),
            if is_off(t) { "off" } else { "on" }
        )
    };
    import_diary(hub, dates(*days.start(), *days.end()).flat_map(waking).map(line));
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(
            text.contains(phrase),
            "{phrase:?} is not in {}",
            text.split('<')
                .filter_map(|part| part.split_once('>'))
                .map(|(_, words)| words)
                .collect::<String>()
        );
    }
}

#[test]
fn a_person_who_slows_without_tremor_is_not_reassured() {
    let hub = hub();
    wear(&hub, "watch", march(1, 10), &person(Some(150), false));
    assert_eq!(verdicts(&hub, "", "slowness", "all"), ["wears_off/150"]);
    assert_eq!(verdicts(&hub, "", "tremor", "all"), ["no_change/"]);
    assert_eq!(verdicts(&hub, "", "extra_movement", "12:00"), ["peaks/105"]);
    let report = hub.run("report --subject p");
    assert_says(&report, &["Slowness returned from about 2 h 30 min after a dose", "Extra movement peaked"]);
    assert!(!report.contains("No pattern between doses") && !report.contains("Its usual size"));
}

#[test]
fn two_regimens_are_never_pooled_and_can_be_compared_in_one_tap() {
    let mut hub = hub();
    wear(&hub, "watch", march(1, 8), &person(Some(120), true));
    wear(&hub, "watch", march(9, 16), &person(Some(210), true));
    hub.run(
        "subject medicine set p Levodopa --times 08:00,12:00,16:00,20:00 --acts-by-dose --since 2026-03-09",
    );
    assert_eq!(verdicts(&hub, "--from 2026-03-01", "tremor", "all"), ["wears_off/120", "wears_off/210"]);
    assert_eq!(verdicts(&hub, "--from 2026-03-09", "tremor", "20:00"), ["unknown/"], "sleep hides its end");
    let both = ["from about 2 h after", "from about 3 h 30 min after"];
    assert_says(&hub.run("report --subject p --from 2026-03-01"), &[both[0], both[1], "Medicines changed"]);

    hub.start(&[]);
    let browser = Browser::open();
    browser.visit(&format!("{}/people/p/doses?from=2026-03-15", hub.http));
    browser.tap("a[href*='other_to=2026-03-08']");
    both.iter().for_each(|text| browser.sees(text));
    browser.tap("nav a[href*='/report']");
    browser.sees("Page 1 of 2");
    assert_eq!(
        [browser.value("[name=from]"), browser.value("[name=other_to]")],
        ["2026-03-09", "2026-03-08"]
    );
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 375);
    let least_scale = "Math.min(...[...document.querySelectorAll('svg')].filter(s => s.clientWidth).map(s => s.clientWidth / s.viewBox.baseVal.width))";
    assert!(browser.evaluate(least_scale).as_f64() > Some(0.9), "its lettering has shrunk");
    assert_eq!(browser.accessibility_faults(), serde_json::json!([]));
    let download = hub.get("/people/p/report?download=1").body;
    assert!(download.contains("Findings") && !download.contains("<script"));
}

#[test]
fn a_diary_alone_gives_verdicts_and_hours_off() {
    let hub = hub();
    keep_diary(&hub, march(1, 7), |t| t % (4 * HOUR) >= 3 * HOUR);
    assert_eq!(verdicts(&hub, "", "diary_off", "all"), ["wears_off/180"]);
    let days = rows(&hub.run("export days --subject p"));
    let figures =
        |day: &Row| ["subject", "diary_off_minutes", "estimated_off_minutes"].map(|name| day[name].clone());
    assert_eq!(Vec::from_iter(days.iter().map(figures)), [["p", "180", ""]; 7]);
    assert_says(
        &hub.run("report --subject p"),
        &["The diary says off from about 3 h", "3 h by the diary (7 full days)"],
    );
}

#[test]
fn time_off_is_estimated_only_from_a_diary_that_movement_bears_out() {
    let short = person(Some(90), false);
    let long = person(Some(210), false);
    let daily = |t: Micros| if (t / (4 * HOUR) * 7 + t / DAY) % 5 < 2 { &short } else { &long };
    let is_off = |t: Micros| daily(t).episode(5, t).slow;
    let estimates = |diary: &dyn Fn(Micros) -> bool| {
        let hub = hub();
        simulate_days(&hub, DeviceName { subject: "p", device: "watch" }, march(1, 9), daily, |_| true);
        keep_diary(&hub, march(1, 6), diary);
        (rows(&hub.run("export days --subject p --from 2026-03-07")), hub.run("report --subject p"))
    };
    let (days, report) = estimates(&is_off);
    assert_eq!(days.len(), 3);
    for day in days {
        let truth = short
            .calendar
            .day(day["date"].parse().unwrap())
            .step_by(MINUTE as usize)
            .filter(|t| is_off(*t))
            .count();
        assert!(
            (day["estimated_off_minutes"].parse::<f64>().unwrap() - truth as f64).abs() <= 60.0,
            "{truth} in {day:?}"
        );
    }
    assert_says(&report, &["an estimated", "a model of 6 days"]);

    let (days, report) = estimates(&|t| (t / HOUR * 31) % 7 < 2);
    assert!(days.iter().all(|day| day["estimated_off_minutes"].is_empty()));
    assert_says(&report, &["Time off is not estimated"]);
}

#[test]
fn pages_follow_a_replaced_watch_and_cope_with_empty_periods() {
    let mut hub = hub();
    wear(&hub, "old", date(2026, 1, 1)..=date(2026, 1, 7), &person(Some(150), true));
    wear(&hub, "new", march(1, 1), &person(None, true));
    hub.run("rescore");
    hub.start(&[]);
    let page = |path: &str| hub.get(&format!("/people/p/{path}"));
    assert_says(&page("weeks?to=2026-01-28&device=new").body, &["this is from old", "was worn for"]);
    assert_eq!(page("report?device=nope").status, 404);
    assert_says(
        &page("report?device=new&from=2026-02-01&to=2026-02-01").body,
        &["No sensor streamed movement in the 1 day"],
    );
    let doses = page("doses?from=2026-02-01&to=2026-02-07&other_from=2026-01-01").body;
    assert!(doses.contains("from about 2 h 30 min after") && !doses.contains("--doses"));
    assert_says(
        &hub.run("report --subject p --device old --from 2026-01-01 --to 2026-06-30"),
        &["Wed 7 Jan"],
    );
}

#[test]
fn the_report_shows_the_more_affected_wrist_and_credits_wear_to_its_place() {
    let hub = hub();
    wear(&hub, "a", march(1, 7), &person(None, false));
    wear(&hub, "b", march(1, 6), &person(Some(150), true));
    hub.run("device set p b --side left");
    hub.run("device set p b --side right --since 2026-03-02");
    assert_says(
        &hub.run("report --subject p"),
        &["The sensor b was worn for 22 h", "(left wrist) and 11", "From a (wrist): No "],
    );
}

#[test]
fn a_sensor_in_a_pocket_is_charted_only_for_walking() {
    let mut hub = hub();
    wear(&hub, "phone", march(1, 5), &person(Some(150), true));
    hub.run("device set p phone --site pocket");
    hub.run("rescore");
    hub.start(&[]);
    for page in ["weeks", "report"] {
        let text = hub.get(&format!("/people/p/{page}")).body;
        assert!(
            text.contains("Walking by time of day")
                && !text.contains(">Tremor")
                && !text.contains(">Slowness"),
            "{page}"
        );
    }
}

#[test]
fn walking_is_from_the_source_with_most_days_and_a_past_trend_stays_as_it_was() {
    let hub = Hub::started();
    let total = |device: &str, date: Date, minutes: i16| {
        hub.send(
            &format!("p/{device}/activity"),
            format!(r#"{{"date":"{date}","ambulatory_minutes":{minutes}}}"#),
        )
    };
    for date in dates(date(2025, 1, 6), date(2025, 11, 26)) {
        total("band", date, if date.month() < 7 { 80 } else { 40 } + date.day_of_year() % 3);
    }
    total("phone", date(2025, 11, 27), 5);
    let report = hub.run("report --subject p --from 2025-11-01 --to 2025-11-27");
    assert_says(&report, &["median of 41 min a day, over 26 complete days", "40 min a day below"]);
    for past in [hub.get("/people/p/weeks?to=2025-05-31").body, hub.run("report --subject p --to 2025-05-31")]
    {
        assert_says(&past, &["four weeks to 25 May 2025, walking was not clearly different"]);
    }
    assert_says(&hub.get("/people/p/weeks").body, &["phone (daily totals)"]);
}

#[test]
fn the_fullest_report_keeps_to_two_sheets_and_shows_falls_and_notes() {
    let hub = hub();
    for (device, wears_off) in [("left", 120), ("right", 150), ("spare", 150)] {
        wear(&hub, device, march(1, 14), &person(Some(wears_off), true));
    }
    hub.run("subject medicine set p Levodopa --times 06:00,08:00,12:00,16:00,20:00,21:00,22:00,23:00 --acts-by-dose --since 2026-03-06");
    keep_diary(&hub, march(1, 14), |t| t % (4 * HOUR) >= 2 * HOUR);
    let long = "a long story ".repeat(30);
    let entries = (1..=14).map(|day| {
        format!(
            "2026-03-{day:02}T10:05:00Z,,{},,<b>fell again {long}\n",
            if day % 5 == 0 { "fall" } else { "note" }
        )
    });
    import_diary(&hub, entries);
    hub.run("report --subject p --output report.html");
    let browser = Browser::open();
    browser.visit(&format!("file://{}", hub.path("report.html").display()));
    ["The diary records 2 falls", "<b>fell again", "The diary has 7 more"]
        .iter()
        .for_each(|text| browser.sees(text));
    assert_eq!(browser.printed_pages(), 2);
}
