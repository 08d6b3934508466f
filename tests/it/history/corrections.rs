//! Messages that correct or repeat earlier ones.

use steady_core::domain::time::{DAY, MILLISECOND};
use steady_core::wire::message::encode_accel;

use super::*;
use crate::support::fails;
use crate::support::hub::request;
use crate::support::wrist::this_second;

fn send_dose(hub: &Hub, t: Micros, text: &str) {
    let dose = serde_json::json!({"id": "morning", "t": t / MILLISECOND, "kind": "dose", "text": text});
    hub.send("p/phone/event", dose.to_string());
}

#[test]
fn the_latest_new_daily_total_wins_and_a_repeat_undoes_nothing() {
    let mut hub = Hub::started();
    let after_sending = |hub: &Hub, minutes: u32| {
        hub.send("p/band/activity", format!(r#"{{"date":"2026-01-01","ambulatory_minutes":{minutes}}}"#));
        [column(hub, "days", "ambulatory_minutes"), column(hub, "weeks", "Thu")].concat()
    };
    assert_eq!(after_sending(&hub, 415), ["415"; 2]);
    assert_eq!(after_sending(&hub, 41), ["41"; 2]);
    hub.stop();
    hub.start(&[]);
    assert_eq!(after_sending(&hub, 415), ["41"; 2]);
    assert_eq!(after_sending(&hub, 45), ["45"; 2]);
}

#[test]
fn the_latest_new_event_with_an_id_wins_and_a_repeat_undoes_nothing() {
    let mut hub = Hub::started();
    send_dose(&hub, TEN, "100 mg");
    send_dose(&hub, TEN - HOUR, "150 mg");
    let corrected = export(&hub, "events");
    assert_eq!(column(&hub, "events", "text"), ["150 mg"]);
    assert_eq!(corrected[0]["time"], "2026-01-01T09:00:00.000Z");
    hub.stop();
    hub.start(&[]);
    send_dose(&hub, TEN, "100 mg");
    assert_eq!(export(&hub, "events"), corrected);
}

#[test]
fn removing_a_label_never_removes_a_dose() {
    let hub = Hub::started();
    send_dose(&hub, TEN, "100 mg");
    let id = &column(&hub, "events", "id")[0];
    assert!(fails(&mut hub.command(&format!("label remove {id} --subject p"))).contains("has no label"));
    assert_eq!(column(&hub, "events", "text"), ["100 mg"]);
}

#[test]
fn a_repeat_does_not_bring_back_an_event_that_was_deleted() {
    let hub = Hub::started();
    send_dose(&hub, TEN, "100 mg");
    let url = format!("{}/api/subjects/p/events/{}", hub.http, column(&hub, "events", "id")[0]);
    assert!(request("DELETE", &url, &[], b"").unwrap().status < 300);
    send_dose(&hub, TEN, "100 mg");
    assert_eq!(export(&hub, "events"), []);
}

#[test]
fn an_id_reused_on_another_day_is_another_event() {
    let hub = Hub::started();
    for day in [0, 1, 5] {
        send_dose(&hub, TEN + day * DAY, "100 mg");
    }
    send_dose(&hub, TEN + DAY, "150 mg");
    assert_eq!(column(&hub, "events", "text"), ["100 mg", "150 mg", "100 mg"]);
}

#[test]
fn repeats_of_a_held_message_do_not_fill_the_room_for_held_data() {
    // A message is charged for each minute that it touches, so this small one counts as 10 MB, and
    // its repeats as more than the 256 MB that a device may have held.
    const REPEATS: usize = 40;
    let tomorrow = this_second() + DAY;
    let sample = movement(minutes(TEN, 1))[0];
    let scattered: Vec<Sample> = (0..2500).map(|n| Sample { t: tomorrow + n * MINUTE, ..sample }).collect();
    let hub = Hub::started();
    for _ in 0..REPEATS {
        hub.send("p/watch/accel", encode_accel(&scattered));
    }
    hub.send("p/watch/accel", encode_accel(&movement(minutes(tomorrow + DAY, 1))));
    let status = hub.run("status");
    assert!(status.contains("2 messages are dated in the future") && !status.contains("Refused"), "{status}");
}
