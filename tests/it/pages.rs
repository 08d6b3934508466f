//! The pages and the report, in a real browser at the width of a phone.

use steady_core::domain::time::{HOUR, MINUTE};

use crate::support::browser::Browser;
use crate::support::hub::{Hub, eventually, rows};
use crate::support::wrist::{NEW_YEAR, simulated};
use crate::support::{fails, ok};

const MARKUP: &str = "<img src=x onerror=alert(1)></svg>\"";

#[test]
fn a_family_signs_in_and_keeps_a_diary_in_which_markup_stays_text() {
    let hub = Hub::started();
    let browser = Browser::open();
    browser.visit(&hub.http);
    browser.sees("steady simulate");
    ok(hub.command("subject add p --name").arg(MARKUP));
    let password = hub.run("user add family");
    eventually("the lock", || (hub.get("/").status == 401).then_some(()));
    browser.visit(&format!("{}/people/p/day", hub.http));
    browser.sees("Password");
    browser.type_in("[name=name]", "family");
    browser.type_in("[name=password]", &password);
    browser.sees(MARKUP);

    browser.tap("#dose-now");
    browser.sees("Recorded: Dose taken");
    browser.tap("[value='tremor:2']");
    browser.sees("Tremor: mild");
    browser.type_in("#new-note textarea", MARKUP);
    browser.tap("#save-note");
    browser.sees(&format!("Note {MARKUP}"));
    assert_eq!(browser.evaluate("document.images.length"), 0);
    browser.tap(".entry summary");
    browser.type_in(".entry [name=text]", "100 mg");
    browser.submit(".entry form", &[]);
    browser.sees("Dose taken 100 mg");
    // Its place in the list depends on whether a minute has turned since the rating.
    let note = browser.evaluate(
        "[...document.querySelectorAll('.entry')].find(entry => entry.innerText.includes('Note')).id",
    );
    browser.tap(&format!("#{} summary", note.as_str().unwrap()));
    browser.tap(".entry[open] [name=remove]");
    browser.sees("Removed: Note");
    let events: Vec<String> = rows(&hub.run("export events --subject p"))
        .iter()
        .map(|event| format!("{}:{}{}", event["kind"], event["text"], event["rating"]))
        .collect();
    assert_eq!(events, ["dose:100 mg", "rating:2"]);
    assert!(!hub.run("report --subject p").contains("<img"));

    browser.tap(".top button");
    browser.sees("Password");
    browser.visit(&format!("{}/people/p/day", hub.http));
    assert_eq!(browser.evaluate("location.pathname"), "/sign-in");
}

#[test]
fn every_page_of_the_demo_fits_a_phone_and_the_report_two_sheets() {
    let mut hub = Hub::new();
    let browser = Browser::open();
    hub.launch(hub.command(&format!("demo --data-dir {}", hub.data_dir().display())));
    for (page, text) in [
        ("", "Battery at 12%"),
        ("", "Turned over"),
        ("day", "Last night"),
        ("weeks", "synthetic"),
        ("doses", "from about 3 h after"),
        ("checks", "Voice"),
        ("live", "As of"),
    ] {
        browser.visit(&if page.is_empty() {
            hub.http.clone()
        } else {
            format!("{}/people/demo-a/{page}", hub.http)
        });
        browser.sees(text);
        browser.sees("Simulated data");
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 375, "{page} is too wide");
        let small = "[...document.querySelectorAll('a,button,input,select,summary')].filter(e => e.offsetHeight > 0 && e.offsetHeight < 48).length";
        assert_eq!(browser.evaluate(small), 0, "{page} has small targets");
        assert_eq!(browser.evaluate("performance.getEntriesByType('resource').filter(e => !e.name.startsWith(location.origin)).length"), 0);
    }
    let shown = || browser.evaluate("document.querySelector('.as-of').textContent");
    let first = shown();
    eventually("the live view to advance", || (shown() != first).then_some(()));

    for period in [
        "",
        "--from 2026-01-01 --to 2026-01-02",
        &format!(
            "--from {}",
            steady_core::domain::time::timestamp(steady::platform::system::now() - 4000 * HOUR)
        ),
    ] {
        hub.run(&format!("report --subject demo-a --output report.html {period}"));
        browser.visit(&format!("file://{}", hub.path("report.html").display()));
        browser.sees("not clinically validated");
        assert_eq!(browser.printed_pages(), 2, "{period}");
    }
}

#[test]
fn the_demo_leaves_real_data_alone() {
    let hub = Hub::new();
    hub.run("subject add p");
    assert!(fails(&mut hub.command("demo")).contains("holds real data"));
}

#[test]
fn a_gap_is_drawn_as_a_gap() {
    let hub = Hub::started();
    for start in [NEW_YEAR + 9 * HOUR, NEW_YEAR + 15 * HOUR] {
        hub.send("p/watch/accel", simulated(start, 1200));
    }
    let page = hub.get("/people/p/day?date=2026-01-01").body;
    let wide = page
        .split_once("for specialists")
        .unwrap()
        .1
        .split("class=\"wide\"")
        .nth(1)
        .unwrap()
        .split("</svg>")
        .next()
        .unwrap();
    let lines: Vec<&str> = wide
        .split("stroke-width=\"1.4\"")
        .skip(1)
        .map(|line| line.split(" d=\"").nth(1).unwrap().split('"').next().unwrap())
        .collect();
    assert!(lines.len() == 3 && lines.iter().all(|line| line.matches('M').count() == 2), "{lines:?}");
    let minutes = rows(&hub.run("export minutes --subject p"));
    assert_eq!(
        minutes
            .iter()
            .filter(|minute| minute["state"] == "missing" && minute["walking_windows"].is_empty())
            .count() as i64,
        6 * HOUR / MINUTE - 20
    );
}
