//! How each dose did, for one regimen and one sensor at a time.

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::civil::{Date, Time};
use serde::Serialize;
use steady_core::domain::calendar::add_days;
use steady_core::domain::diary::states_by_minute;
use steady_core::domain::subject::Subject;
use steady_core::domain::time::MINUTE;
use steady_core::rollup::dose::{self, Response};
use steady_core::rollup::minute::Minute;
use steady_core::rollup::response::{Finding, Sign, Verdict, findings};

use super::days;
use super::diary::Diary;
use super::period::Period;
use super::track::{LeftOut, Setup, Track};

#[derive(Serialize)]
pub struct DoseView {
    pub from: Date,
    pub to: Date,
    /// Both are `None` where there is only the diary.
    pub device: Option<String>,
    pub setup: Option<Setup>,
    /// For any measure.
    pub days_left_out: usize,
    #[serde(skip)]
    pub left_out: LeftOut,
    #[serde(flatten)]
    pub response: Response,
    /// For each sign: all doses, then each dose time.
    pub findings: Vec<Finding>,
    /// Where tremor wears off over all doses.
    pub tremor_rises_at_minute: Option<usize>,
}

/// `dates`, cut wherever another regimen begins.
pub fn by_regimen(subject: &Subject, dates: &RangeInclusive<Date>) -> Vec<RangeInclusive<Date>> {
    let changes = subject.profile.regimens.iter().map(|regimen| regimen.since);
    let later = changes.filter(|since| since > dates.start() && since <= dates.end());
    let starts: Vec<Date> = [*dates.start()].into_iter().chain(later).collect();
    let ends = starts[1..].iter().map(|next| add_days(*next, -1)).chain([*dates.end()]);
    starts.iter().zip(ends).map(|(first, last)| *first..=last).collect()
}

/// One for each regimen of the period, in order. `track` is the period's own.
pub async fn views(period: &Period<'_>, track: Option<&Track>) -> Result<Vec<DoseView>> {
    let mut views = Vec::new();
    for dates in by_regimen(period.reader.subject, &period.dates) {
        if dates == period.dates {
            views.push(DoseView::of(&period.diary, track));
            continue;
        }
        let own = match track {
            Some(track) => track.over(period.reader, days::within(&period.rows, &dates)).await?,
            None => None,
        };
        views.push(DoseView::of(&period.diary.part(dates), own.as_ref()));
    }
    Ok(views)
}

impl DoseView {
    /// `track` is of the diary's days.
    fn of(diary: &Diary, track: Option<&Track>) -> DoseView {
        let calendar = diary.calendar();
        let span = calendar.span(diary.dates());
        let place = |t| ((t - span.start) / MINUTE) as usize;
        // They end with the last day that has any.
        let mut minutes = Vec::with_capacity(place(span.end));
        for (date, own) in track.iter().flat_map(|track| track.timelines()) {
            minutes.resize(place(calendar.day(date).start), Minute::default());
            minutes.extend_from_slice(own);
        }
        let states = states_by_minute(diary.reaching(&span), &span);
        let doses = diary.doses();
        let of_sign =
            |sign: Sign| findings(sign, span.start, &sign.series(&minutes, &states), &doses, calendar);
        let findings: Vec<Finding> = Sign::ALL.into_iter().flat_map(of_sign).collect();
        let tremor = findings.iter().find(|finding| finding.sign == Sign::Tremor && finding.dose.is_none());
        let left_out = track.map(Track::left_out).unwrap_or_default();
        let drawn = track.map(|track| track.against_usual(minutes)).unwrap_or_default();
        DoseView {
            from: *diary.dates().start(),
            to: *diary.dates().end(),
            device: track.map(|track| track.device.name.clone()),
            setup: track.map(|track| track.setup.clone()),
            days_left_out: left_out.days,
            left_out,
            response: dose::response(span.start, &drawn, &doses),
            tremor_rises_at_minute: tremor.and_then(|finding| finding.wears_off_minutes),
            findings,
        }
    }

    /// `None` for `dose` is all doses.
    pub fn finding(&self, sign: Sign, dose: Option<Time>) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.sign == sign && finding.dose == dose)
    }

    /// Those that have any data after a dose.
    pub fn signs(&self) -> Vec<Sign> {
        Sign::ALL
            .into_iter()
            .filter(|sign| self.finding(*sign, None).is_some_and(|all| all.doses > 0))
            .collect()
    }

    pub fn dose_times(&self) -> Vec<Time> {
        // Every sign has a finding for each time, so any one of them will do.

        self.findings
            .iter()
            .filter(|finding| finding.sign == Sign::DiaryOff)
            .filter_map(|finding| finding.dose)
            .collect()
    }

    pub fn has_verdict(&self) -> bool {
        self.findings.iter().any(|finding| finding.verdict != Verdict::Unknown)
    }
}
