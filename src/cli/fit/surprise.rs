//! `steady model fit`

use std::collections::BTreeSet;
use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use steady_core::domain::calendar::days_between;
use steady_core::domain::placement::Site;
use steady_core::domain::subject::Subject;
use steady_core::domain::symptom::Symptom;
use steady_core::domain::time::{ALL_TIME, Micros, SECOND, timestamp};
use steady_core::files::labels::Label;
use steady_core::motion::fit::{Examples, FeatureSet, Rated, Settings};
use steady_core::motion::model::{Model, ModelFile, Models};
use steady_core::motion::rated::Intervals;
use steady_core::motion::score::Scorer;
use steady_core::motion::window::{REACH_BACK, Window, Windower};
use steady_core::signal::resample::Resampler;

use super::files::Files;
use crate::cli::flags::one_of;
use crate::cli::shared::{self, HISTORY_FOLLOWS};
use crate::config::Location;
use crate::derive;
use crate::platform::system;
use crate::report::words::count;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Surprise {
    #[arg(long, value_parser = one_of::<Symptom>())]
    symptom: Symptom,
    /// Fit on this subject; may be repeated. One subject makes a personal model [default: all]
    #[arg(long = "subject", value_delimiter = ',')]
    subjects: Vec<String>,
    #[arg(long, default_value = "symptom", value_parser = one_of::<FeatureSet>())]
    features: FeatureSet,
    /// The share of symptom-free windows that may score above 0
    #[arg(long, default_value_t = 0.05, value_parser = nu)]
    nu: f64,
    /// Write the model to this file, and leave the store alone
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Put it in use even if it does worse than the model in use
    #[arg(long, conflicts_with = "output")]
    force: bool,
    #[command(flatten)]
    files: Files,
}

fn nu(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|nu| (0.005..=0.9).contains(nu)).ok_or("nu must be from 0.005 to 0.9")
}

/// A number for the day in `zone`. Days of UTC would part an evening from itself in America.
fn local_day(zone: &TimeZone, t: Micros) -> i64 {
    days_between(Default::default(), zone.to_datetime(timestamp(t)).date())
}

struct Gatherer {
    symptom: Symptom,
    scorer: Scorer,
    examples: Examples,
}

impl Gatherer {
    fn offer(&mut self, window: &Window, site: Site, subject: usize, day: i64, rating: u8) {
        let measured = self.scorer.measure(window, true);
        if site.is_on_arm() && measured.can_judge(self.symptom) {
            self.examples.offer(Rated { features: measured.features, subject, day }, rating);
        }
    }

    async fn offer_stored(&mut self, store: &Store, subject: &Subject) -> Result<()> {
        derive::catch_up(store, Some(subject.id), system::now()).await?;
        let events = store.entries(subject.id, ALL_TIME).await?.into_iter().map(|event| event.entry);
        let rated = Intervals::new(events.filter_map(|entry| {
            entry
                .kind
                .rating()
                .filter(|(symptom, _)| *symptom == self.symptom)
                .map(|(_, rating)| (entry.t, entry.until, rating))
        }));
        let mut resampler = Resampler::default();
        for device in store.devices_of(subject.id).await? {
            for (start, end) in rated.spans() {
                let mut offer = |window: &Window| {
                    let day = local_day(subject.calendar.zone.at(window.start), window.start);
                    let site = device.fitting.at(window.start).site;
                    if let Some(rating) = rated.at(window.start) {
                        self.offer(window, site, subject.id.0 as usize, day, rating);
                    }
                };
                let mut windower = Windower::default();
                let push = |samples: &[_]| {
                    windower.push(samples, &mut resampler, &mut offer);
                    Ok(())
                };
                store
                    .each_samples(device.id, start - REACH_BACK - SECOND..end + REACH_BACK + SECOND, push)
                    .await?;
                windower.finish(&mut resampler, offer);
            }
        }
        Ok(())
    }
}

pub async fn surprise(mut args: Surprise, location: &Location) -> Result<()> {
    // One subject named twice is still a personal model, and not one for the whole hub.
    let mut named = BTreeSet::new();
    args.subjects.retain(|name| named.insert(name.clone()));
    let Surprise { symptom, subjects, files, .. } = &args;
    let from_files = !files.recording.is_empty();
    let store = if from_files && args.output.is_some() {
        None
    } else {
        Some(shared::open_or_create(location).await?)
    };
    let mut gatherer =
        Gatherer { symptom: *symptom, scorer: Scorer::default(), examples: Examples::new(files.seed) };
    let mut credit = files.credit();
    if from_files {
        let zone = files.hints.strict().zone.unwrap_or(TimeZone::UTC);
        let is_wanted = |label: &Label| {
            subjects.is_empty() || label.subject.is_empty() || subjects.contains(&label.subject)
        };
        files.each_rated(
            |label| label.ratings[*symptom as usize].filter(|_| is_wanted(label)),
            |window, subject, rating| {
                gatherer.offer(window, Site::Wrist, subject, local_day(&zone, window.start), rating);
                Ok(())
            },
        )?;
    } else if let Some((_, store)) = &store {
        let names = if subjects.is_empty() {
            store.subjects().await?.into_iter().map(|subject| subject.name).collect()
        } else {
            subjects.clone()
        };
        for name in &names {
            gatherer.offer_stored(store, &store.subject(name).await?).await?;
        }
        credit = files.credit.clone().unwrap_or("labelled data in the hub".into());
    }

    let settings = Settings { symptom: *symptom, features: args.features, nu: args.nu, seed: files.seed };
    let fitted = gatherer.examples.fit(settings, &credit)?;
    let mut owner = None;
    let mut in_use = Models::built_in();
    if let Some((config, store)) = &store {
        if let [name] = &subjects[..] {
            owner = Some(
                store.enrol(&shared::id(name).map_err(anyhow::Error::msg)?, &config.zone(), false).await?,
            );
        }
        in_use = store.models(owner.as_ref().map(|owner| owner.id)).await?;
    }
    let validation = gatherer.examples.validate(settings, in_use.of(*symptom))?;
    let model = Model::new(ModelFile { validation, ..fitted.file })?;
    report(&model, in_use.of(*symptom), gatherer.examples.has_symptom_windows())?;

    if let Some(path) = &args.output {
        return shared::save(path, model.to_json());
    }
    let (_, store) = store.context("there is no store")?;
    // Where there are symptom ratings, a model must be shown to do no worse.
    let is_proven = model
        .file
        .validation
        .as_ref()
        .map_or(!gatherer.examples.has_symptom_windows(), |held| held.new.auroc >= held.in_use.auroc);
    keep(&store, &model, owner, is_proven || args.force).await
}

/// Stores a model, as `owner`'s if it is personal.
async fn keep(store: &Store, model: &Model, owner: Option<Subject>, is_to_be_used: bool) -> Result<()> {
    let owner_id = owner.as_ref().map(|owner| owner.id);
    store.add_model(model, owner_id).await?;
    if is_to_be_used {
        store.use_model(model, owner_id).await?;
        eprintln!("It is now in use; `steady model rollback` undoes that. {HISTORY_FOLLOWS}");
    } else {
        let scope = owner.map_or(String::new(), |owner| format!(" --subject {}", owner.name));
        eprintln!(
            "It was not shown to be better, so it is stored but not in use. To use it anyway: steady model use {}{scope}",
            model.id
        );
    }
    Ok(())
}

fn report(model: &Model, in_use: &Model, has_ratings: bool) -> Result<()> {
    let ModelFile { symptom, provenance, validation, svm, .. } = &model.file;
    let mut out = stdout();
    writeln!(
        out,
        "Model {} for {}: {} windows of {}, {} support vectors",
        model.id,
        symptom.name(),
        provenance.windows,
        count(provenance.subjects, "subject"),
        svm.alpha.len()
    )?;
    match validation {
        Some(held) => {
            writeln!(
                out,
                "Held-out {}, {} folds: {} windows rated above 0, {} rated 0",
                held.held_out, held.folds, held.symptom_windows, held.symptom_free_windows
            )?;
            for (which, id, ranking) in [("new   ", &model.id, held.new), ("in use", &in_use.id, held.in_use)]
            {
                writeln!(out, "  {which}  {id}  AUROC {:.3}  AUPR {:.3}", ranking.auroc, ranking.aupr)?;
            }
        }
        None if has_ratings => {
            eprintln!("It could not be tested: that needs enough ratings from two subjects, or two days.")
        }
        None => eprintln!("It was not tested, since nothing is rated above 0."),
    }
    Ok(())
}
