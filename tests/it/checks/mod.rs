//! Spot checks through a running hub.

mod hand;
mod page;

use crate::support::browser::Browser;
use crate::support::hub::{Hub, Row, eventually, rows};
use crate::support::mqtt::Client;
use crate::support::{ok, shared};

fn measured(hub: &Hub, kind: &str, count: usize) -> Vec<Row> {
    eventually("the measures", || {
        Some(rows(&hub.run(&format!("export {kind} --subject p")))).filter(|rows| rows.len() == count)
    })
}

/// A hub with the person `p`, and a phone on their Checks page.
fn on_page() -> (Hub, Browser) {
    let hub = Hub::started();
    let browser = Browser::open();
    hub.run("subject add p");
    browser.visit(&format!("{}/people/p/checks", hub.http));
    (hub, browser)
}

fn holds(hub: &Hub, wav: &[u8]) -> bool {
    let piece = &wav[wav.len() / 2..][..64];
    std::fs::read_dir(hub.data_dir())
        .unwrap()
        .any(|file| memchr::memmem::find(&std::fs::read(file.unwrap().path()).unwrap(), piece).is_some())
}

#[test]
fn a_voice_is_measured_once_as_the_command_measures_it_and_its_audio_is_dropped() {
    let paths = [shared!("data/voice/vowels/v05.wav"), shared!("data/voice/vowels/v17.wav")];
    let hub = Hub::started();
    let [first, second] = paths.each_ref().map(|path| std::fs::read(path).unwrap());
    let mut client = Client::connect(&hub.mqtt, None).unwrap();
    (0..2).for_each(|_| client.publish("steady/p/phone/voice", &first).unwrap());
    hub.send("p/phone/voice", &second);
    hub.send("p/phone/voice", b"RIFF\0\0\0\0WAVE");
    let stored = measured(&hub, "voice", 3);
    let direct = rows(&ok(hub.command("voice features").args(&paths)));
    for (stored, direct) in stored.iter().zip(&direct) {
        assert!(
            direct
                .iter()
                .filter(|(column, _)| *column != "file")
                .all(|(column, value)| stored[column] == *value),
            "{stored:?}"
        );
    }
    assert!(stored[2]["MedianPitch"].is_empty() && !stored[2]["problem"].is_empty());
    eventually("the audio to be overwritten", || {
        (!holds(&hub, &first) && !holds(&hub, &second)).then_some(())
    });
    for page in ["/people/p/checks", "/people/p/report"] {
        assert!(
            hub.get(page).body.contains("not a diagnosis")
                && hub.get(page).body.contains("Unevenness of pitch"),
            "{page}"
        );
    }
}

#[test]
fn audio_is_kept_where_the_config_asks() {
    let wav = std::fs::read(shared!("data/voice/vowels/v05.wav")).unwrap();
    let mut hub = Hub::new();
    hub.configure("[retention]\nkeep_audio = true");
    hub.start(&[]);
    hub.send("p/phone/voice", &wav);
    measured(&hub, "voice", 1);
    hub.run("subject export p --output-dir out");
    assert!(holds(&hub, &wav) && std::fs::read(hub.path("out/voice-1.wav")).unwrap() == wav);
}

#[test]
fn a_heart_sound_gets_the_verdict_of_the_command_with_its_accuracy_beside_it() {
    let path = shared!("data/heart/cinc2016/a0007.wav");
    let hub = Hub::started();
    let wav = std::fs::read(&path).unwrap();
    Client::connect(&hub.mqtt, None).unwrap().publish("steady/p/stethoscope/heart", &wav).unwrap();
    hub.send("p/stethoscope/heart", std::fs::read(shared!("data/voice/vowels/v05.wav")).unwrap());
    let stored = measured(&hub, "heart", 2);
    let direct = rows(&ok(hub.command("heart classify").arg(path)));
    let verdict = |row: &Row| (row["probability"].parse::<f64>().unwrap(), row["label"].clone());
    assert_eq!((verdict(&stored[0]), stored[1]["label"].as_str()), (verdict(&direct[0]), "unsure"));
    let page = hub.get("/people/p/checks").body;
    let accuracy = maud::html! { (steady_core::checks::heart::accuracy_sentence()) }.into_string();
    assert!(
        page.matches(&accuracy).count() == 1 && page.contains("Systole") && page.contains("screening aid")
    );
    eventually("the audio to be overwritten", || (!holds(&hub, &wav)).then_some(()));
}
