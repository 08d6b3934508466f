use std::time::Duration;

use steady_core::domain::event::Entry;
use steady_core::domain::time::{ALL_TIME, HOUR, MINUTE};
use steady_core::measures::{MEASURES, surprise_of};

use super::*;
use crate::store::{Held, Key, Scope};

/// Ten minutes at noon on each of `days` days.
async fn worn_for(days: i64) -> Home {
    let home = Home::new().await;
    for noon in (0..days).map(|day| MIDNIGHT + day * DAY + 12 * HOUR) {
        home.import(&synthetic(noon..noon + 10 * MINUTE)).await;
    }
    home
}

async fn kept_minutes(home: &Home) -> Vec<Micros> {
    let mut minutes = Vec::new();
    let note = |samples: &[Sample]| {
        minutes.push((samples[0].t - MIDNIGHT) / MINUTE);
        Ok(())
    };
    home.store.each_samples(home.device.id, ALL_TIME, note).await.unwrap();
    minutes
}

#[tokio::test]
async fn a_new_model_reaches_the_newest_day_first_and_changes_only_its_own_measure() {
    let home = worn_for(3).await;
    let before = home.days().await;
    home.use_model(&other_model(Symptom::Dyskinesia, 0.5)).await;
    assert_eq!(days_waiting(&home.store, Scope::Hub, NOW).await.unwrap(), 3);

    assert!(Rescorer::new(&home.store, None).step().await.unwrap());
    let after = home.days().await;
    assert_eq!(after[..2], before[..2]);
    assert_eq!(days_waiting(&home.store, Scope::Hub, NOW).await.unwrap(), 2);
    for measure in MEASURES {
        let [old, new] = [&before[2], &after[2]].map(|day| day.movement.as_ref().unwrap().summary(measure));
        assert_eq!(old != new, measure.key == surprise_of(Symptom::Dyskinesia).key, "{}", measure.key);
    }
    assert_eq!(home.rescore().await, Rescored { days: 2, days_left_as_they_were: 0 });
}

#[tokio::test]
async fn an_upgrade_that_changes_nothing_scores_nothing_again() {
    let home = worn_for(2).await;
    home.store.set(Key::WindowsVersion, &"another build").await.unwrap();
    adopt_versions(&home.store).await.unwrap();
    assert!(home.store.next_rescore(None, &[]).await.unwrap().is_some());
    assert_eq!(home.rescore().await, Rescored::default());
}

#[tokio::test]
async fn samples_expire_by_running_time_and_a_rating_keeps_its_own() {
    let home = worn_for(1).await;
    let rated = MIDNIGHT + 725 * MINUTE;
    home.store
        .add_entries(home.device.subject_id, &[Entry::rating(rated..rated + MINUTE, Symptom::Tremor, 2)])
        .await
        .unwrap();
    let before = home.days().await;
    let keep = Keep { age: Some(Duration::from_secs(3600)), ..Keep::default() };
    home.store.add_run_time(3600).await.unwrap();
    assert_eq!(expire(&home.store, keep).await.unwrap().minutes, 0);
    home.store.add_run_time(1).await.unwrap();
    assert_eq!(expire(&home.store, keep).await.unwrap().minutes, 7);
    assert_eq!(kept_minutes(&home).await, [724, 725, 726]);

    home.use_model(&other_model(Symptom::Tremor, 0.5)).await;
    assert_eq!(home.rescore().await, Rescored { days: 0, days_left_as_they_were: 1 });
    assert_eq!(home.days().await, before);
}

#[tokio::test]
async fn past_the_limit_on_size_the_first_to_arrive_expire_and_no_more() {
    let home = worn_for(3).await;
    let all = home.store.sample_bytes().await.unwrap();
    assert_eq!(
        expire(&home.store, Keep { bytes: Some(all), ..Keep::default() }).await.unwrap(),
        Expired::default()
    );
    let expired = expire(&home.store, Keep { bytes: Some(all / 2), ..Keep::default() }).await.unwrap();
    assert_eq!(home.store.sample_bytes().await.unwrap(), all - expired.bytes);
    assert!((all / 2..all * 6 / 10).contains(&expired.bytes), "{expired:?} of {all}");
    assert_eq!(kept_minutes(&home).await[0], (expired.span.unwrap().end - MIDNIGHT) / MINUTE);
}

#[tokio::test]
async fn on_a_crowded_disk_only_samples_older_than_thirty_days_expire() {
    let home = worn_for(1).await;
    let [roomy, crowded] = [1, u64::MAX].map(|least| Keep { room_bytes: Some(least), ..Keep::default() });
    home.store.add_run_time(30 * 86_400).await.unwrap();
    assert_eq!(expire(&home.store, crowded).await.unwrap().minutes, 0);
    home.store.add_run_time(1).await.unwrap();
    assert_eq!(expire(&home.store, roomy).await.unwrap().minutes, 0);
    assert_eq!(expire(&home.store, crowded).await.unwrap().minutes, 10);
}

#[tokio::test]
async fn held_samples_count_once_their_time_has_come() {
    let home = Home::new().await;
    let mut batch = Batch::default();
    batch.hold(Held {
        device: home.device.id,
        due: NOW + 1,
        record: Record::Accel(synthetic(NOW..NOW + MINUTE)),
    });
    home.store.commit(&batch).await.unwrap();
    assert_eq!(home.days().await, []);
    release_held(&home.store, NOW + 1).await.unwrap();
    assert_eq!(home.days().await.len(), 1);
}

#[tokio::test]
async fn today_is_rolled_up_unasked_only_once_it_is_overdue() {
    let home = Home::new().await;
    let noon = MIDNIGHT + 12 * HOUR;
    refresh_overdue(&home.store, noon).await.unwrap();
    home.import(&synthetic(noon..noon + MINUTE)).await;
    for (now, days) in [(noon + HOUR, 0), (noon + 3 * HOUR, 1)] {
        refresh_overdue(&home.store, now).await.unwrap();
        assert_eq!(home.store.latest_dates(home.device.subject_id, Date::MAX, 9).await.unwrap().len(), days);
    }
}

#[tokio::test]
async fn an_import_longer_than_a_page_equals_the_same_in_parts() {
    let samples = synthetic(MIDNIGHT..MIDNIGHT + 125 * MINUTE);
    let [whole, in_parts] = [Home::new().await, Home::new().await];
    assert_eq!(whole.import(&samples).await.new_samples, samples.len() as u64);
    for part in samples.chunks(40_000).rev() {
        in_parts.import(part).await;
    }
    assert_eq!(whole.days().await, in_parts.days().await);
    assert_eq!(whole.store.sample_bytes().await.unwrap(), in_parts.store.sample_bytes().await.unwrap());
}
