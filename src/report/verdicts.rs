//! What the doses did, in sentences and as a table. Nothing here reassures while any sign is in doubt.

use jiff::civil::Time;
use maud::{Markup, Render, html};
use steady_core::learn::stats::Estimate;
use steady_core::rollup::response::{Doubt, Finding, Sign, Verdict};

use super::{clock, words};
use crate::query::doses::DoseView;

pub const TERMS: &str = "Times are hours after the dose. On, off: when it begins to help, and when it wears off. Holds: it helps until \
    the next dose, or sleep. No response: poor throughout. Peaks: extra movement. No pattern: enough data, and no change. \
    A dash: it cannot be told. *May be a habit at that hour.";

/// One finding in words.
#[derive(Default)]
pub struct Sentence {
    pub is_trouble: bool,
    pub headline: String,
    /// What it rests on.
    pub detail: String,
}

impl Sentence {
    pub fn plain(headline: impl Into<String>) -> Sentence {
        Sentence { headline: headline.into(), ..Sentence::default() }
    }

    pub fn led_by(self, lead: &str) -> Sentence {
        Sentence { headline: format!("{lead}{}", self.headline), ..self }
    }
}

impl Render for Sentence {
    fn render(&self) -> Markup {
        html! { @if self.is_trouble { b { (self.headline) } } @else { (self.headline) } (self.detail) }
    }
}

/// The person's own word comes first, and extra movement last.
const BY_IMPORTANCE: [Sign; 5] =
    [Sign::DiaryOff, Sign::Tremor, Sign::Slowness, Sign::Walking, Sign::ExtraMovement];

pub fn title(sign: Sign) -> &'static str {
    sign.measure().map_or("Off in the diary", |measure| measure.title)
}

fn after(minutes: Option<usize>) -> String {
    words::duration(minutes.unwrap_or(0) as f64)
}

/// How much poorer the end of the interval is than its best, with the 95% interval.
fn size(finding: &Finding) -> Option<String> {
    let best = finding.best?;
    let last = finding.last?;
    let change = finding.change?;
    let interval = |estimate: Estimate, places: u32| {
        let low = words::number(estimate.low.min(estimate.high), places);
        let high = words::number(estimate.low.max(estimate.high), places);
        format!("95% interval {low} to {high}")
    };
    // Slowness and extra movement are logarithms, so a difference is a ratio.
    Some(match finding.sign {
        Sign::Slowness => {
            let loss = change.map(|rise| 100.0 * (1.0 - (-rise).exp()));
            format!("{:.0}% less brisk than at best, {}", loss.value, interval(loss, 0))
        }
        Sign::ExtraMovement => {
            let ratio = change.map(|fall| (-fall).exp());
            format!("{:.1} times as much as later, {}", ratio.value, interval(ratio, 1))
        }
        _ => format!(
            "from {best:.0}% to {last:.0}% of the time; {} points",
            interval(change.map(|points| points.clamp(-100.0, 100.0)), 0)
        ),
    })
}

fn sentence(finding: &Finding, dose: &str) -> Sentence {
    let name = title(finding.sign);
    let from = after(finding.wears_off_minutes);
    let what = match (finding.verdict, finding.sign) {
        (Verdict::NoResponse, Sign::Walking) => format!("Walking stayed low after {dose}"),
        (Verdict::NoResponse, _) => format!("{name} did not ease after {dose}"),
        (Verdict::Peaks, _) => format!(
            "Extra movement peaked from about {} to {from} after {dose}",
            after(finding.onset_minutes)
        ),
        (_, Sign::Walking) => format!("Walking fell from about {from} after {dose}"),
        (_, Sign::DiaryOff) => format!("The diary says off from about {from} after {dose}"),
        _ => format!("{name} returned from about {from} after {dose}"),
    };
    let size = size(finding)
        .filter(|_| finding.verdict != Verdict::NoResponse)
        .map(|size| size + "; ")
        .unwrap_or_default();
    let habit = if finding.doubt.is_some() { " It may be a habit at that hour." } else { "" };
    Sentence {
        is_trouble: true,
        headline: what,
        detail: format!(" ({size}{}).{habit}", words::count(finding.doses, "dose")),
    }
}

/// A sentence for each kind of trouble in one sign: over all doses, or else for those that have it.
fn troubles(view: &DoseView, sign: Sign) -> Vec<Sentence> {
    let all = view.finding(sign, None).filter(|all| all.verdict.is_trouble());
    let mut sentences = Vec::from_iter(all.map(|all| sentence(all, "a dose")));
    for verdict in [Verdict::NoResponse, Verdict::WearsOff, Verdict::Peaks]
        .into_iter()
        .filter(|verdict| all.is_none_or(|all| all.verdict != *verdict))
    {
        let own = view.findings.iter().filter(|finding| finding.sign == sign && finding.verdict == verdict);
        let own: Vec<(String, &Finding)> =
            own.filter_map(|finding| Some((clock::time(finding.dose?), finding))).collect();
        let Some(((time, first), rest)) = own.split_first() else { continue };
        let others: Vec<&String> = rest.iter().map(|(time, _)| time).collect();
        let also = if others.is_empty() {
            String::new()
        } else {
            format!(" Likewise at {}.", words::list(&others, "and"))
        };
        let told = sentence(first, &format!("the {time} dose"));
        sentences.push(Sentence { detail: told.detail + &also, ..told });
    }
    sentences
}

fn why(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::TooFewDoses => "too few doses are followed by data",
        Doubt::TooVariable | Doubt::DosesDiffer => "the days differ too much",
        Doubt::MayBeHabit => "it changes between doses, but that cannot be told from a daily habit",
        Doubt::FollowsTheClock => "it changes with the clock, and not with the dose",
    }
}

/// For a regimen with no trouble found.
fn without_trouble(view: &DoseView) -> String {
    let all = || view.signs().into_iter().filter_map(|sign| view.finding(sign, None));
    let names = |is_chosen: &dyn Fn(&Finding) -> bool| {
        Vec::from_iter(all().filter(|own| is_chosen(own)).map(|own| title(own.sign).to_lowercase()))
    };
    let mut doubts: Vec<Doubt> = all().filter_map(|own| own.doubt).collect();
    doubts.sort_by_key(|doubt| why(*doubt));
    doubts.dedup_by_key(|doubt| why(*doubt));
    if !doubts.is_empty() {
        let reason = |doubt: &Doubt| {
            format!(
                "for {}, {}",
                words::list(&names(&|own| own.doubt.map(why) == Some(why(*doubt))), "and"),
                why(*doubt)
            )
        };
        return format!(
            "It cannot yet be told whether the doses hold: {}.",
            doubts.iter().map(reason).collect::<Vec<_>>().join("; ")
        );
    }
    let doses = words::count(all().map(|own| own.doses).max().unwrap_or(0), "dose");
    let held = names(&|own| own.verdict == Verdict::Holds);
    let found = match held.is_empty() {
        true => format!(
            "No pattern between doses was found in {} ({doses}).",
            words::list(&names(&|_| true), "or")
        ),
        false => {
            format!("The doses eased {}, and lasted until the next ({doses}).", words::list(&held, "and"))
        }
    };
    format!("{found} Wearing-off that shows in other ways, such as stiffness, pain or mood, would be missed.")
}

/// In order of importance.
pub fn sentences(view: &DoseView) -> Vec<Sentence> {
    let troubles: Vec<Sentence> = BY_IMPORTANCE.into_iter().flat_map(|sign| troubles(view, sign)).collect();
    if !troubles.is_empty() {
        return troubles;
    }
    if view.signs().is_empty() {
        let text = "No dose was followed by movement or a diary, so nothing is known of how long doses hold.";
        return vec![Sentence::plain(text)];
    }
    vec![Sentence::plain(without_trouble(view))]
}

/// "2:30"
fn hours(minutes: Option<usize>) -> String {
    minutes.map(|minutes| format!("{}:{:02}", minutes / 60, minutes % 60)).unwrap_or_default()
}

fn cell(finding: Option<&Finding>) -> Markup {
    let Some(finding) = finding else { return html! { "–" } };
    let onset = hours(finding.onset_minutes);
    let end = hours(finding.wears_off_minutes);
    let text = match finding.verdict {
        Verdict::WearsOff => format!("On {onset}, off {end}"),
        Verdict::Peaks => format!("Peaks {onset}–{end}"),
        Verdict::Holds if onset.is_empty() => "Holds".into(),
        Verdict::Holds => format!("Holds from {onset}"),
        Verdict::NoResponse => "No response".into(),
        Verdict::NoChange => "No pattern".into(),
        Verdict::Unknown if finding.doubt == Some(Doubt::DosesDiffer) => "Doses differ".into(),
        Verdict::Unknown => "–".into(),
    };
    let mark =
        if matches!(finding.doubt, Some(Doubt::MayBeHabit | Doubt::FollowsTheClock)) { "*" } else { "" };
    html! { @if finding.verdict.is_trouble() { b { (text) } } @else { (text) } (mark) }
}

/// A row for each dose and for all, then one for all the doses of each of `others`. Times are hours after the dose.
pub fn table(view: &DoseView, others: &[&DoseView]) -> Markup {
    let signs = view.signs();
    let row = |name: String, view: &DoseView, dose: Option<Time>| {
        let doses =
            signs.iter().filter_map(|sign| view.finding(*sign, dose)).map(|finding| finding.doses).max();
        html! { tr { th scope="row" { (name) } td { (doses.unwrap_or(0)) } @for sign in &signs { td { (cell(view.finding(*sign, dose))) } } } }
    };
    html! {
        @if !signs.is_empty() {
            .scrolls tabindex="0" role="region" aria-label={ "Each dose, " (words::dates(view.from, view.to)) } {
                table.verdicts {
                    thead { tr { th scope="col" { "Dose" } th scope="col" { "Seen" } @for sign in &signs { th scope="col" { (title(*sign)) } } } }
                    tbody {
                        @for time in view.dose_times() { (row(clock::time(time), view, Some(time))) }
                        (row("All".into(), view, None))
                        @for other in others.iter().filter(|other| !other.signs().is_empty()) {
                            (row(format!("All, to {}", other.to.strftime("%-d %b")), other, None))
                        }
                    }
                }
            }
        }
    }
}
