//! Uploading a logger's recording or a diary's table.
//!
//! A recording is written to the data folder as it arrives, and imported in the background.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::Multipart;
use axum::extract::multipart::Field;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use indicatif::ProgressBar;
use jiff::civil::Date;
use maud::{Markup, html};
use steady_core::domain::ids::{DeviceName, SubjectId};
use steady_core::domain::placement::PartialPlacement;
use steady_core::domain::subject::Subject;
use steady_core::files::recording::Hints;
use steady_core::files::steps::is_fitbit_steps;
use steady_core::motion::window::too_slow;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::devices::{device_fields, device_name, placement};
use crate::derive;
use crate::ingest::diary_table;
use crate::ingest::import::{Import, Imported};
use crate::platform::system::{self, lock, on_own_thread};
use crate::report::words;
use crate::store::{self, Edit};
use crate::web::pages::form::{Filled, Sending, conflict};
use crate::web::pages::layout::sentence;
use crate::web::pages::{Outcome, Page, live, record};
use crate::web::person::Person;
use crate::web::{App, Problem, gate, transfers};

const MAX_BYTES: u64 = 4 << 30;
const MAX_FIELDS: usize = 16;
const MAX_FIELD_BYTES: usize = 1024;
/// An upload that sends nothing for this long has been given up.
const SILENCE: Duration = Duration::from_secs(60);
const DIARY_FORM: &str = "diary-table";

/// Each person's latest import.
#[derive(Default)]
pub struct Uploads(Mutex<HashMap<SubjectId, Progress>>);

#[derive(Clone)]
enum Progress {
    Reading(ProgressBar),
    Done(Summary),
}

#[derive(Clone, Default)]
struct Summary {
    results: Vec<String>,
    problems: Vec<String>,
    last_date: Option<Date>,
}

impl Uploads {
    fn of(&self, subject: SubjectId) -> Option<Progress> {
        lock(&self.0).get(&subject).cloned()
    }

    fn set(&self, subject: SubjectId, progress: Progress) {
        lock(&self.0).insert(subject, progress);
    }
}

pub async fn page(person: Person) -> Page {
    render(&person, &Filled::default()).await
}

async fn render(person: &Person, filled: &Filled) -> Page {
    let [recording, diary] = ["recording", DIARY_FORM].map(|id| filled.form(id));
    let recording_fields = html! {
        (device_fields(&recording, "import", None))
        (recording.select("unit", "Unit, if a table does not say", "", [("", "as the file says"), ("g", "g"), ("mg", "mg"), ("m/s2", "m/s²")]))
        (recording.input("file", "file", "File").required())
        button.main data-max-bytes=(MAX_BYTES) { "Upload the recording" }
    };
    let diary_fields = html! {
        (diary.input("file", "file", "File").required())
        button data-max-bytes=(diary_table::MAX_BYTES) { "Upload the diary" }
    };
    let body = html! {
        @if person.app.uploads.of(person.subject.id).is_some() { (live::refreshing(&person.link("upload/progress"), 1, progress(person))) }
        section.card {
            h2 { "A logger's recording" }
            p { "An Axivity .cwa, a GENEActiv .bin, an ActiGraph .gt3x, a table, or an export of Apple Health or Fitbit, of up to " (MAX_BYTES >> 30) " GB. Keep this page open until it has been sent." }
            (recording.wrap(&person.link("upload"), Sending::WithFile, recording_fields))
        }
        section.card {
            h2 { "A diary kept in a table" }
            p { "One entry a row, with the columns date, time and state. It may also have end, medicine, kind and text." }
            (diary.wrap(&person.link("upload"), Sending::WithFile, diary_fields))
        }
    };
    Ok(person.titled_page("", "Upload", body))
}

pub async fn fragment(person: Person) -> Html<String> {
    Html(progress(&person).into_string())
}

fn progress(person: &Person) -> Markup {
    html! {
        @match person.app.uploads.of(person.subject.id) {
            None => p.attention { "The hub was restarted. Upload the file again; nothing is stored twice." },
            Some(Progress::Reading(bar)) => section.card {
                h2 { "Reading the file" }
                progress max=[bar.length()] value=(bar.position()) aria-label="Read so far" {}
                p { "It has arrived. You may leave this page." }
            },
            Some(Progress::Done(summary)) => section.card data-final {
                h2 { "The last upload" }
                @for problem in &summary.problems { p.attention { (sentence(problem)) } }
                @for result in &summary.results { p.saved { (result) } }
                @if let Some(date) = summary.last_date { a.button href={ (person.link("day")) "?date=" (date) } { "See " (words::date(date)) } }
            },
        }
    }
}

pub async fn submit(person: Person, headers: HeaderMap, mut parts: Multipart) -> Response {
    let mut filled = Filled::default();
    let declared =
        gate::text(&headers, header::CONTENT_LENGTH).and_then(|length| length.parse().ok()).unwrap_or(0);
    let outcome = receive(&person, declared, &mut parts, &mut filled).await;
    match filled.accept(outcome) {
        Some(onwards) => onwards,
        None => filled.shown_on(render(&person, &filled).await),
    }
}

async fn arriving<T, E>(part: impl Future<Output = Result<T, E>>) -> Result<T, Problem> {
    timeout(SILENCE, part)
        .await
        .ok()
        .and_then(Result::ok)
        .ok_or_else(|| Problem::in_field("file", "the upload was cut short; send it again"))
}

fn too_large(limit: u64) -> Problem {
    Problem {
        status: StatusCode::PAYLOAD_TOO_LARGE,
        ..Problem::in_field("file", format!("the file is larger than the limit of {} MB", limit >> 20))
    }
}

async fn in_memory(field: &mut Field<'_>, limit: usize) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    while let Some(chunk) = arriving(field.chunk()).await? {
        if bytes.len() + chunk.len() > limit {
            return Err(too_large(limit as u64));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// The file is the form's last field, so the others are checked before it is read.
async fn receive(person: &Person, declared: u64, parts: &mut Multipart, filled: &mut Filled) -> Outcome {
    for _ in 0..MAX_FIELDS {
        let Some(mut field) = arriving(parts.next_field()).await? else { break };
        let name = field.name().unwrap_or_default().to_owned();
        if name != "file" {
            filled
                .push(&name, String::from_utf8_lossy(&in_memory(&mut field, MAX_FIELD_BYTES).await?).into());
        } else if filled.get("form_id") == DIARY_FORM {
            return add_diary(person, in_memory(&mut field, diary_table::MAX_BYTES).await?).await;
        } else {
            return add_recording(person, declared, field, filled).await;
        }
    }
    Err(Problem::in_field("file", "choose a file"))
}

async fn add_diary(person: &Person, bytes: Vec<u8>) -> Outcome {
    let subject = person.subject.clone();
    let now = person.now;
    let read = tokio::task::spawn_blocking(move || diary_table::read(&bytes, &subject, now))
        .await
        .map_err(anyhow::Error::from)?;
    let entries = read.map_err(|error| Problem::in_field("file", format!("{error:#}")))?;
    let last = entries.iter().map(|entry| entry.t).max().unwrap_or(now);
    let text = format!("Read {} of the diary.", words::count(entries.len(), "row"));
    let edits: Vec<Edit> = entries.into_iter().map(Edit::Add).collect();
    record::apply(person, &edits, &format!("day?date={}", person.subject.calendar.date(last)), text).await
}

/// A recording that waits to be imported. Dropping it deletes the file.
struct Received {
    folder: TempDir,
    file_name: String,
    device: String,
    placement: PartialPlacement,
    hints: Hints,
}

impl Received {
    fn path(&self) -> PathBuf {
        self.folder.path().join(&self.file_name)
    }
}

async fn add_recording(person: &Person, declared: u64, mut field: Field<'_>, filled: &Filled) -> Outcome {
    let app = person.app.clone();
    let subject = person.subject.clone();
    if matches!(app.uploads.of(subject.id), Some(Progress::Reading(_))) {
        return Err(conflict("the last file is still being read; send this one after it"));
    }
    // The file and its samples are on the disk together for a while.
    let room = person.store().free_bytes().map_or(MAX_BYTES, |free| free / 2);
    let check_size = |bytes: u64| match bytes {
        _ if bytes > MAX_BYTES => Err(too_large(MAX_BYTES)),
        _ if bytes > room => {
            Err(Problem::in_field("file", "the hub's disk has too little room for that file"))
        }
        _ => Ok(()),
    };
    check_size(declared)?;
    // Only its name shows that a file of Fitbit's holds steps.
    let file_name = field
        .file_name()
        .filter(|name| !name.contains('/') && is_fitbit_steps(name))
        .unwrap_or("recording")
        .to_owned();
    let usual_zone = (!subject.profile.zone_is_given).then(|| subject.calendar.zone.latest().clone());
    let received = Received {
        file_name,
        device: device_name(filled)?,
        placement: placement(filled)?,
        hints: Hints { unit: filled.choice("unit")?, usual_zone, ..Hints::default() },
        folder: transfers::new_folder(person.store().dir())?,
    };
    let mut file =
        tokio::io::BufWriter::with_capacity(1 << 20, tokio::fs::File::create(received.path()).await?);
    let mut bytes = 0;
    while let Some(chunk) = arriving(field.chunk()).await? {
        bytes += chunk.len() as u64;
        check_size(bytes)?;
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    let bar = ProgressBar::hidden();
    bar.set_length(bytes);
    app.uploads.set(subject.id, Progress::Reading(bar.clone()));
    let importing = on_own_thread(import(app.clone(), subject.clone(), received, bar));
    tokio::spawn(async move {
        let outcome = importing.await.unwrap_or_else(|error| Err(error.into()));
        let summary = outcome.unwrap_or_else(|error| Summary {
            problems: vec![without_flags(&store::problem(&error))],
            ..Summary::default()
        });
        app.uploads.set(subject.id, Progress::Done(summary));
    });
    Ok(Redirect::to(&person.link("upload")).into_response())
}

/// The readers' errors end with advice for the command line. This gives the page's own in its place.
fn without_flags(why: &str) -> String {
    let is_flag =
        |(at, mark): &(usize, &str)| why[at + mark.len()..].starts_with(|c: char| c.is_ascii_lowercase());
    let Some((flag, _)) = why.match_indices(" --").find(is_flag) else { return why.into() };
    let Some((cause, _)) = why[..flag].rsplit_once("; ") else { return why.into() };
    let advice = match why[flag..].split([' ', ',']).nth(1) {
        Some("--unit") => "choose the right unit below, and upload it again",
        Some("--device") => "give this sensor another name below, and upload it again",
        _ => "this page cannot set that right. Correct the file, or use `steady import` on the hub",
    };
    format!("{cause}; {advice}")
}

async fn import(
    app: Arc<App>,
    subject: Subject,
    received: Received,
    bar: ProgressBar,
) -> anyhow::Result<Summary> {
    let store = &app.hub.store;
    let config = app.hub.config();
    let name = DeviceName { subject: &subject.name, device: &received.device };
    let import =
        Import { store, config: &config, name, placement: received.placement, hints: received.hints.clone() };
    let outcome = import.run(vec![received.path()], bar).await?;
    derive::catch_up(store, Some(subject.id), system::now()).await?;
    let path = received.path().display().to_string();
    let mut summary = Summary::default();
    for error in &outcome.failures {
        let why = format!("{error:#}").replace(&path, "the file could not be read to its end");
        summary.problems.push(without_flags(&why));
    }
    for Imported { device, added, held } in &outcome.devices {
        summary.results.push(format!(
            "Imported {} new samples for {}; {} were there already.",
            added.new_samples, device.name, added.dropped.repeated
        ));
        let left_out = [
            (added.dropped.overlapping.samples, "were skipped, since another recording covers their time"),
            (added.expired.samples, "were skipped, since their time has results whose samples have expired"),
            (*held, "are dated in the future, and are held until then. Check the logger's clock"),
        ];
        summary.problems.extend(
            left_out
                .iter()
                .filter(|(samples, _)| *samples > 0)
                .map(|(samples, why)| format!("{samples} samples {why}")),
        );
        let Some(device) = store.device_by_id(device.id).await? else { continue };
        if let Some(why) = device.rate_hz.and_then(too_slow) {
            summary.problems.push(format!("it is stored, with {why}"));
        }
        summary.last_date = device.last_sample.map(|t| subject.calendar.date(t)).max(summary.last_date);
    }
    for steps in &outcome.steps {
        summary.results.push(steps.to_string());
        summary.last_date = summary.last_date.max(Some(*steps.dates.end()));
    }
    if summary.results.is_empty() && summary.problems.is_empty() {
        summary.problems.push("the file holds no samples".into());
    }
    Ok(summary)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::file::RecordingFile;

    /// What the page says of a table that cannot be read.
    fn refusal(header: &str, row: impl Fn(u32) -> String) -> String {
        let table = format!("{header}\n{}", (0..500).map(|at| row(at) + "\n").collect::<String>());
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("recording");
        std::fs::write(&path, table).unwrap();
        let hints = Hints { usual_zone: Some(jiff::tz::TimeZone::UTC), ..Hints::default() };
        let read = RecordingFile::open(&path, &hints, &ProgressBar::hidden())
            .and_then(|mut file| file.each_window(|_| Ok(())));
        let why = format!("{:#}", read.err().unwrap());
        assert!(why.contains(" --"), "{why}");
        without_flags(&why)
    }

    #[test]
    fn a_refusal_names_what_the_page_offers_and_no_flag() {
        let ms = |at: u32| 1_767_225_600_000 + 20 * u64::from(at);
        for (said, advice) in [
            (refusal("time,x (g),y (g),z (g)", |at| format!("{},0,0,9.8", ms(at))), "choose the right unit"),
            (refusal("time (ms),x,y,z", |at| format!("{},0,0,1", 20 * at)), "`steady import`"),
            (refusal("x,y,z", |_| "0,0,1".into()), "`steady import`"),
        ] {
            assert!(said.contains(advice) && !said.contains("--"), "{said}");
        }
    }
}
