//! From an empty hub, with one command.

use std::os::unix::fs::PermissionsExt;

use super::entries;
use crate::support::browser::Browser;
use crate::support::hub::{Hub, eventually, rows};
use crate::support::{ok, shared};

/// The page has no serious fault, and fits the narrowest phone.
#[track_caller]
fn check_page(browser: &Browser) {
    browser.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)");
    let address = browser.evaluate("location.href");
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 320, "{address} is too wide");
    let spilling = "[...document.querySelectorAll('button, .button')].filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)";
    assert_eq!(browser.evaluate(spilling), serde_json::json!([]), "{address}");
    assert_eq!(browser.accessibility_faults(), serde_json::json!([]), "{address}");
}

#[test]
fn one_command_and_a_browser_lead_to_a_person_with_medicines_a_recording_and_a_diary() {
    let recording = shared!("data/files/skdh/ax3_sample.cwa").canonicalize().unwrap();
    let mut hub = Hub::new();
    let browser = Browser::of_width(320);
    // A stand-in for systemd notes what it is asked, and the test starts the daemon, on loopback.
    std::fs::write(hub.path("systemctl"), "#!/bin/sh\necho \"$@\" > asked\n").unwrap();
    std::fs::set_permissions(hub.path("systemctl"), std::fs::Permissions::from_mode(0o755)).unwrap();
    hub.configure("[tls]\nenabled = true");
    let printed = ok(hub.command("setup --host 127.0.0.1 --service steady").env("PATH", hub.root.path()));
    assert!(
        printed.contains('█')
            && std::fs::read_to_string(hub.path("asked")).unwrap().ends_with("restart steady\n")
    );
    hub.launch(hub.command("run"));
    let link = printed.lines().last().unwrap().replace("https://127.0.0.1:9484", &hub.http);
    let visit = |path: &str| browser.visit(&format!("{}{path}", hub.http));

    browser.visit(&link);
    browser.submit("#setup", &[("name", "carer"), ("password", "short")]);
    browser.sees("A password needs 10 characters");
    check_page(&browser);
    browser.submit("#setup", &[("password", "a long password")]);
    browser.sees("Add a person");
    assert!(!browser.shows("simulate"));
    browser.tap("a[href='/settings/people']");
    browser.submit("#new-person", &[("name", "Ada"), ("zone", "Europe/Paris")]);
    browser.sees("Added Ada");

    visit("/people/ada/medicines");
    browser.submit("#new-medicine", &[("name", "Levodopa"), ("dose", "100 mg"), ("times", "7am")]);
    browser.sees("Write times like 08:00");
    browser.tap("#new-medicine .check");
    browser.submit("#new-medicine", &[("times", "07:00, 11.00")]);
    browser.sees("At 07:00, 11:00. It acts by the dose.");
    assert!(hub.run("subject schedule list ada").contains("Levodopa 100 mg 07:00,11:00"));

    visit("/people/ada/upload");
    browser.type_in("#recording [type=file]", recording.to_str().unwrap());
    browser.submit("#recording", &[("side", "left")]);
    browser.sees("new samples for import");
    let converted = ok(hub.command("convert --zone Europe/Paris").arg(&recording));
    assert_eq!(hub.run("export samples --subject ada").lines().count(), converted.lines().count());
    browser.tap("#live a");
    browser.sees("left wrist");
    check_page(&browser);

    visit("/people/ada/diary?date=2026-01-05");
    browser.submit("#stretch", &[("from", "00:00"), ("to", "07:00")]);
    browser.sees("Recorded: Asleep");
    browser.tap("[name=half-4][value=off]");
    browser.tap("[name=half-14][value=on_dyskinesia]");
    browser.submit("#grid", &[]);
    browser.sees("Saved 2 half hours");
    assert_eq!(entries(&hub, "ada", &["state"]), ["asleep", "off", "asleep", "on_dyskinesia"]);

    visit("/people/ada/devices");
    browser.submit("#app", &[]);
    browser.sees("/ingest/ada/phone/sensor-logger");
    check_page(&browser);
    for page in "live day diary medicines weeks doses checks report settings devices upload forget".split(' ')
    {
        visit(&format!("/people/ada/{page}"));
        if page == "report" {
            assert_eq!(browser.accessibility_faults(), serde_json::json!([]));
        } else {
            check_page(&browser);
        }
    }
    for path in
        ["/", "/settings", "/settings/people", "/settings/users", "/settings/alerts", "/sign-in", "/nothing"]
    {
        visit(path);
        check_page(&browser);
    }
    browser.sees("There is no such page");
    browser.visit(&link);
    browser.sees("This link has been used");

    browser.devtools(
        "Browser.setDownloadBehavior",
        serde_json::json!({"behavior": "allow", "downloadPath": hub.root.path()}),
    );
    visit("/people/ada/settings");
    browser.submit("#download", &[]);
    let archive = eventually("the download", || {
        zip::ZipArchive::new(std::fs::File::open(hub.path("steady-ada.zip")).ok()?).ok()
    });
    assert!(archive.index_for_name("samples-import.csv").is_some());
    visit("/settings");
    browser.submit("#backup", &[]);
    let files = || std::fs::read_dir(hub.root.path()).unwrap().map(|file| file.unwrap().path());
    let backup = eventually("the backup", || {
        files().find(|path| path.extension().is_some_and(|ending| ending == "db"))
    });

    visit("/people/ada/forget");
    browser.submit("#forget", &[("device", "import")]);
    browser.sees("It cannot be undone");
    browser.tap("#confirm .check");
    browser.submit("#confirm", &[]);
    browser.sees("Deleted");
    assert!(rows(&hub.run("export samples --subject ada")).is_empty());
    let restored = Hub::new();
    ok(restored.command("restore").arg(backup));
    assert_eq!(restored.run("export samples --subject ada").lines().count(), converted.lines().count());
}

#[test]
fn a_new_user_signs_in_from_a_phone_and_comes_back_to_their_page_and_note() {
    let (hub, browser) = super::on_page("day");
    super::sign_in_as_administrator(&hub, &browser);
    browser.visit(&format!("{}/settings/users", hub.http));
    browser.submit("#new-user", &[("name", "friend"), ("password", "the first password")]);
    browser.sees("Added friend");
    browser.visit(&format!("{}/people/p/day", hub.http));
    hub.run("user remove carer");
    browser.submit("#new-note", &[("text", "Slept badly")]);
    browser.sees("that was not saved");
    browser.submit("#sign-in", &[("name", "Friend"), ("password", "a wrong password")]);
    browser.sees("do not match");
    assert_eq!(browser.value("[name=name]"), "Friend");
    browser.tap("[data-show-password]");
    assert_eq!(browser.evaluate("document.querySelector('[name=password]').type"), "text");
    browser.submit("#sign-in", &[("password", "the first password")]);
    browser.sees("How are you now?");
    assert_eq!(browser.value("#new-note textarea"), "Slept badly");

    browser.visit(&format!("{}/settings", hub.http));
    browser
        .submit("#own-password", &[("current", "the first password"), ("password", "the second password")]);
    browser.sees("Password changed");
    browser.visit(&format!("{}/settings/users", hub.http));
    browser.sees("Only an administrator");
    browser.visit(&format!("{}/sign-in?next=not-a-page", hub.http));
    browser.submit("#sign-in", &[("name", "friend"), ("password", "the second password")]);
    browser.sees("Last dose recorded");
}
