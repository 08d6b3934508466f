//! The diary on the day's page: large buttons for now, forms for earlier, and the entries.

use jiff::civil::Date;
use maud::{Markup, html};
use steady_core::domain::diary::MotorState;
use steady_core::domain::event::{Entry, EntryKind, StoredEntry};
use steady_core::domain::regimen::{Medicine, Regimen};
use steady_core::domain::symptom::{MAX_RATING, Symptom};
use steady_core::rollup::adherence::{Slot, Status};

use super::form::{Filled, Form, hidden};
use crate::report::clock;
use crate::web::person::Person;

pub const NO_ALARM: &str =
    "steady does not detect falls, and is no emergency alarm. In an emergency, call for help.";
pub const STATES_EXPLAINED: &str = "Off: the medicine is not working, and moving is slow or stiff. On: it is working. \
    Extra movement (dyskinesia) is twisting or swaying that one does not intend, and is troublesome if it gets in the way.";
const RATINGS: [&str; MAX_RATING as usize + 1] = ["None", "Slight", "Mild", "Moderate", "Severe"];

fn plain_name(symptom: Symptom) -> &'static str {
    match symptom {
        Symptom::Tremor => "Tremor",
        Symptom::Dyskinesia => "Dyskinesia (extra movement)",
        Symptom::Bradykinesia => "Bradykinesia (slowness)",
    }
}

pub fn describe(person: &Person, entry: &Entry) -> String {
    let medicine = entry.medicine.as_deref().unwrap_or("Dose");
    match entry.kind {
        EntryKind::Dose => format!("{medicine} taken"),
        EntryKind::Skipped => format!("{medicine} skipped"),
        EntryKind::Note => "Note".into(),
        EntryKind::Fall => "Fall".into(),
        EntryKind::Freeze => "Freeze".into(),
        EntryKind::State(state) => {
            format!("{} (until {})", state.title(), clock::at(&person.subject.calendar, entry.until))
        }
        EntryKind::Rating { symptom, rating } => {
            format!(
                "{}: {}",
                plain_name(symptom),
                RATINGS.get(usize::from(rating)).unwrap_or(&"").to_lowercase()
            )
        }
    }
}

/// The diary's forms for one day, which is not in the future.
pub struct DiaryForms<'a> {
    pub person: &'a Person,
    pub date: Date,
    pub filled: &'a Filled,
}

impl DiaryForms<'_> {
    fn is_today(&self) -> bool {
        self.date == self.person.today()
    }

    fn post(&self, form: &Form, action: &str, fields: Markup) -> Markup {
        let fields = html! {
            (hidden("page", self.date))
            @if self.is_today() { (hidden("today", "yes")) }
            (fields)
        };
        form.post(&self.person.link(action), fields)
    }

    fn time_field(&self, form: &Form) -> Markup {
        let input = form.input("time", "time", "At");
        html! {
            (if self.is_today() { input.hint("Empty for now") } else { input.required() })
            // Enter in that field presses the first button, which must not choose for the user.
            button hidden disabled {}
        }
    }

    /// Without a regimen, there is simply "the dose".
    fn medicines(&self) -> Vec<Medicine> {
        let regimen = Regimen::on(&self.person.subject.profile.regimens, self.date);
        let listed =
            regimen.map(|regimen| regimen.medicines.clone()).filter(|medicines| !medicines.is_empty());
        listed.unwrap_or_else(|| vec![Medicine::default()])
    }

    /// `state` is what the diary has for the present minute.
    pub fn now(&self, state: Option<MotorState>) -> Markup {
        let states = html! {
            (hidden("kind", "state"))
            .choices {
                @for choice in MotorState::ALL {
                    button name="state" value=(choice.name()) aria-pressed=(state == Some(choice)) { (choice.title()) }
                }
            }
        };
        let mishaps = html! { .choices { button name="kind" value="fall" { "I fell" } button name="kind" value="freeze" { "I froze" } } };
        html! {
            section.card {
                h2 { "Medicine now" }
                @for (index, medicine) in self.medicines().iter().enumerate() {
                    (self.post(&self.filled.form(format!("take-{index}")), "entries", html! {
                        (hidden("medicine", &medicine.name))
                        .take {
                            button.main id=[(index == 0).then_some("dose-now")] name="kind" value="dose" { (medicine.title()) " taken now" }
                            @if !medicine.times.is_empty() {
                                button name="kind" value="skipped" aria-label={ (medicine.title()) " skipped" } { "Skipped" }
                            }
                        }
                    }))
                }
            }
            section.card {
                h2 { "How are you now?" }
                (self.post(&self.filled.form("state-now"), "entries", states))
                details { summary { "What do these mean?" } p { (STATES_EXPLAINED) " A tap fills in this half hour." } }
                (self.post(&self.filled.form("mishap-now"), "entries", mishaps))
                p.muted { (NO_ALARM) }
            }
        }
    }

    pub fn additions(&self) -> Markup {
        let [rating, dose, mishap, note] =
            ["rating", "earlier-dose", "earlier-mishap", "new-note"].map(|id| self.filled.form(id));
        let rating_fields = html! {
            (hidden("kind", "rating"))
            (self.time_field(&rating))
            @for symptom in Symptom::ALL {
                fieldset.scale {
                    legend { (plain_name(symptom)) }
                    @for (rating, name) in RATINGS.iter().enumerate() {
                        button name="rating" value={ (symptom.name()) ":" (rating) } { b { (rating) } small { (name) } }
                    }
                }
            }
        };
        let dose_fields = html! {
            (dose.input("time", "time", "At").required())
            (self.medicine_field(&dose, None))
            (dose.input("text", "text", "Remark").hint("Optional"))
            button name="kind" value="dose" { "Record dose" }
            button name="kind" value="skipped" { "It was skipped" }
        };
        let mishap_fields = html! {
            (mishap.input("time", "time", "At").required())
            button hidden disabled {}
            button name="kind" value="fall" { "A fall" }
            button name="kind" value="freeze" { "A freeze" }
        };
        let note_fields = html! {
            (hidden("kind", "note"))
            (note.input("textarea", "text", "Note").required())
            (self.time_field(&note))
            button #save-note { "Save note" }
        };
        html! {
            section.card #diary {
                h2 { "Add to the diary" }
                a.button href={ (self.person.link("diary")) "?date=" (self.date) } { "Fill in the day's half hours" }
                h3 { "A note" }
                (self.post(&note, "entries", note_fields))
                h3 { "Rate a symptom" }
                p.muted { "A rating holds for the 10 minutes from its time. Personal models learn from these." }
                (self.post(&rating, "entries", rating_fields))
                h3 { "An earlier dose" }
                (self.post(&dose, "entries", dose_fields))
                h3 { "An earlier fall or freeze" }
                (self.post(&mishap, "entries", mishap_fields))
            }
        }
    }

    /// An entry's own medicine is offered even if the regimen does not have it.
    fn medicine_field(&self, form: &Form, own: Option<&str>) -> Markup {
        let mut medicines = self.medicines();
        if let Some(name) = own.filter(|name| medicines.iter().all(|medicine| medicine.name != *name)) {
            medicines.push(Medicine { name: name.into(), ..Medicine::default() });
        }
        match &medicines[..] {
            [only] => hidden("medicine", &only.name),
            _ => form.select(
                "medicine",
                "Medicine",
                own.unwrap_or(""),
                medicines.iter().map(|medicine| (&medicine.name, medicine.title())),
            ),
        }
    }

    pub fn doses(&self, slots: &[Slot]) -> Markup {
        let at = |t| clock::at(&self.person.subject.calendar, t);
        html! {
            @if !slots.is_empty() {
                section.card {
                    h2 { "The day's doses" }
                    ul.plain {
                        @for slot in slots {
                            @let taken = slot.taken().map(at).unwrap_or_default();
                            li {
                                b { (slot.due.map_or(taken.clone(), at)) " " (slot.medicine.title()) } ": "
                                @match slot.status(self.person.now) {
                                    Status::Taken => { "taken at " (taken) }
                                    Status::Late => { "taken late, at " (taken) }
                                    Status::Skipped => "skipped",
                                    Status::NotRecorded => "not recorded",
                                    Status::Awaited => "to come",
                                    Status::Extra => "taken, at no set time",
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    pub fn entries(&self, entries: &[StoredEntry]) -> Markup {
        let (states, others): (Vec<_>, Vec<_>) =
            entries.iter().partition(|stored| stored.entry.kind.state().is_some());
        let is_refused = |stored: &&StoredEntry| self.filled.form(format!("entry-{}", stored.id)).was_sent();
        html! {
            section.card #entries {
                h2 { "Diary entries" }
                @if entries.is_empty() { p.muted { "Nothing is recorded for this day." } }
                @for stored in others { (self.listed(stored)) }
                @if !states.is_empty() {
                    details #states open[states.iter().any(is_refused)] {
                        summary { "On, off and asleep" }
                        @for stored in states { (self.listed(stored)) }
                    }
                }
            }
        }
    }

    fn listed(&self, StoredEntry { id, entry }: &StoredEntry) -> Markup {
        let form = self.filled.form(format!("entry-{id}"));
        let local = self.person.subject.calendar.local(entry.t);
        let time = clock::time(local.time());
        let was = |name: &str, value: &str| form.remembered(&format!("was_{name}"), value);
        let fields = html! {
            (was("date", &local.date().to_string())) (was("time", &time)) (was("text", &entry.text))
            (hidden("seen_text", &entry.text))
            (form.input("date", "date", "Date").value(local.date()).required())
            (form.input("time", "time", "Time").value(&time).required())
            @if let Some((symptom, given)) = entry.kind.rating() {
                @let value = |rating: u8| format!("{}:{rating}", symptom.name());
                (was("rating", &value(given)))
                (form.select("rating", "Rating", &value(given), (0..).zip(RATINGS).map(|(rating, name)| (value(rating), name))))
            }
            @if let Some(state) = entry.kind.state() {
                (was("state", state.name()))
                (form.select("state", "State", state.name(), MotorState::ALL.map(|state| (state.name(), state.title()))))
            }
            @if entry.kind.is_of_medicine() {
                @let medicine = entry.medicine.as_deref().unwrap_or("");
                (was("medicine", medicine)) (was("kind", entry.kind.name()))
                (self.medicine_field(&form, Some(medicine)))
                (form.select("kind", "It was", entry.kind.name(), [("dose", "Taken"), ("skipped", "Skipped")]))
            }
            (form.input("textarea", "text", "Text").value(&entry.text))
            button { "Save" }
            button.quiet name="remove" value="yes" formnovalidate { "Remove" }
        };
        html! {
            details.entry #{ "listed-" (id) } open[form.was_sent()] {
                summary { span { b { (time) " " (describe(self.person, entry)) } " " span.text { (entry.text) } } span.hint { "Correct" } }
                (self.post(&form, &format!("entries/{id}"), fields))
            }
        }
    }
}
