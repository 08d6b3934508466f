//! `steady user` and `steady token`

use std::io::{Write, stdout};

use anyhow::Result;

use super::shared::{self, id, print_table};
use crate::access::{hash_secret, new_secret};
use crate::config::Location;
use crate::manage::users::{self, NewUser};
use crate::store::{Account, AccountKind, Key, Store};

#[derive(clap::Args)]
pub struct UserArgs {
    #[command(subcommand)]
    command: Command<UserFlags>,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Args)]
pub struct TokenArgs {
    #[command(subcommand)]
    command: Command<New>,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Subcommand)]
enum Command<A: clap::Args> {
    /// Make one, and print its secret once
    Add(A),
    List,
    /// End one, at once
    #[command(alias = "revoke")]
    Remove {
        name: String,
    },
}

#[derive(clap::Args)]
struct New {
    #[arg(value_parser = id)]
    name: String,
    /// Replace one of the same name
    #[arg(long)]
    replace: bool,
}

#[derive(clap::Args)]
struct UserFlags {
    #[command(flatten)]
    new: New,
    /// Let them see only this subject; may be repeated [default: all, or with --replace as before]
    #[arg(long = "subject", value_parser = id, value_delimiter = ',')]
    subjects: Vec<String>,
    /// With --replace, lift their limit to some subjects
    #[arg(long, conflicts_with = "subjects")]
    all_subjects: bool,
    /// Let them manage the hub from its pages [default: no, or with --replace as before]
    #[arg(long, conflicts_with = "subjects")]
    admin: bool,
    /// Read a password from standard input rather than make one
    #[arg(long)]
    password_stdin: bool,
}

pub async fn user(UserArgs { command, location }: UserArgs) -> Result<()> {
    match command {
        Command::Add(flags) => add_user(&location, flags).await,
        Command::List => list(&location, AccountKind::User).await,
        Command::Remove { name } => remove(&location, AccountKind::User, &name).await,
    }
}

pub async fn token(TokenArgs { command, location }: TokenArgs) -> Result<()> {
    match command {
        Command::Add(new) => add_token(&location, new).await,
        Command::List => list(&location, AccountKind::Token).await,
        Command::Remove { name } => remove(&location, AccountKind::Token, &name).await,
    }
}

async fn add_user(location: &Location, flags: UserFlags) -> Result<()> {
    let (_, store) = shared::open_or_create(location).await?;
    for subject in &flags.subjects {
        store.subject(subject).await?;
    }
    let before = users::find(&store, &flags.new.name).await?;
    let was_admin = before.as_ref().is_some_and(|account| account.is_admin);
    let is_admin = flags.admin || (flags.subjects.is_empty() && was_admin);
    let subjects = if !flags.subjects.is_empty() {
        Some(flags.subjects)
    } else if flags.all_subjects || is_admin {
        None
    } else {
        before.and_then(|account| account.subjects)
    };
    let password = if flags.password_stdin { shared::ask("")? } else { new_secret() };
    let was_locked = store.is(Key::Locked).await?;
    let user = NewUser { name: flags.new.name, password: password.clone(), subjects, is_admin };
    save_user(&store, user, flags.new.replace).await?;
    if !flags.password_stdin {
        show_password(&password)?;
    }
    explain_lock(&store, was_locked).await
}

pub async fn save_user(store: &Store, user: NewUser, replace: bool) -> Result<()> {
    let scope = user.subjects.as_ref().map_or("all subjects".into(), |subjects| subjects.join(", "));
    let role = if user.is_admin { "administrator" } else { "user" };
    let added = format!("Added the {role} {}, for {scope}.", user.name);
    users::add(store, user, replace).await?;
    eprintln!("{added}");
    Ok(())
}

pub fn show_password(password: &str) -> Result<()> {
    eprintln!("Their password is shown only now:");
    Ok(writeln!(stdout(), "{password}")?)
}

async fn add_token(location: &Location, New { name, replace }: New) -> Result<()> {
    let (_, store) = shared::open_or_create(location).await?;
    let token = new_secret();
    let hash = hash_secret(token.as_bytes());
    let account = Account { name, kind: AccountKind::Token, hash, subjects: None, is_admin: false };
    store.add_account(&account, replace).await?;
    eprintln!("This token reads /metrics and nothing else. Send it as a Bearer token. It is shown only now:");
    Ok(writeln!(stdout(), "{token}")?)
}

async fn list(location: &Location, kind: AccountKind) -> Result<()> {
    let (_, store) = shared::open(location).await?;
    let everything = if kind == AccountKind::User { "all subjects" } else { "metrics" };
    let row = |account: Account| {
        let reads = account.subjects.map_or(everything.into(), |subjects| subjects.join(", "));
        let role = if account.is_admin { "administrator" } else { "" };
        [account.name, reads, role.into()]
    };
    let accounts = store.accounts().await?.into_iter().filter(|account| account.kind == kind);
    print_table(["NAME", "READS", "ROLE"], accounts.map(row).collect())
}

async fn remove(location: &Location, kind: AccountKind, name: &str) -> Result<()> {
    let (_, store) = shared::open(location).await?;
    store.remove_account(kind, name).await
}

/// Says what the first credential has changed, and what to make next.
pub async fn explain_lock(store: &Store, was_locked: bool) -> Result<()> {
    if was_locked {
        return Ok(());
    }
    let accounts = store.accounts().await?;
    eprintln!("\nFrom now on every listener requires credentials, even from this machine. Next:");
    for (kind, line) in [
        (Some(AccountKind::User), "steady user add NAME              to sign in to the pages"),
        (Some(AccountKind::Token), "steady token add prometheus       to read /metrics"),
        (None, "steady device add SUBJECT DEVICE  for each device that sends to the hub by MQTT or HTTP"),
    ] {
        if !accounts.iter().any(|account| Some(account.kind) == kind) {
            eprintln!("  {line}");
        }
    }
    Ok(())
}
