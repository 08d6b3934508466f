//! Medicines: the regimen, how it has been kept, and for an administrator the forms that change it.

use axum::response::Response;
use jiff::civil::Date;
use maud::{Markup, html};
use steady_core::domain::calendar::add_days;
use steady_core::domain::regimen::{Medicine, Regimen};
use steady_core::rollup::adherence::{Adherence, Slot};

use super::form::{Filled, Form, hidden, needed};
use super::layout::fact;
use super::{Outcome, Page};
use crate::manage::medicines::{self, parse_times};
use crate::report::{clock, words};
use crate::web::person::Person;

const DAYS: i64 = 14;

pub async fn page(person: Person) -> Page {
    render(&person, &Filled::default()).await
}

async fn render(person: &Person, filled: &Filled) -> Page {
    let today = person.today();
    let regimens = &person.subject.profile.regimens;
    let slots = person.diary(add_days(today, 1 - DAYS)..=today).await?.slots();
    let medicines = Regimen::on(regimens, today).map_or(&[][..], |regimen| &regimen.medicines);
    let is_admin = person.caller.is_admin();
    let new = filled.form("new-medicine");
    let new_fields = html! {
        (new.input("text", "name", "Name").hint("As on the packet").required())
        (fields(&new, &Medicine::default(), today))
        button { "Add medicine" }
    };
    let body = html! {
        p { "Copy these from the prescription. steady never advises on a dose." }
        @if medicines.is_empty() { p.card { "No medicine is set for today." } }
        @for (index, medicine) in medicines.iter().enumerate() {
            section.card {
                h2 { (medicine.title()) }
                p { (described(medicine)) }
                (adherence(person, medicine, &slots))
                @if is_admin { (change_form(person, &filled.form(format!("medicine-{index}")), medicine)) }
            }
        }
        @if !medicines.is_empty() {
            p.muted { "The counts are of the last " (DAYS) " days. Late is over 30 minutes after its time. A dose that is not recorded may have been taken." }
        }
        @if is_admin {
            section.card { h2 { "Add a medicine" } (new.post(&person.link("medicines/change"), new_fields)) }
        } @else {
            p.muted { "An administrator can change the medicines." }
        }
        @if !regimens.is_empty() {
            section.card {
                h2 { "Changes" }
                @for regimen in regimens.iter().rev() { (dated(person, filled, regimen)) }
            }
        }
    };
    Ok(person.page("medicines", body))
}

fn described(medicine: &Medicine) -> String {
    let form = if medicine.form.is_empty() { String::new() } else { format!(" ({})", medicine.form) };
    let times = match &medicine.times[..] {
        [] => "As needed".into(),
        times => format!("At {}", clock::times(times, ", ")),
    };
    format!("{times}{form}.{}", if medicine.acts_by_dose { " It acts by the dose." } else { "" })
}

fn adherence(person: &Person, medicine: &Medicine, slots: &[Slot]) -> Markup {
    let counts =
        Adherence::of(slots.iter().filter(|slot| slot.medicine.is_named(&medicine.name)), person.now);
    html! {
        dl.facts.counts {
            (fact("Taken on time", counts.taken))
            (fact("Late", counts.late))
            (fact("Skipped", counts.skipped))
            (fact("Not recorded", counts.not_recorded))
            (fact("At other times", counts.extra))
        }
    }
}

fn fields(form: &Form, medicine: &Medicine, today: Date) -> Markup {
    let acts = html! {
        "It acts by the dose "
        small { "Its effect comes and goes with each one, as levodopa's does and a patch's does not. The dose curves count only from these." }
    };
    html! {
        (form.input("text", "dose", "Dose").hint("Such as 100 mg").value(&medicine.dose))
        (form.input("text", "form", "Form").hint("Such as tablet or patch").value(&medicine.form))
        (form.input("text", "times", "Times").hint("Such as 07:00, 11:00, 15:00. Empty if as needed").value(clock::times(&medicine.times, ", ")))
        (form.checkbox("acts_by_dose", "yes", acts, medicine.acts_by_dose))
        (form.input("date", "since", "From").value(today).required())
    }
}

fn change_form(person: &Person, form: &Form, medicine: &Medicine) -> Markup {
    let fields = html! {
        (hidden("name", &medicine.name))
        @if medicine.name.is_empty() {
            (form.input("date", "since", "From").value(person.today()).required())
        } @else {
            (fields(form, medicine, person.today()))
            button { "Save the change" }
        }
        button.quiet name="stop" value="yes" { "Stop it from that date" }
    };
    html! { details open[form.was_sent()] { summary { "Change or stop" } (form.post(&person.link("medicines/change"), fields)) } }
}

fn dated(person: &Person, filled: &Filled, regimen: &Regimen) -> Markup {
    let form = filled.form(format!("regimen-{}", regimen.since));
    let fields = html! {
        p { "The medicines from before it then hold until the next change." }
        button.quiet name="take_back" value=(regimen.since) { "Take this change back" }
    };
    html! {
        h3 { @if regimen.since == Regimen::ALWAYS { "From the start" } @else { "From " (words::date(regimen.since)) } }
        ul.plain {
            @for medicine in &regimen.medicines { li { b { (medicine.title()) } ". " (described(medicine)) } }
            @if regimen.medicines.is_empty() { li { "No medicine" } }
        }
        @if person.caller.is_admin() {
            details open[form.was_sent()] { summary { "Entered by mistake?" } (form.post(&person.link("medicines/change"), fields)) }
        }
    }
}

pub async fn submit(person: Person, mut filled: Filled) -> Response {
    let outcome = change(&person, &filled).await;
    match filled.accept(outcome) {
        Some(onwards) => onwards,
        None => filled.shown_on(render(&person, &filled).await),
    }
}

async fn change(person: &Person, filled: &Filled) -> Outcome {
    let store = person.store();
    let subject = person.subject.id;
    if let Some(since) = filled.choice("take_back")? {
        medicines::remove_regimen(store, subject, since).await?;
        return Ok(person.confirm("medicines", "The change was taken back."));
    }
    let since = needed(filled.date("since")?, "since")?;
    let medicine = Medicine {
        name: filled.get("name").into(),
        dose: filled.get("dose").into(),
        form: filled.get("form").into(),
        times: filled.read("times", parse_times)?.unwrap_or_default(),
        acts_by_dose: filled.has("acts_by_dose"),
    };
    let verb = if filled.has("stop") { "Stopped" } else { "Saved" };
    let mut text = format!("{verb} {} from {}", medicine.title(), words::date(since));
    if let Some(next) = person.subject.profile.regimens.iter().find(|regimen| regimen.since > since) {
        text += &format!(", until the change of {}", words::date(next.since));
    }
    match filled.has("stop") {
        true => medicines::stop(store, subject, since, &medicine.name).await?,
        false => medicines::set(store, subject, since, medicine).await?,
    }
    Ok(person.confirm("medicines", text + "."))
}
