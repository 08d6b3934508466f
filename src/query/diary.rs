//! The diary over a run of days.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use anyhow::Result;
use jiff::civil::Date;
use steady_core::domain::calendar::{self, Calendar, add_days};
use steady_core::domain::diary::{MotorState, states_by_minute};
use steady_core::domain::event::{Entry, EntryKind};
use steady_core::domain::subject::Subject;
use steady_core::domain::time::{DAY, Micros};
use steady_core::rollup::adherence::{self, Dose, Slot};

use crate::store::Store;

/// An open period ends here, well within what a calendar can count.
const LAST_DATE: Date = Date::constant(9000, 1, 1);
/// A diary with fewer waking minutes does not give a day's hours.
const FULL_DAY_MINUTES: usize = 600;

pub struct Diary<'a> {
    subject: &'a Subject,
    dates: RangeInclusive<Date>,
    /// In order of time, from two days before `dates` to the day after.
    entries: Vec<Entry>,
}

/// With the day before and the day after, since states last and doses are taken across midnight.
fn widened(dates: &RangeInclusive<Date>) -> RangeInclusive<Date> {
    add_days(*dates.start().max(&Date::ZERO), -1)..=add_days(*dates.end().min(&LAST_DATE), 1)
}

fn with_day_before(dates: &RangeInclusive<Date>) -> RangeInclusive<Date> {
    add_days(*dates.start(), -1)..=*dates.end()
}

/// The time whose entries a diary of `dates` holds.
fn span_around(calendar: &Calendar, dates: &RangeInclusive<Date>) -> Range<Micros> {
    calendar.span(&with_day_before(&widened(dates)))
}

impl<'a> Diary<'a> {
    pub async fn load(store: &Store, subject: &'a Subject, dates: RangeInclusive<Date>) -> Result<Diary<'a>> {
        let span = span_around(&subject.calendar, &dates);
        let entries = store.entries(subject.id, span).await?.into_iter().map(|stored| stored.entry).collect();
        Ok(Diary { subject, dates, entries })
    }

    /// Some of its days.
    pub fn part(&self, dates: RangeInclusive<Date>) -> Diary<'a> {
        let span = span_around(self.calendar(), &dates);
        Diary { subject: self.subject, dates, entries: self.beginning_in(span).to_vec() }
    }

    pub fn dates(&self) -> &RangeInclusive<Date> {
        &self.dates
    }

    pub fn calendar(&self) -> &'a Calendar {
        &self.subject.calendar
    }

    fn beginning_in(&self, span: Range<Micros>) -> &[Entry] {
        let place = |t: Micros| self.entries.partition_point(|entry| entry.t < t);
        &self.entries[place(span.start)..place(span.end)]
    }

    /// With those of the days around, which may reach into its own.
    pub fn entries_around(&self) -> &[Entry] {
        &self.entries
    }

    /// Those that begin on its own days.
    pub fn entries(&self) -> &[Entry] {
        self.beginning_in(self.calendar().span(&self.dates))
    }

    pub fn entries_of(&self, kind: EntryKind) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries().iter().filter(move |entry| entry.kind == kind)
    }

    /// The doses that were due on its days, and any others taken on them.
    pub fn slots(&self) -> Vec<Slot> {
        self.slots_on(&self.dates)
    }

    /// Those whose effect its days can show: recorded or only due, from the day before.
    pub fn doses(&self) -> Vec<Dose> {
        adherence::doses(&self.slots_on(&with_day_before(&self.dates)))
    }

    fn slots_on(&self, dates: &RangeInclusive<Date>) -> Vec<Slot> {
        let calendar = self.calendar();
        let around = widened(dates);
        let entries = self.beginning_in(calendar.span(&around));
        let mut slots = adherence::slots(entries, &self.subject.profile.regimens, calendar, &around);
        slots.retain(|slot| slot.due.or(slot.taken()).is_some_and(|t| dates.contains(&calendar.date(t))));
        slots
    }

    /// Those that can give a state to some of `span`. No state lasts for over a day.
    pub fn reaching(&self, span: &Range<Micros>) -> &[Entry] {
        self.beginning_in(span.start - DAY..span.end)
    }

    /// Its days that have any state.
    pub fn stated_days(&self) -> BTreeMap<Date, StatedDay> {
        let calendar = self.calendar();
        let mut days = BTreeMap::new();
        for entry in self.entries.iter().filter(|entry| entry.kind.state().is_some()) {
            let touched = calendar::dates(calendar.date(entry.t), calendar.date(entry.until - 1));
            for date in touched.filter(|date| self.dates.contains(date)) {
                days.entry(date).or_insert_with(|| {
                    let day = calendar.day(date);
                    StatedDay { by_minute: states_by_minute(self.reaching(&day), &day) }
                });
            }
        }
        days
    }
}

/// A day's states.
#[derive(Clone)]
pub struct StatedDay {
    pub by_minute: Vec<Option<MotorState>>,
}

impl StatedDay {
    pub fn minutes(&self, counts: impl Fn(MotorState) -> bool) -> usize {
        self.by_minute.iter().flatten().filter(|state| counts(**state)).count()
    }

    pub fn awake_minutes(&self) -> usize {
        self.minutes(|state| state != MotorState::Asleep)
    }

    pub fn is_full(&self) -> bool {
        self.awake_minutes() >= FULL_DAY_MINUTES
    }
}

/// The times of the falls of the last day. One that a fast clock has dated ahead counts too.
pub async fn recent_falls(store: &Store, subject: &Subject, now: Micros) -> Result<Vec<Micros>> {
    let entries =
        store.entries(subject.id, now - DAY..now + DAY).await?.into_iter().map(|stored| stored.entry);
    Ok(entries.filter(|entry| entry.kind == EntryKind::Fall).map(|entry| entry.t).collect())
}
