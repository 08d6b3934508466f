//! What a person enters on a page, through the API or in a table.
//!
//! It passes the rules for messages. A message from the future is held, since its sender cannot be
//! asked; a person can be, so an entry from the future is refused.

use std::ops::Range;

use steady_core::domain::event::{Entry, EntryKind, Event, StoredEntry};
use steady_core::domain::ids::EventId;
use steady_core::domain::symptom::Symptom;
use steady_core::domain::time::{DAY, Micros, TIMES, UnixMinute};
use steady_core::wire::message::MAX_TEXT;
use steady_core::wire::record::{Reason, Refusal};

use super::rules::held_until;
use crate::store::Edit;

/// Samples under a label never expire, so a slip in a year must not keep them all.
const LONGEST_LABEL_DAYS: i64 = 31;

pub fn entry(event: Event, now: Micros) -> Result<Entry, Refusal> {
    check_past(event.t, now)?;
    Ok(Entry::from(&event))
}

/// An entry for each symptom that is rated. `ratings` are in the order of [`Symptom::ALL`].
pub fn labels(span: Range<Micros>, ratings: [Option<u8>; 3], now: Micros) -> Result<Vec<Entry>, Refusal> {
    if !TIMES.contains(&span.start) || !TIMES.contains(&span.end) {
        return Err(Reason::BadTime.because("a label needs a start and an end in the years 2000 to 2099"));
    }
    if span.end - span.start > LONGEST_LABEL_DAYS * DAY {
        return Err(
            Reason::BadValue.because(format_args!("a label may last {LONGEST_LABEL_DAYS} days at most"))
        );
    }
    check_past(span.start, now)?;
    let rated = Symptom::ALL.into_iter().zip(ratings);
    Ok(rated.filter_map(|(symptom, rating)| Some(Entry::rating(span.clone(), symptom, rating?))).collect())
}

/// Whether two entries answer the same question, so that the diary should hold only the newer.
pub fn are_rivals(a: &Entry, b: &Entry) -> bool {
    let is_same_question = match (a.kind, b.kind) {
        (EntryKind::Rating { symptom, .. }, EntryKind::Rating { symptom: other, .. }) => symptom == other,
        (EntryKind::Note, EntryKind::Note) => a.text == b.text,
        (kind, other) if kind.is_of_medicine() => other.is_of_medicine() && a.medicine == b.medicine,
        (kind, other) => kind == other,
    };
    is_same_question && UnixMinute::of(a.t) == UnixMinute::of(b.t)
}

/// The edits that leave no state in `spans`, which are in order. One that reaches beyond them keeps the rest of its time.
pub fn clear_states(known: &[StoredEntry], spans: &[Range<Micros>]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for StoredEntry { id, entry } in known.iter().filter(|stored| stored.entry.kind.state().is_some()) {
        let mut parts = Vec::new();
        let mut from = entry.t;
        for span in spans.iter().filter(|span| entry.t < span.end && span.start < entry.until) {
            parts.push(from..span.start);
            from = span.end;
        }
        if !parts.is_empty() {
            parts.push(from..entry.until);
            parts.retain(|part| !part.is_empty());
            edits.push(Edit::Remove(*id));
            edits.extend(
                parts
                    .into_iter()
                    .map(|part| Edit::Add(Entry { t: part.start, until: part.end, ..entry.clone() })),
            );
        }
    }
    edits
}

/// The edits that put an entry among those `known`, in the place of its rivals. With an `id`, it is a correction.
pub fn put(known: &[StoredEntry], id: Option<EventId>, mut entry: Entry) -> Vec<Edit> {
    let others: Vec<StoredEntry> = known.iter().filter(|other| Some(other.id) != id).cloned().collect();
    let mut edits = Vec::new();
    if entry.kind.state().is_some() {
        edits = clear_states(&others, std::slice::from_ref(&(entry.t..entry.until)));
    } else {
        let rivals: Vec<&StoredEntry> =
            others.iter().filter(|other| are_rivals(&other.entry, &entry)).collect();
        for rival in rivals {
            if !entry.text.contains(&rival.entry.text) {
                entry.text = format!("{} {}", rival.entry.text, entry.text)
                    .trim_end()
                    .chars()
                    .take(MAX_TEXT)
                    .collect();
            }
            edits.push(Edit::Remove(rival.id));
        }
    }
    edits.push(match id {
        Some(id) => Edit::Set(id, entry),
        None => Edit::Add(entry),
    });
    edits
}

fn check_past(t: Micros, now: Micros) -> Result<(), Refusal> {
    match held_until(t, now) {
        Some(_) => Err(Reason::BadTime.because("that time is in the future; choose an earlier one")),
        None => Ok(()),
    }
}
