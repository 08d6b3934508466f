//! The report's second page: the curves behind the verdicts, the days, the months, checks and limits.

use anyhow::Result;
use maud::{Markup, html};
use steady_core::domain::calendar::add_days;
use steady_core::measures::slowness::PERSONAL;
use steady_core::progression::Origin;
use steady_core::rollup::response::Sign;

use super::charts::{self, narrow_and_wide};
use super::{HALF_WIDTH, Report, WIDTH, checks, walking, words};
use crate::query::weeks::{index_provenance, progress_until};

/// More rows than this would be too thin to read.
const CHARTED_DAYS: i64 = 62;
/// The charts' heights in pixels, which together fill the page.
const CURVE_HEIGHT: u32 = 132;
const WALKING_HEIGHT: u32 = 125;
const DAYS_HEIGHT: u32 = 235;
const DAYS_HEIGHT_ON_A_PHONE: u32 = 420;

impl Report<'_> {
    pub(super) async fn background(&self) -> Result<Markup> {
        let Report { store, subject, review, .. } = self;
        let last = *review.dates().end();
        let weeks = progress_until(store, subject.id, last).await?;
        // What a model learnt from synthetic people says nothing of a real one.
        let model = store
            .progression_model()
            .await?
            .filter(|model| self.is_simulated || model.provenance().data.origin != Origin::Synthetic);
        let spot_checks = checks::section(store, subject, review.dates()).await?;
        let response = &review.main_view().response;
        let curves = Vec::from_iter(
            Sign::ALL
                .into_iter()
                .filter_map(|sign| response.curve(sign.measure()?))
                .filter(|curve| curve.has_values()),
        );
        let trend = charts::weeks::trend(&weeks, HALF_WIDTH, WALKING_HEIGHT);
        let index = model.as_ref().and_then(|_| charts::weeks::index(&weeks, HALF_WIDTH, WALKING_HEIGHT));
        Ok(html! {
            @if !curves.is_empty() {
                h2 { "Between doses" }
                .pair { @for curve in curves { (charts::dose::curve(curve, &[], HALF_WIDTH, CURVE_HEIGHT)) } }
                p.small { (charts::dose::LEGEND) }
            }
            (self.days_by_hour())
            h2 { "Walking" }
            p { (walking::median_day(&review.period.rows)) " " (walking::trend(&weeks)) }
            .pair { @for plot in trend.iter().chain(&index) { (plot) } }
            @if model.is_some() { p.small { "Progression index: " (index_provenance(model.as_ref())) } }
            (spot_checks)
            h2 { "What this can and cannot say" }
            p.small {
                (words::NOT_A_DEVICE) " Off is time when the medicine is not working, and dyskinesia is the involuntary movement that it can bring. "
                (self.estimates()) " " (PERSONAL) " They are not clinically validated. "
                "Tremor is found by a rule tested on public recordings, which misses faint tremor and tremor while walking. "
                "Only time with the sensor worn and in reach is covered. "
                "Made by steady " (env!("CARGO_PKG_VERSION")) " on " (words::date(subject.calendar.date(self.request.now))) "."
            }
        })
    }

    /// The last days that have data, in the measure that tells most.
    fn days_by_hour(&self) -> Markup {
        let review = &self.review;
        let Some((track, last)) = review.track.as_ref().and_then(|track| Some((track, track.last_date()?)))
        else {
            return html! {};
        };
        let shown = *review.dates().start().max(&add_days(last, 1 - CHARTED_DAYS))..=last;
        let troubled = review
            .main_view()
            .findings
            .iter()
            .filter(|finding| finding.verdict.is_trouble())
            .map(|finding| finding.sign);
        let measure =
            troubled.chain(Sign::ALL).filter_map(Sign::measure).find(|measure| track.can_take(measure));
        narrow_and_wide(WIDTH, |width| {
            let height = if width == WIDTH { DAYS_HEIGHT } else { DAYS_HEIGHT_ON_A_PHONE };
            let plot =
                charts::weeks::days_by_hour(track, &shown, measure?, &self.subject.calendar, width, height);
            Some(charts::weeks::with_marks(
                plot,
                &shown,
                self.subject,
                &review.slots,
                review.period.diary.entries(),
            ))
        })
    }
}
