//! Voice and heart checks on a phone's screen.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{measured, on_page};
use crate::family::sign_in_as_administrator;
use crate::support::browser::Browser;
use crate::support::hub::{Hub, eventually};
use crate::support::{ffmpeg, ok, shared};

/// Waits until the page has answered, with a result or a notice.
fn send(browser: &Browser, kind: &str, file: &Path) {
    browser.type_in(&format!("#{kind} [type=file]"), file.canonicalize().unwrap().to_str().unwrap());
    browser.evaluate(&format!("document.querySelector('#{kind} form[enctype] button').click()"));
    let is_done = format!(
        "!document.querySelector('#{kind} [type=file]').value && !document.querySelector('#{kind} [data-measuring]')"
    );
    eventually("the answer", || (browser.evaluate(&is_done) == true).then_some(()));
}

/// The words of the first result, which must begin in the top half of the screen.
#[track_caller]
fn result_in_view(browser: &Browser, kind: &str) -> String {
    let result = format!("document.querySelector('#{kind} .result')");
    let top = browser.evaluate(&format!("{result}.getBoundingClientRect().top")).as_f64().unwrap();
    assert!((-1.0..380.0).contains(&top), "{top}");
    browser.evaluate(&format!("{result}.innerText")).as_str().unwrap().into()
}

fn converted(hub: &Hub, source: &Path, options: &str, name: &str) -> PathBuf {
    ok(ffmpeg()
        .arg("-i")
        .arg(source)
        .args(["-ac", "1"])
        .args(options.split_whitespace())
        .arg(hub.path(name)));
    hub.path(name)
}

#[test]
fn a_heart_verdict_is_in_view_in_plain_words_and_outlasts_unsure_ones() {
    let folder = shared!("data/heart/cinc2016");
    let (hub, browser) = on_page();
    let mut files: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "wav"));
    files.sort();
    let verdicts = crate::support::hub::rows(&ok(hub.command("heart classify").args(&files[..30])));
    let called = |label: &'static str| {
        verdicts.iter().filter(move |row| row["label"] == label).map(|row| PathBuf::from(&row["file"]))
    };
    let advice = ["and record again", "asking a doctor", "neither shows that the heart is healthy"];
    for (file, advice) in called("abnormal").take(2).chain(called("normal")).zip(advice) {
        send(&browser, "heart", &file);
        let words = result_in_view(&browser, "heart");
        assert!(words.lines().filter(|line| !line.is_empty()).nth(1).unwrap().contains("beats a minute"));
        assert!(words.contains(advice) && words.contains("whatever this check says"), "{words}");
        assert!(!words.contains("score") && words.contains("doctor") == advice.contains("doctor"), "{words}");
    }
    for tenths in 1..=5 {
        send(
            &browser,
            "heart",
            &converted(&hub, &files[0], &format!("-t 1.{tenths}"), &format!("{tenths}.wav")),
        );
    }
    let words = result_in_view(&browser, "heart");
    assert!(words.contains("too short") && words.contains("need medical help"), "{words}");
    assert!(browser.shows("Nothing unusual was picked up") && measured(&hub, "heart", 8).len() == 8);
}

#[test]
fn a_vowel_gives_figures_and_a_repeat_gives_its_own_result() {
    let vowels = shared!("data/voice/vowels");
    let (hub, browser) = on_page();
    for (name, pitch) in [("v05.wav", "115 Hz"), ("v04.wav", "112 Hz"), ("v05.wav", "115 Hz")] {
        send(&browser, "voice", &vowels.join(name));
        assert!(result_in_view(&browser, "voice").contains(pitch));
    }
    assert!(browser.shows("same recording") && measured(&hub, "voice", 2).len() == 2);
    let muted = converted(&hub, &vowels.join("v05.wav"), "-af volume=0", "muted.wav");
    for file in [muted.clone(), converted(&hub, &vowels.join("v05.wav"), "", "phone.m4a"), muted] {
        send(&browser, "voice", &file);
        let expected = if file.ends_with("muted.wav") { "is silent" } else { "compressed (aac)" };
        assert!(result_in_view(&browser, "voice").contains(expected));
    }
    assert_eq!(measured(&hub, "voice", 4)[3]["codec"], "aac");
    let labels = browser.evaluate(
        "[...document.querySelector('#voice .trend svg').querySelectorAll('text')].map(t => t.textContent)",
    );
    assert!(
        ["115", "112", "aac", "this page"]
            .iter()
            .all(|label| labels.as_array().unwrap().contains(&json!(label))),
        "{labels}"
    );
    assert_eq!(browser.accessibility_faults(), json!([]));
}

#[test]
fn what_is_no_vowel_is_refused_and_another_voice_can_be_removed() {
    let vowels = shared!("data/voice/vowels");
    let (hub, browser) = on_page();
    let own = vowels.join("v05.wav");
    let hum = "aevalsrc=0.02*sin(200*PI*t)+0.01*sin(400*PI*t)+0.02*(random(0)-0.5):d=5";
    ok(ffmpeg().args(["-f", "lavfi", "-i", hum]).arg(hub.path("hum.wav")));
    for (file, reason) in [
        (hub.path("hum.wav"), "hum was heard"),
        (converted(&hub, &own, "-ss 1 -t 0.2", "clip.wav"), "under two seconds"),
        (converted(&hub, &own, "-af volume=3", "loud.wav"), "too loud"),
    ] {
        send(&browser, "voice", &file);
        assert!(result_in_view(&browser, "voice").contains(reason), "{reason}");
    }
    assert!(measured(&hub, "voice", 3).iter().all(|row| row["MedianPitch"].is_empty()));
    send(&browser, "voice", &converted(&hub, &own, "", "note.opus"));
    browser.sees("convert it with");

    send(&browser, "voice", &own);
    send(&browser, "voice", &vowels.join("v02.wav"));
    assert!(result_in_view(&browser, "voice").contains("someone else's voice"));
    assert!(hub.get("/people/p/report").body.contains("234 Hz"));
    for selector in ["#voice-all > summary", "#voice .entry summary", "#voice .entry button"] {
        browser.tap(selector);
    }
    browser.sees("The check was removed");
    let report = hub.get("/people/p/report").body;
    assert!(report.contains("115 Hz") && !report.contains("234 Hz") && measured(&hub, "voice", 4).len() == 4);
}

#[test]
fn one_recording_is_made_at_a_time_and_only_stop_ends_it() {
    let vowel = shared!("data/voice/vowels/v05.wav");
    let (hub, browser) = on_page();
    browser.tap("#heart [data-seconds]");
    browser.sees("Recording:");
    assert_eq!(browser.evaluate("document.querySelector('#voice [data-seconds]').disabled"), true);
    browser.tap("#heart .stop");
    browser.sees("Nothing was sent");

    // Record is pressed at the moment when the last recording is said to be being measured.
    let press = "window.pressed = false; new MutationObserver(() => {
        const button = document.querySelector('#voice [data-seconds]');
        if (!pressed && !button.disabled && document.querySelector('#voice .result')) { pressed = true; button.click(); }
    }).observe(document.body, {subtree: true, attributes: true, childList: true})";
    browser.evaluate(&format!("(() => {{ {press} }})()"));
    send(&browser, "voice", &vowel);
    // Chromium's stand-in microphone beeps now and then, which is no voice but is a readable WAV.
    let seconds: f64 = measured(&hub, "voice", 2)[1]["seconds"].parse().unwrap();
    assert!((6.0..6.5).contains(&seconds) && browser.evaluate("window.pressed") == true, "{seconds}");
    assert!(measured(&hub, "heart", 0).is_empty());
}

#[test]
fn a_recording_outlasts_a_lost_connection_and_a_sign_in() {
    let vowel = shared!("data/voice/vowels/v05.wav");
    let (mut hub, browser) = on_page();
    sign_in_as_administrator(&hub, &browser);
    browser.visit(&format!("{}/people/p/checks", hub.http));
    hub.kill();
    send(&browser, "voice", &vowel);
    browser.sees("The recording is kept");
    let restarted = jiff::Timestamp::now();
    hub.start(&[]);
    browser.devtools("Network.clearBrowserCookies", json!({}));
    browser.tap("#voice .send-again");
    browser.sees("You are signed out");
    browser.tap("#voice .sign-in");
    browser.submit("#sign-in", &[("name", "carer"), ("password", "a long password")]);
    browser.sees("has not been sent yet");
    browser.tap("#voice .send-again");
    browser.sees("115 Hz");
    let dated: jiff::Timestamp = measured(&hub, "voice", 1)[0]["time"].parse().unwrap();
    let halfway = restarted + jiff::Timestamp::now().duration_since(restarted) / 2;
    assert!(dated < halfway, "it is dated when it was made, not when it was sent");
}

#[test]
fn a_refused_microphone_is_explained() {
    let (_hub, browser) = on_page();
    let refuse = "() => Promise.reject(new DOMException('', 'NotAllowedError'))";
    browser.evaluate(&format!("void (navigator.mediaDevices.getUserMedia = {refuse})"));
    browser.tap("#voice [data-seconds]");
    browser.sees("no permission to use the microphone");
}
