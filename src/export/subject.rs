//! Everything about one person, as a folder of files.

use std::fs::{self, DirBuilder, File};
use std::io::BufWriter;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::{Value, json};
use steady_core::checks::Kind;
use steady_core::domain::device::Device;
use steady_core::domain::subject::{Profile, Subject};
use steady_core::domain::time::{ALL_TIME, timestamp};
use steady_core::files::rows::Format;
use steady_core::files::sound;

use super::tables::{Export, Table};
use crate::store::{Refused, Store};

/// `dir` must not exist.
pub async fn write_folder(store: &Store, subject: &Subject, dir: &Path) -> Result<()> {
    DirBuilder::new()
        .mode(0o700)
        .create(dir)
        .with_context(|| format!("cannot make the new folder {}", dir.display()))?;
    let devices = store.devices_of(subject.id).await?;
    let write = async |table: Table, name: String, devices| {
        let export = Export {
            store,
            subject,
            devices,
            span: ALL_TIME,
            format: Format::Csv,
            repeated: Default::default(),
        };
        export.write(table, BufWriter::new(File::create(dir.join(name))?)).await
    };
    for &table in Table::value_variants().iter().filter(|&&table| table != Table::Samples) {
        write(table, format!("{table:?}.csv").to_lowercase(), devices.clone()).await?;
    }
    for device in devices.iter().filter(|device| device.last_sample.is_some()) {
        write(Table::Samples, format!("samples-{}.csv", device.name), vec![device.clone()]).await?;
    }
    for listed in
        store.stored_models().await?.iter().filter(|listed| listed.owner.as_ref() == Some(&subject.name))
    {
        fs::write(dir.join(format!("model-{}.json", listed.model.id)), listed.model.to_json())?;
    }
    for kind in Kind::ALL {
        for check in store.checks(subject.id, kind, ALL_TIME).await? {
            if let Some(body) = store.kept_recording(&check).await? {
                let ending = if kind == Kind::Hand { "json" } else { sound::ending(&body)? };
                fs::write(dir.join(format!("{}-{}.{ending}", kind.name(), check.id)), body)?;
            }
        }
    }
    let mut refused = store.refusals().await?;
    refused.retain(|one| one.subject.as_ref() == Some(&subject.name));
    let about = json!({
        "subject": subject.name,
        "profile": profile_json(&subject.profile),
        "devices": Vec::from_iter(devices.iter().map(device_json)),
        "refused_messages": Vec::from_iter(refused.iter().map(refusal_json)),
    });
    Ok(fs::write(dir.join("subject.json"), format!("{about:#}\n"))?)
}

/// The zone and waking hours are those that hold now. Their histories stand beside them.
pub fn profile_json(profile: &Profile) -> Value {
    let waking = profile.waking.latest();
    let mut fields = json!(profile);
    fields["zone_history"] = fields["zone"].take();
    fields["waking_history"] = fields["waking"].take();
    fields["zone"] = json!(profile.zone.latest());
    fields["waking"] = json!([waking.from, waking.to]);
    fields
}

fn device_json(device: &Device) -> Value {
    let mut fitting = json!(device.fitting);
    let mut periods = device.fitting.placement.periods().map(|(span, placement)| (span.start, placement));
    fitting["placement"] = json!(periods.next().map(|(_, first)| first));
    fitting["moves"] = json!(periods.collect::<Vec<_>>());
    json!({"device": device.name, "fitting": fitting, "battery": device.battery})
}

fn refusal_json(refused: &Refused) -> Value {
    json!({
        "at": timestamp(refused.at),
        "topic": refused.topic,
        "reason": refused.reason.name(),
        "detail": refused.detail,
        "bytes": refused.bytes,
        "sha256": refused.sha256,
        "body": refused.body.as_deref().map(String::from_utf8_lossy),
    })
}
