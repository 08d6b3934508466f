//! Days and weeks, from a simulated month whose routine is known and from activity messages.

use std::ops::RangeInclusive;

use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use steady::store::Store;
use steady_core::domain::calendar::{Calendar, add_days, dates};
use steady_core::domain::device::Fitting;
use steady_core::domain::ids::DeviceName;
use steady_core::domain::subject::Profile;
use steady_core::domain::time::UnixMinute;
use steady_core::domain::time::{HOUR, MINUTE, Micros};
use steady_core::simulate::history::History;
use steady_core::simulate::routine::{Daily, Doing};

use crate::support::hub::{Hub, Row, rows};
use crate::support::mqtt::Client;
use crate::support::wrist::{NEW_YEAR, simulated};
use crate::support::{ok, shared};

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} in {row:?}"))
}

/// Stores a synthetic March in Paris, where the clocks go forward on the 29th.
pub fn simulate_march(
    hub: &Hub,
    name: &str,
    wears_off: Option<i32>,
    is_seen: impl Fn(Micros) -> bool,
) -> Daily {
    hub.run(&format!("subject add {name} --zone Europe/Paris --doses 08:00,12:00,16:00,20:00"));
    let calendar = Calendar::in_zone(TimeZone::get("Europe/Paris").unwrap());
    let daily = Daily { calendar, wears_off_after_minutes: wears_off, walking_share: 0.08, has_tremor: true };
    simulate_days(
        hub,
        DeviceName { subject: name, device: "watch" },
        date(2026, 3, 1)..=date(2026, 3, 31),
        |_| &daily,
        is_seen,
    );
    daily
}

/// Stores synthetic days for a subject who exists.
pub fn simulate_days<'a>(
    hub: &Hub,
    name: DeviceName,
    days: RangeInclusive<Date>,
    daily: impl Fn(Micros) -> &'a Daily,
    is_seen: impl Fn(Micros) -> bool,
) {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = Store::open(&hub.data_dir()).await.unwrap();
        let calendar = store.subject(name.subject).await.unwrap().calendar;
        let device =
            store.register(name, &Fitting::default(), &Profile::default(), 99).await.unwrap().unwrap();
        let mut history = History::new(5);
        for date in dates(*days.start(), *days.end()) {
            let minutes = calendar.day(date).step_by(MINUTE as usize).filter(|&t| is_seen(t));
            let minutes = minutes.map(|t| (UnixMinute::of(t), history.minute(daily(t), t)));
            steady::derive::add_simulated(&store, device.id, minutes.collect()).await.unwrap();
        }
    });
}

#[test]
fn a_simulated_month_rolls_up_to_its_known_minutes() {
    let hub = Hub::new();
    let daily = simulate_march(&hub, "p", Some(180), |_| true);
    let days = rows(&hub.run("export days --subject p"));
    assert_eq!(days.len(), 31);
    for day in &days[1..30] {
        let span = daily.calendar.day(day["date"].parse().unwrap());
        let known = |kinds: &[Doing]| {
            span.clone()
                .step_by(MINUTE as usize)
                .filter(|&t| kinds.contains(&daily.episode(5, t).doing))
                .count() as f64
        };
        let length = if day["date"] == "2026-03-29" { 1380.0 } else { 1440.0 };
        assert_eq!(
            [number(day, "day_minutes"), number(day, "covered_minutes"), number(day, "not_worn_minutes")],
            [length, length, known(&[Doing::Charging])]
        );
        assert!(
            (number(day, "ambulatory_minutes") - known(&[Doing::Walking])).abs() <= 1.5,
            "{} known in {day:?}",
            known(&[Doing::Walking])
        );
        assert!(
            (number(day, "immobile_minutes") - known(&[Doing::Sleeping, Doing::Turning])).abs() <= 6.0,
            "{day:?}"
        );
        assert!(number(day, "judged_minutes") < 930.0 && day["complete"] == "1");
    }
    let night = rows(&hub.run("export minutes --subject p --from 2026-03-10T01:00 --to 2026-03-10T05:00"));
    assert!(
        night.len() == 240
            && night
                .iter()
                .all(|minute| minute["state"] == "immobile" && minute["bradykinesia_surprise"].is_empty())
    );
}

#[test]
fn less_coverage_never_reads_as_less_walking() {
    let hub = Hub::new();
    let away = |hours: i64| move |t: Micros| !(12..12 + hours).contains(&(t / HOUR % 24));
    let weekly_mean = |name: &str, hours| {
        simulate_march(&hub, name, None, away(hours));
        let weeks = rows(&hub.run(&format!("export weeks --subject {name}")));
        let days: Vec<f64> = weeks
            .iter()
            .flat_map(|week| {
                ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].map(|day| week[day].parse().ok())
            })
            .flatten()
            .collect();
        steady_core::learn::stats::mean(&days)
    };
    let whole = weekly_mean("whole", 0).unwrap();
    let most = weekly_mean("most", 3).unwrap();
    let little = weekly_mean("little", 5);
    assert!((most / whole - 1.0).abs() < 0.04, "{most} with a fifth of each day unseen, against {whole}");
    assert_eq!(little, None, "days with under 10 h are missing, not low");
}

#[test]
fn wearing_off_appears_where_it_was_planted_and_nowhere_else() {
    let mut hub = Hub::new();
    let cases = [("early", Some(150)), ("late", Some(210)), ("none", None)];
    cases.iter().for_each(|(name, planted)| drop(simulate_march(&hub, name, *planted, |_| true)));
    hub.run("rescore");
    hub.start(&[]);
    for (name, planted) in cases {
        for period in ["", "?from=2026-03-01&to=2026-03-14", "?from=2026-03-01&to=2026-03-31"] {
            let response: serde_json::Value =
                serde_json::from_str(&hub.get(&format!("/api/subjects/{name}/dose-response{period}")).body)
                    .unwrap();
            assert_eq!(response["tremor_rises_at_minute"], serde_json::json!(planted), "{name}{period}");
        }
    }
    assert!(hub.run("report --subject early").contains("from about 2 h 30 min after a dose"));
}

#[test]
fn sources_of_walking_are_chosen_and_never_added() {
    let hub = Hub::started();
    let interval = |device: &str, t: Micros, seconds: u32, steps: u32| {
        hub.send(
            &format!("p/{device}/activity"),
            format!(r#"{{"t":{},"seconds":{seconds},"steps":{steps}}}"#, t / 1000),
        );
    };
    hub.send("p/watch/accel", simulated(NEW_YEAR + 9 * HOUR, 420));
    for (device, minutes) in [("band", 41.5), ("band", 30.0), ("ring", 50.0)] {
        hub.send(
            &format!("p/{device}/activity"),
            format!(r#"{{"date":"2026-01-01","ambulatory_minutes":{minutes}}}"#),
        );
    }
    hub.send("p/band/activity", r#"{"date":"2026-01-02","steps":7000}"#);
    for (minute, steps) in [(0, 100), (1, 59), (2, 60), (2, 60), (700, 90)] {
        interval("band", NEW_YEAR + 56 * HOUR + minute * MINUTE, 60, steps);
    }
    interval("band", NEW_YEAR + 82 * HOUR, 3600, 4000);
    let days = rows(&hub.run("export days --subject p"));
    let walking = |day: &Row| {
        ["source", "walking_minutes", "steps", "complete"].map(|column| day[column].clone()).join(" ")
    };
    let expected =
        ["band:daily_total 30  1", "band:steps  7000 0", "band:steps 3 309 1", "band:steps  4000 0"];
    assert_eq!(days.iter().map(walking).collect::<Vec<_>>(), expected);
    assert_eq!(
        hub.run("export weeks --subject p").lines().nth(1),
        Some("p,,2026,1,,,,30,,,,band:daily_total")
    );

    hub.run("subject set p --zone Pacific/Honolulu --since always");
    assert_eq!(rows(&hub.run("export days --subject p --to 2025-12-31"))[0]["source"], "watch:stream:wrist");
    let bundle: serde_json::Value =
        serde_json::from_str(&hub.run("export days --subject p --format fhir")).unwrap();
    let values = bundle["entry"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| &entry["resource"])
        .filter(|found| found["code"]["coding"][0]["code"] == "41950-7");
    assert!(values.map(|found| &found["valueQuantity"]["value"]).any(|value| value == 7000.0));
    assert!(
        hub.run("export days --subject p --format jsonl").lines().all(|line| serde_json::from_str::<
            serde_json::Value,
        >(line)
        .unwrap()["date"]
            .is_string())
    );
}

#[test]
fn real_gaps_in_daily_totals_pass_through_to_weeks() {
    let (table, hub) = (
        rows(&std::fs::read_to_string(shared!("data/activity/daily_activity.csv")).unwrap()),
        Hub::started(),
    );
    let own: Vec<&Row> = table
        .iter()
        .filter(|row| row["id"] == table[0]["id"] && !row["very_active_minutes"].is_empty())
        .collect();
    for row in &own {
        hub.send(
            "p/band/activity",
            format!(r#"{{"date":"{}","ambulatory_minutes":{}}}"#, row["date"], row["very_active_minutes"]),
        );
    }
    let weeks = rows(&hub.run("export weeks --subject p"));
    let filled = weeks
        .iter()
        .flat_map(|week| ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].map(|day| &week[day]))
        .filter(|cell| !cell.is_empty());
    // With no steps to show otherwise, a total of 0 is a device that was left at home.
    let own: Vec<&Row> = own.into_iter().filter(|row| number(row, "very_active_minutes") > 0.0).collect();
    assert!(filled.count() == own.len() && own.len() < 7 * weeks.len());
    for row in own {
        let day: jiff::civil::Date = row["date"].parse().unwrap();
        let week = weeks
            .iter()
            .find(|week| {
                format!("{}-{:0>2}", week["year"], week["week_num"]) == day.strftime("%G-%V").to_string()
            })
            .unwrap();
        assert_eq!(number(week, &day.strftime("%a").to_string()), number(row, "very_active_minutes"));
    }
}

#[test]
fn thirty_weeks_over_mqtt_give_the_indices_of_progression_score() {
    let hub = Hub::started();
    let model =
        steady_core::progression::quick_model(&steady_core::progression::synthetic_cohort(40, 60, 1), 1)
            .unwrap();
    std::fs::write(hub.path("model.json"), model.to_json()).unwrap();
    let mut client = Client::connect(&hub.mqtt, None).unwrap();
    let mut send = |day: i64| {
        let body = format!(
            r#"{{"date":"{}","ambulatory_minutes":{}}}"#,
            add_days(date(2025, 9, 1), day),
            70 - day / 7 + day * 13 % 9
        );
        client.publish("steady/p/band/activity", body).unwrap();
    };
    let (late, prompt): (Vec<i64>, Vec<i64>) =
        (0..210).filter(|day| day / 7 != 11 && day % 17 != 0).partition(|day| day % 5 == 0);
    prompt.into_iter().for_each(&mut send);
    let trend = rows(&hub.run("export progression --subject p"));
    assert!(trend.iter().all(|week| week["index"].is_empty()) && number(&trend[28], "change_high") < 0.0);

    hub.run("progression install model.json");
    let early = hub.run("export progression --subject p");
    late.into_iter().rev().for_each(&mut send);
    std::fs::write(hub.path("weeks.csv"), hub.run("export weeks --subject p")).unwrap();
    let (stored, scored) = (
        hub.run("export progression --subject p"),
        ok(&mut hub.command("progression score weeks.csv --model model.json")),
    );
    let indices = |csv: &str| {
        rows(csv)
            .iter()
            .map(|week| {
                (
                    number(week, "index"),
                    ["year", "week_num", "provisional", "model", "origin"].map(|column| week[column].clone()),
                )
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(indices(&stored), indices(&scored));
    assert!(stored != early && rows(&stored).len() == 29 && stored.contains("synthetic"));
}
