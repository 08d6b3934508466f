//! Windows to days as they are read, holding only those that a day still needs.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use jiff::civil::Date;
use steady_core::domain::calendar::{add_days, dates};
use steady_core::domain::ids::RecipeId;
use steady_core::domain::time::{Micros, UnixMinute};
use steady_core::motion::result::WindowResult;
use steady_core::rollup::day::{self, Day, Evidence, Facts};
use steady_core::rollup::minute::{Minute, WINDOWS, Windows};

/// Every minute of a recording is held until its end, at about 0.2 MB a day.
const MAX_DAYS: usize = 1000;

pub struct Roller<'a> {
    facts: Facts<'a>,
    recipe: RecipeId,
    minutes: Vec<Windows>,
    idle: Vec<Range<Micros>>,
    /// Dates with data that have not been rolled up.
    open: BTreeSet<Date>,
    rolled: Rolled,
}

/// In order of date.
#[derive(Default)]
pub struct Rolled {
    pub days: Vec<Day>,
    pub timelines: Vec<(Date, Vec<Minute>)>,
}

impl<'a> Roller<'a> {
    pub fn new(facts: Facts<'a>, recipe: RecipeId) -> Roller<'a> {
        Roller {
            facts,
            recipe,
            minutes: Vec::new(),
            idle: Vec::new(),
            open: BTreeSet::new(),
            rolled: Rolled::default(),
        }
    }

    /// Windows come in order of time.
    pub fn add_window(&mut self, result: WindowResult) -> Result<()> {
        let minute = UnixMinute::of(result.start);
        if let Some(last) = self.minutes.last_mut().filter(|last| last.minute == minute) {
            last.results.push(result);
            return Ok(());
        }
        self.roll_up_before(minute.start());
        let mut results = Vec::with_capacity(WINDOWS);
        results.push(result);
        self.minutes.push(Windows { minute, recipe: self.recipe, results });
        self.open_date(self.facts.calendar.date(minute.start()))
    }

    /// A span comes before the windows that follow it.
    pub fn add_idle(&mut self, span: Range<Micros>) -> Result<()> {
        let (first, last) = self.facts.calendar.dates_of(&span).into_inner();
        self.idle.push(span);
        dates(first, last).try_for_each(|date| self.open_date(date))
    }

    pub fn finish(mut self) -> Rolled {
        self.roll_up_before(Micros::MAX);
        self.rolled
    }

    fn open_date(&mut self, date: Date) -> Result<()> {
        if self.rolled.days.last().is_none_or(|last| last.date < date) {
            self.open.insert(date);
        }
        ensure!(
            self.open.len() + self.rolled.days.len() <= MAX_DAYS,
            "it has more than the limit of {MAX_DAYS} days; divide it"
        );
        Ok(())
    }

    fn reach(&self, date: Date) -> Range<Micros> {
        day::reach(&self.facts.calendar.day(date), self.facts.not_worn_minutes)
    }

    /// Rolls up the days that nothing from `t` on can affect.
    fn roll_up_before(&mut self, t: Micros) {
        while let Some(date) = self.open.first().copied().filter(|&date| self.reach(date).end <= t) {
            self.open.remove(&date);
            let reach = self.reach(date);
            let needed_from = self.reach(add_days(date, 1)).start;
            let still_needed = self
                .minutes
                .iter()
                .filter(|windows| windows.minute.start() >= needed_from)
                .cloned()
                .collect();
            let mut minutes = std::mem::replace(&mut self.minutes, still_needed);
            minutes.retain(|windows| reach.contains(&windows.minute.start()));
            let idle = self
                .idle
                .iter()
                .filter(|span| span.start < reach.end && reach.start < span.end)
                .cloned()
                .collect();
            self.idle.retain(|span| span.end > needed_from);
            if let Some((day, timeline)) =
                day::roll_up(date, Evidence { minutes, idle, ..Evidence::default() }, &self.facts)
            {
                self.rolled.days.push(day);
                self.rolled.timelines.push((date, timeline));
            }
        }
    }
}
