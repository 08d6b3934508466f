//! The report's first page, which a prescriber can read in five minutes.

use maud::{Markup, html};
use steady_core::domain::diary::MotorState;
use steady_core::domain::event::{Entry, EntryKind};
use steady_core::domain::regimen::{Medicine, Regimen};
use steady_core::rollup::adherence::Adherence;
use steady_core::rollup::motor::Target;
use steady_core::rollup::response::Sign;

use super::charts::median_day::MedianDay;
use super::charts::narrow_and_wide;
use super::verdicts::Sentence;
use super::{OtherSensor, Report, WIDTH, clock, figures, verdicts, words};
use crate::query::doses::DoseView;

/// What fits on the page. The table has every verdict, and the diary every entry.
const MOST_FINDINGS: usize = 5;
const MOST_ENTRIES: usize = 7;
const MOST_ENTRY_CHARS: usize = 110;
const MOST_REGIMEN_CHARS: usize = 330;

/// With more lines of findings and doses than this, the page is set in smaller type.
const ROOMY_LINES: usize = 16;

fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn medicine(medicine: &Medicine) -> String {
    match medicine.times.is_empty() {
        true => format!("{} as needed", medicine.title()),
        false => format!("{} at {}", medicine.title(), clock::times(&medicine.times, ", ")),
    }
}

impl Report<'_> {
    pub(super) fn summary(&self) -> Markup {
        let view = self.review.main_view();
        let median_day = self.median_day(view);
        let earlier =
            self.review.views.iter().rfind(|other| other.to < view.from).unwrap_or(self.beside.main_view());
        let is_comparable =
            earlier.setup.as_ref().zip(view.setup.as_ref()).is_none_or(|(a, b)| a.placement == b.placement);
        let of_regimen = if self.review.views.len() > 1 {
            format!(", {}", words::dates(view.from, view.to))
        } else {
            String::new()
        };
        let findings = self.findings();
        let is_dense = 2 * findings.len() + view.dose_times().len() > ROOMY_LINES;
        let page = html! {
            h2 { "Findings" }
            ol.findings { @for finding in &findings { li { (finding) } } }
            p { b { "Medicines. " } (self.regimen(view)) " " (self.adherence()) }
            @if !median_day.is_empty() {
                h2 { "The median day" (of_regimen) span.small { " The bands hold the middle half of the days." } }
                (narrow_and_wide(WIDTH, |width| median_day.plot(width)))
            }
            @if !view.signs().is_empty() {
                h2 { "Each dose" (of_regimen) }
                (verdicts::table(view, if is_comparable { std::slice::from_ref(&earlier) } else { &[] }))
                p.small { (verdicts::TERMS) }
            }
            .pair {
                div { h2 { "Beside the other period" } (figures::table(&self.review, &self.beside, self.request.now)) }
                div { h2 { "Falls, freezes and notes" } (self.entries()) }
            }
        };
        html! { div.dense[is_dense] { (page) } }
    }

    /// In order of importance.
    fn findings(&self) -> Vec<Sentence> {
        let review = &self.review;
        let mut findings = Vec::new();
        let falls = review.period.diary.entries_of(EntryKind::Fall).count();
        if falls > 0 {
            findings.push(Sentence {
                is_trouble: true,
                ..Sentence::plain(format!("The diary records {}.", words::count(falls, "fall")))
            });
        }
        let main = review.main_view();
        let dated = |view: &DoseView| {
            let lead = if review.views.len() > 1 {
                format!("{}: ", words::dates(view.from, view.to))
            } else {
                String::new()
            };
            verdicts::sentences(view).into_iter().map(move |sentence| sentence.led_by(&lead))
        };
        findings.extend(dated(main));
        findings.truncate(MOST_FINDINGS);
        // The regimen after it, which is too new to judge, or else the one before.
        findings.extend(
            review.views.iter().rfind(|other| other.from != main.from).and_then(|other| dated(other).next()),
        );

        findings.extend(self.time_off().map(Sentence::plain));
        let track = review.track.as_ref();
        let of_sensor = [
            words::other_sensor(self.request.device, track),
            Some(words::coverage(&review.period, track)),
            track.map(words::tremor),
            track.and_then(|track| words::left_out(&track.left_out())),
        ];
        findings.push(Sentence::plain(of_sensor.into_iter().flatten().collect::<Vec<_>>().join(" ")));
        for OtherSensor { track, views } in &self.other_sensors {
            let trouble = views
                .iter()
                .filter(|view| view.from == main.from)
                .flat_map(verdicts::sentences)
                .find(|own| own.is_trouble);
            let trouble = trouble.map(|own| format!(" {}.", own.headline)).unwrap_or_default();
            findings.push(Sentence::plain(format!(
                "From {}: {}{trouble}",
                words::sensor(track),
                words::tremor(track)
            )));
        }
        findings
    }

    fn time_off(&self) -> Option<String> {
        let days = words::count(self.review.full_diary_days().count(), "full day");
        let diary = self
            .review
            .diary_minutes(MotorState::Off)
            .map(|minutes| format!("{} by the diary ({days})", figures::roughly(minutes)));
        let estimate = self
            .review
            .estimated_minutes(Target::Off)
            .map(|minutes| format!("an estimated {} from movement", figures::roughly(minutes)));
        let both: Vec<String> = diary.into_iter().chain(estimate).collect();
        (!both.is_empty()).then(|| format!("Time off in a day was {}.", both.join(", and ")))
    }

    fn regimen(&self, view: &DoseView) -> String {
        let regimens = &self.subject.profile.regimens;
        let listed =
            |regimen: &Regimen| regimen.medicines.iter().map(medicine).collect::<Vec<_>>().join("; ");
        let Some(regimen) = Regimen::on(regimens, view.to).filter(|regimen| !regimen.medicines.is_empty())
        else {
            return "None are entered.".into();
        };
        let since = if regimen.since == Regimen::ALWAYS {
            String::new()
        } else {
            format!(", since {}", words::date(regimen.since))
        };
        let last =
            Regimen::on(regimens, *self.review.dates().end()).filter(|last| last.since != regimen.since);
        let changed = last
            .map(|last| format!(" From {}: {}.", words::date(last.since), listed(last)))
            .unwrap_or_default();
        shortened(&format!("{}{since}.{changed}", listed(regimen)), MOST_REGIMEN_CHARS)
    }

    fn adherence(&self) -> String {
        let Adherence { taken, late, skipped, not_recorded, extra } =
            Adherence::of(&self.review.slots, self.request.now);
        match taken + late + skipped + extra {
            0 if not_recorded == 0 => String::new(),
            0 => "No dose was recorded, so each is assumed to have been taken when due.".into(),
            _ => format!(
                "Doses: {taken} on time, {late} late, {skipped} skipped, {not_recorded} not recorded (assumed on time) and {extra} extra."
            ),
        }
    }

    fn median_day(&self, view: &DoseView) -> MedianDay<'_> {
        let mut day = MedianDay::new(view.from..=view.to, &self.subject.calendar, view.dose_times());
        if let Some(track) = &self.review.track {
            day.add_measures(track, Sign::ALL.into_iter().filter_map(Sign::measure));
        }
        day.add_diary(&self.review.stated);
        day
    }

    /// If they are too many, the latest falls come first, then notes, then freezes.
    fn entries(&self) -> Markup {
        let calendar = &self.subject.calendar;
        let kinds = [EntryKind::Fall, EntryKind::Note, EntryKind::Freeze];
        let mut entries: Vec<&Entry> =
            kinds.into_iter().flat_map(|kind| self.review.period.diary.entries_of(kind).rev()).collect();
        let more = entries.len().saturating_sub(MOST_ENTRIES);
        entries.truncate(MOST_ENTRIES);
        entries.sort_by_key(|entry| entry.t);
        html! {
            @if entries.is_empty() { p { "None were recorded." } }
            ul.entries {
                @for entry in entries {
                    li {
                        (calendar.date(entry.t).strftime("%-d %b")) " " (clock::at(calendar, entry.t)) " "
                        @if entry.kind != EntryKind::Note { b { (entry.kind.name()) } " " }
                        (shortened(&entry.text, MOST_ENTRY_CHARS))
                    }
                }
            }
            @if more > 0 { p.small { "The diary has " (more) " more." } }
        }
    }

    /// Of the estimates that are shown, or else of why time off has none.
    pub(super) fn estimates(&self) -> String {
        let Some(estimators) = &self.estimators else { return String::new() };
        let is_told = |target: &Target| *target == Target::Off || estimators.fitted[*target].is_ok();
        let told = Target::ALL.into_iter().filter(is_told);
        told.map(|target| figures::estimate(target, &estimators.fitted[target])).collect::<Vec<_>>().join(" ")
    }
}
