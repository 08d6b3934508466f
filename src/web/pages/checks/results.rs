//! What the checks of one kind have shown: the newest first, then the trend, then a list of all.

use maud::{Markup, html};
use steady_core::checks::heart::accuracy_sentence;
use steady_core::checks::{Kind, Outcome, usual};
use steady_core::domain::time::ALL_TIME;

use super::{action, trend};
use crate::query::checks::{Circumstances, History, Likeness};
use crate::report::checks::{figures, words};
use crate::store::Check;
use crate::web::Problem;
use crate::web::pages::layout::{fact, responsive, sentence};
use crate::web::person::Person;

const LISTED: usize = 10;
const SYMPTOMS: &str =
    "Chest pain, breathlessness, fainting or a racing heart need medical help, whatever this check says.";

pub async fn of(person: &Person, kind: Kind) -> Result<Markup, Problem> {
    let history = History::load(person.store(), person.subject.id, kind, ALL_TIME).await?;
    let asked = |key| history.checks.iter().find(|check| person.asked(key) == Some(&check.id.to_string()));
    let repeated = asked("repeated");
    let first = repeated.or(asked("sent")).or(history.checks.last());
    let mut shown = Vec::from_iter(first);
    shown.extend(
        history.latest_results().into_iter().filter(|check| first.is_none_or(|first| first.id != check.id)),
    );
    let mut results = Vec::new();
    for check in shown {
        let circumstances = Circumstances::at(person.store(), person.subject.id, check.t).await?;
        results.push(result(person, &history, check, circumstances));
    }
    Ok(html! {
        .results id={ (kind.name()) "-results" } tabindex="-1" {
            @if repeated.is_some() {
                p.saved { "This is exactly the same recording as one sent before, so it counts once. Here is what it gave." }
            }
            @for result in results { (result) }
            (trend::charts(&history, &person.subject.calendar))
            (list(person, &history))
        }
    })
}

fn result(person: &Person, history: &History, check: &Check, circumstances: Circumstances) -> Markup {
    html! {
        article.result {
            h3 { (words::heading(&person.subject.calendar, history.kind, check)) }
            @match &check.outcome {
                None => p.saved data-measuring { "It is being measured." noscript { " Reload the page in a moment." } },
                Some(outcome) => {
                    @for problem in problems(outcome) { p.attention { (problem) } }
                    // A heart that is racing or irregular may be why there is no result.
                    @if history.kind == Kind::Heart && !outcome.has_result() { p { (SYMPTOMS) } }
                    @if outcome.has_result() {
                        @if history.kind == Kind::Heart { (heart(history, check)) } @else { (measures(history, check, circumstances)) }
                        @if let Some(codec) = Likeness::of(check).lossy_codec {
                            p.muted {
                                "The file was compressed (" (codec.name()) "), which changes the sound. "
                                @if history.kind == Kind::Voice { "It is compared only with others like it." } @else { "The check was not tested on such files." }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn problems(outcome: &Outcome) -> Vec<String> {
    match outcome.hand() {
        Some(hand) => hand.problems().iter().map(|problem| format!("Not measured. {problem}.")).collect(),
        None => Vec::from_iter(outcome.problem().map(|problem| format!("No result. {}", sentence(&problem)))),
    }
}

fn measures(history: &History, check: &Check, circumstances: Circumstances) -> Markup {
    let readings = figures::readings(history, check);
    html! {
        @if history.may_be_another_voice(check) {
            p.attention { (words::ANOTHER_VOICE) " If so, remove it under “All checks” below." }
        }
        p { (words::circumstances(circumstances)) }
        dl.facts {
            @for reading in &readings {
                (fact(reading.figure.title, html! { (reading.value) @if let Some(usual) = &reading.against_usual { small { (usual) } } }))
            }
            @if let Some(hand) = check.outcome.as_ref().and_then(Outcome::hand) {
                @for (title, task) in [("Tremor at rest", &hand.rest), ("Tremor held out", &hand.posture)] {
                    @if let Some(holding) = task.measured() { (fact(title, figures::tremor(holding))) }
                }
            }
        }
        @if readings.iter().all(|reading| reading.against_usual.is_none()) {
            p.muted { "The usual range is shown once there are " (usual::MIN_CHECKS) " earlier checks like this one." }
        }
    }
}

fn heart(history: &History, check: &Check) -> Markup {
    html! {
        @if let Some((words, heart)) = words::heart(history, check).zip(check.outcome.as_ref().and_then(Outcome::heart)) {
            p.lead { (words.rate) }
            p { b { (words.finding) } " " (words.next_step) }
            p { (SYMPTOMS) }
            (responsive(|width| heart.trace.plot(width)))
            p.muted { (accuracy_sentence()) }
        }
    }
}

fn list(person: &Person, history: &History) -> Markup {
    let kind = history.kind;
    let is_whole = person.asked("all") == Some(kind.name());
    let count = if is_whole { history.checks.len() } else { LISTED };
    html! {
        @if !history.checks.is_empty() {
            details.all id={ (kind.name()) "-all" } open[is_whole] {
                summary { "All checks (" (history.checks.len()) ")" }
                @for check in history.checks.iter().rev().take(count) {
                    @if let Some(outcome) = &check.outcome {
                        details.entry {
                            summary {
                                span { (words::heading(&person.subject.calendar, kind, check)) br; small { (gist(history, check, outcome)) } }
                                span.hint { "Remove" }
                            }
                            form.row method="post" action={ (action(person, kind)) "/" (check.id) "/remove" } {
                                p { "This cannot be undone." }
                                button { "Remove this check" }
                            }
                        }
                    }
                }
                @if history.checks.len() > count {
                    p { a.button href={ (person.link("checks")) "?all=" (kind.name()) "#" (kind.name()) "-all" } { "Show the older ones" } }
                }
            }
        }
    }
}

fn gist(history: &History, check: &Check, outcome: &Outcome) -> Markup {
    html! {
        @if !outcome.has_result() { "No result. " }
        @if let Some(heart) = words::heart(history, check) { (heart.rate) " " (heart.finding) " " }
        @for figure in figures::of(history.kind).iter().filter(|figure| figure.is_main) {
            @if let Some(value) = (figure.value)(outcome) { (figure.title) " " (figure.amount(value)) ". " }
        }
        @if check.device != super::changes::DEVICE { "From " (check.device) "." }
    }
}
