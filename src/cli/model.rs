//! `steady model`

use std::io::{Write, stdout};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use steady_core::domain::ids::SubjectId;
use steady_core::domain::symptom::Symptom;
use steady_core::measures::NOT_VALIDATED;
use steady_core::motion::model::{Model, Models};

use super::fit;
use super::flags::one_of;
use super::shared::{self, HISTORY_FOLLOWS, print_table};
use crate::config::Location;
use crate::store::{ListedModel, Store};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Fit a surprise model on windows rated 0, from the store or from files
    Fit(fit::Surprise),
    /// Fit the model that recognises walking, as the built-in one was made
    FitWalking(fit::Walking),
    /// List the models, and mark those in use
    List(Scope),
    /// Put a model in use, by its id or from a file
    Use {
        model: String,
        #[command(flatten)]
        scope: Scope,
    },
    /// Undo the latest change of model
    Rollback {
        #[arg(long, value_parser = one_of::<Symptom>())]
        symptom: Option<Symptom>,
        #[command(flatten)]
        scope: Scope,
    },
    /// Write a model's file to standard output
    Show { id: String },
}

#[derive(clap::Args)]
struct Scope {
    /// For this subject, rather than for all who have no model of their own
    #[arg(long)]
    subject: Option<String>,
}

impl Scope {
    async fn find(&self, store: &Store) -> Result<Option<SubjectId>> {
        match &self.subject {
            Some(name) => Ok(Some(store.subject(name).await?.id)),
            None => Ok(None),
        }
    }
}

async fn all(store: &Store) -> Result<Vec<ListedModel>> {
    let built_in = Symptom::ALL
        .map(|symptom| ListedModel { model: Models::built_in().of(symptom).clone(), owner: None });
    let mut stored = store.stored_models().await?;
    stored.retain(|listed| built_in.iter().all(|own| own.model.id != listed.model.id));
    Ok(built_in.into_iter().chain(stored).collect())
}

async fn find(store: &Store, id: &str) -> Result<ListedModel> {
    let found = all(store).await?.into_iter().find(|listed| listed.model.id == id);
    found.with_context(|| format!("there is no model or file {id:?}; `steady model list` names the models"))
}

pub async fn run(Args { command, location }: Args) -> Result<()> {
    let open = async || shared::open_or_create(&location).await.map(|(_, store)| store);
    match command {
        Command::Fit(args) => fit::surprise(args, &location).await,
        Command::FitWalking(args) => fit::walking(args),
        Command::List(scope) => list(&open().await?, scope).await,
        Command::Show { id } => Ok(write!(stdout(), "{}", find(&open().await?, &id).await?.model.to_json())?),
        Command::Use { model, scope } => {
            let store = open().await?;
            let subject = scope.find(&store).await?;
            let model: Arc<Model> = if Path::new(&model).is_file() {
                let model = shared::load_model(Path::new(&model))?;
                store.add_model(&model, subject).await?;
                model.into()
            } else {
                let ListedModel { model, owner } = find(&store, &model).await?;
                ensure!(
                    owner.is_none() || owner == scope.subject,
                    "that is a personal model; give --subject {}",
                    owner.unwrap_or_default()
                );
                model
            };
            store.use_model(&model, subject).await?;
            eprintln!("Model {} is in use for {}. {HISTORY_FOLLOWS}", model.id, model.file.symptom.name());
            Ok(())
        }
        Command::Rollback { symptom, scope } => {
            let store = open().await?;
            let subject = scope.find(&store).await?;
            let symptom = store.roll_back_model(symptom, subject).await?;
            let models = store.models(subject).await?;
            eprintln!(
                "Model {} is in use again for {}. {HISTORY_FOLLOWS}",
                models.of(symptom).id,
                symptom.name()
            );
            Ok(())
        }
    }
}

async fn list(store: &Store, scope: Scope) -> Result<()> {
    let subject = scope.find(store).await?;
    let mut rows = Vec::new();
    for ListedModel { model, owner } in all(store).await? {
        let file = &model.file;
        let user =
            store.find_subject(owner.as_deref().unwrap_or("")).await?.map(|owner| owner.id).or(subject);
        let in_use = store.models(user).await?.of(file.symptom).id == model.id;
        let kind = if Models::built_in().of(file.symptom).id == model.id { "built in" } else { "anyone" };
        rows.push([
            model.id.clone(),
            file.symptom.name().into(),
            if in_use { "yes" } else { "" }.into(),
            owner.unwrap_or(kind.into()),
            file.features.len().to_string(),
            file.provenance.windows.to_string(),
            file.validation
                .as_ref()
                .map_or(String::new(), |validation| format!("{:.3}", validation.new.auroc)),
            file.provenance.data.clone(),
        ]);
    }
    print_table(["ID", "SYMPTOM", "IN USE", "FOR", "FEATURES", "WINDOWS", "AUROC", "FITTED ON"], rows)?;
    eprintln!("{NOT_VALIDATED}");
    Ok(())
}
