//! steady's own JSON messages. docs/reference/messages.md gives the format.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;

use jiff::civil::Date;
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::domain::activity::{Activity, MAX_STEPS_A_SECOND};
use crate::domain::event::{Event, EventKind};
use crate::domain::regimen::MAX_NAME_CHARS;
use crate::domain::sample::{MAX_G, Sample, Unit};
use crate::domain::symptom::MAX_RATING;
use crate::domain::time::{MILLISECOND, Micros, SECOND, TIMES};
use crate::files::time::Written;
use crate::wire::record::{Reason, Record, Refusal};

/// A minute at 400 Hz with a time for each sample takes about 1 MB.
pub const MAX_BYTES: usize = 4 << 20;
pub const MAX_TEXT: usize = 2000;
/// How long a rating holds if its sender does not say.
pub const RATING_SECONDS: u32 = 600;
/// Likewise a state.
pub const STATE_SECONDS: u32 = 1800;
const DAY_SECONDS: u32 = 86_400;
const RATES_HZ: std::ops::RangeInclusive<f64> = 0.01..=4000.0;

pub type Decode = fn(&[u8]) -> Result<Record, Refusal>;

/// `None` for a kind that is not one of these messages.
pub fn decoder(kind: &str) -> Option<Decode> {
    match kind {
        "accel" => Some(accel),
        "activity" => Some(activity),
        "event" => Some(|body| event(body).map(Record::Event)),
        "battery" => Some(battery),
        _ => None,
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, Refusal> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    // serde would also fill a struct from an array.
    if body.trim_ascii_start().first() != Some(&b'{') {
        return Err(Reason::Malformed.because("the body must be a JSON object"));
    }
    serde_json::from_slice(body)
        .map_err(|error| Reason::Malformed.because(format_args!("{:.200}", error.to_string())))
}

pub(crate) fn require(holds: bool, reason: Reason, detail: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(reason.because(detail)) }
}

/// Unix milliseconds or RFC 3339, or an array of them. A text that is no time reads as `Micros::MAX`.
pub(crate) enum Times {
    One(Micros),
    Each(Vec<Micros>),
}

impl<'de> Deserialize<'de> for Times {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TimesVisitor)
    }
}

struct TimesVisitor;

impl<'de> Visitor<'de> for TimesVisitor {
    type Value = Times;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a time in Unix ms or RFC 3339")
    }

    fn visit_f64<E>(self, ms: f64) -> Result<Times, E> {
        Ok(Times::One((ms * MILLISECOND as f64).round() as Micros))
    }

    fn visit_u64<E: de::Error>(self, ms: u64) -> Result<Times, E> {
        self.visit_f64(ms as f64)
    }

    fn visit_i64<E: de::Error>(self, ms: i64) -> Result<Times, E> {
        self.visit_f64(ms as f64)
    }

    fn visit_str<E>(self, text: &str) -> Result<Times, E> {
        Ok(Times::One(Written::parse(text, None).and_then(|time| time.instant(None)).unwrap_or(Micros::MAX)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Times, A::Error> {
        let mut each = Vec::new();
        while let Some(element) = array.next_element()? {
            let Times::One(t) = element else { return Err(de::Error::custom("t holds a nested array")) };
            each.push(t);
        }
        Ok(Times::Each(each))
    }
}

pub fn check_time(t: Micros) -> Result<Micros, Refusal> {
    if TIMES.contains(&t) {
        Ok(t)
    } else if TIMES.contains(&t.saturating_mul(1000)) {
        Err(Reason::BadTime.because("t looks like Unix seconds; send milliseconds"))
    } else {
        Err(Reason::BadTime
            .because("t must be in the years 2000 to 2099, as Unix ms or as RFC 3339 with an offset"))
    }
}

pub(crate) fn one_time(t: Option<Times>) -> Result<Micros, Refusal> {
    match t {
        Some(Times::One(t)) => check_time(t),
        _ => Err(Reason::Malformed.because("t must be one time")),
    }
}

fn accel(body: &[u8]) -> Result<Record, Refusal> {
    #[derive(Deserialize)]
    struct Body<'a> {
        t: Times,
        hz: Option<f64>,
        #[serde(borrow)]
        unit: Option<Cow<'a, str>>,
        x: &'a RawValue,
        y: &'a RawValue,
        z: &'a RawValue,
    }
    let Body { t, hz, unit, x, y, z } = parse(body)?;
    let x = numbers(x)?;
    let y = numbers(y)?;
    let z = numbers(z)?;
    let unit =
        unit.map_or(Ok(Unit::G), |name| name.parse()).map_err(|problem| Reason::BadValue.because(problem))?;
    require(x.len() == y.len() && y.len() == z.len(), Reason::Malformed, "x, y and z differ in length")?;
    require(!x.is_empty(), Reason::Malformed, "x, y and z are empty")?;
    let times = match (t, hz) {
        (Times::One(first), Some(hz)) => {
            require(RATES_HZ.contains(&hz), Reason::BadValue, "hz must be from 0.01 to 4000")?;
            let first = check_time(first)?;
            (0..x.len() as i32).map(|i| first + (f64::from(i) * SECOND as f64 / hz + 0.5) as Micros).collect()
        }
        (Times::One(only), None) if x.len() == 1 => vec![only],
        (Times::One(_), None) => {
            return Err(Reason::Malformed.because("give hz, or an array with a time for each sample"));
        }
        (Times::Each(each), _) => each,
    };
    require(times.len() == x.len(), Reason::Malformed, "t and x differ in length")?;
    let mut samples = Vec::with_capacity(x.len());
    for (i, t) in times.into_iter().enumerate() {
        let too_large =
            || Reason::BadValue.because(format_args!("sample {i} is beyond {MAX_G} g; is the unit right?"));
        samples.push(Sample::new(check_time(t)?, [x[i], y[i], z[i]], unit).ok_or_else(too_large)?);
    }
    require(!holds_ten_g(&samples), Reason::BadValue, "gravity reads about 9.8 g; send \"unit\": \"m/s2\"")?;
    Ok(Record::Accel(samples))
}

/// An array that serde has found to be valid JSON. Reading its numbers here takes half the time.
fn numbers(array: &RawValue) -> Result<Vec<f64>, Refusal> {
    let wrong = || Reason::Malformed.because("x, y and z must be arrays of numbers");
    let mut rest = array.get().as_bytes().strip_prefix(b"[").ok_or_else(wrong)?.trim_ascii_start();
    let mut values = Vec::with_capacity(rest.len() / 4);
    while rest.len() > 1 {
        let (value, length) = fast_float2::parse_partial(rest).map_err(|_| wrong())?;
        values.push(value);
        // Past the comma or the closing bracket.
        rest = rest[length..].trim_ascii_start().get(1..).unwrap_or_default().trim_ascii_start();
    }
    Ok(values)
}

/// No arm sustains this, but metres a second squared read as g do.
fn holds_ten_g(samples: &[Sample]) -> bool {
    let square = |sample: &Sample| sample.g().iter().map(|g| g * g).sum::<f64>();
    let rms = || (samples.iter().map(square).sum::<f64>() / samples.len() as f64).sqrt();
    samples.len() >= 10 && samples.iter().all(|sample| square(sample) > 4.0) && (9.0..12.0).contains(&rms())
}

fn activity(body: &[u8]) -> Result<Record, Refusal> {
    #[derive(Deserialize)]
    struct Body {
        date: Option<Date>,
        ambulatory_minutes: Option<f64>,
        t: Option<Times>,
        seconds: Option<f64>,
        steps: Option<f64>,
    }
    let Body { date, ambulatory_minutes, t, seconds, steps } = parse(body)?;
    let length = seconds.unwrap_or(DAY_SECONDS.into()).round();
    require((1.0..=25.0 * 3600.0).contains(&length), Reason::BadValue, "seconds must be from 1 to a day")?;
    let possible = 0.0..=(length + 1.0) * f64::from(MAX_STEPS_A_SECOND);
    require(
        steps.is_none_or(|steps| possible.contains(&steps)),
        Reason::BadValue,
        "steps must be from 0 to 6 a second",
    )?;
    let steps = steps.map(|steps| steps.round() as u32);
    let activity = match (date, seconds, steps) {
        (Some(date), None, _) if steps.is_some() || ambulatory_minutes.is_some() => {
            require(
                (2000..2100).contains(&date.year()),
                Reason::BadTime,
                "date must be in the years 2000 to 2099",
            )?;
            let in_a_day = ambulatory_minutes.is_none_or(|minutes| (0.0..=1440.0).contains(&minutes));
            require(in_a_day, Reason::BadValue, "ambulatory_minutes must be from 0 to 1440")?;
            Activity::Daily { date, ambulatory_minutes, steps }
        }
        (None, Some(_), Some(steps)) => Activity::Interval { t: one_time(t)?, seconds: length as u32, steps },
        _ => {
            return Err(Reason::Malformed
                .because("send date with ambulatory_minutes or steps, or t with seconds and steps"));
        }
    };
    Ok(Record::Activity(activity))
}

pub fn event(body: &[u8]) -> Result<Event, Refusal> {
    #[derive(Deserialize)]
    struct Body {
        id: Option<serde_json::Value>,
        t: Option<Times>,
        #[serde(flatten)]
        fields: EventFields,
    }
    let Body { id, t, fields } = parse(body)?;
    let id = id.map(|id| id.as_str().map_or_else(|| id.to_string(), String::from));
    require(id.as_ref().is_none_or(|id| id.len() <= 128), Reason::BadValue, "id is longer than 128 bytes")?;
    Ok(Event { id, ..fields.at(one_time(t)?)? })
}

/// An event as a message, a form or a table's row gives it, before it is checked.
#[derive(Debug, Default, Deserialize)]
pub struct EventFields {
    pub kind: String,
    pub text: Option<String>,
    pub medicine: Option<String>,
    pub skipped: Option<bool>,
    pub state: Option<String>,
    pub symptom: Option<String>,
    pub rating: Option<u8>,
    pub seconds: Option<u32>,
}

impl EventFields {
    pub fn at(self, t: Micros) -> Result<Event, Refusal> {
        let kind = self.event_kind()?;
        let is_of_medicine = matches!(kind, EventKind::Dose | EventKind::Skipped);
        let medicine = self
            .medicine
            .map(|name| name.trim().to_owned())
            .filter(|name| is_of_medicine && !name.is_empty());
        let event = Event { id: None, t, kind, text: self.text.unwrap_or_default(), medicine };
        check_event(&event)?;
        Ok(event)
    }

    fn event_kind(&self) -> Result<EventKind, Refusal> {
        match self.kind.to_lowercase().as_str() {
            "dose" if self.skipped != Some(true) => Ok(EventKind::Dose),
            "dose" | "skipped" => Ok(EventKind::Skipped),
            "note" => Ok(EventKind::Note),
            "fall" => Ok(EventKind::Fall),
            "freeze" => Ok(EventKind::Freeze),
            "state" => {
                match self.state.as_ref().and_then(|name| name.replace([' ', '-'], "_").parse().ok()) {
                    Some(state) => {
                        Ok(EventKind::State { state, seconds: self.seconds.unwrap_or(STATE_SECONDS) })
                    }
                    None => Err(Reason::BadValue
                        .because("state must be asleep, off, on, on_dyskinesia or on_troublesome")),
                }
            }
            "rating" => match (self.symptom.as_ref().and_then(|name| name.parse().ok()), self.rating) {
                (Some(symptom), Some(rating)) => {
                    Ok(EventKind::Rating { symptom, rating, seconds: self.seconds.unwrap_or(RATING_SECONDS) })
                }
                _ => Err(Reason::Malformed
                    .because("a rating needs symptom (tremor, dyskinesia or bradykinesia) and rating")),
            },
            _ => {
                Err(Reason::BadValue
                    .because("kind must be dose, skipped, state, fall, freeze, note or rating"))
            }
        }
    }
}

fn check_event(event: &Event) -> Result<(), Refusal> {
    check_time(event.t)?;
    require(event.text.chars().count() <= MAX_TEXT, Reason::TooLarge, "text is longer than 2000 characters")?;
    let name_fits = event.medicine.as_ref().is_none_or(|name| name.chars().count() <= MAX_NAME_CHARS);
    require(name_fits, Reason::TooLarge, "medicine is longer than 100 characters")?;
    if let EventKind::Rating { rating, .. } = event.kind {
        require(rating <= MAX_RATING, Reason::BadValue, "rating must be from 0 to 4")?;
    }
    if let EventKind::Rating { seconds, .. } | EventKind::State { seconds, .. } = event.kind {
        require(
            (1..=DAY_SECONDS).contains(&seconds),
            Reason::BadValue,
            "a rating or a state holds for 1 second to a day",
        )?;
    }
    Ok(())
}

fn battery(body: &[u8]) -> Result<Record, Refusal> {
    #[derive(Deserialize)]
    struct Body {
        percent: f64,
    }
    let Body { percent } = parse(body)?;
    require((0.0..=100.0).contains(&percent), Reason::BadValue, "percent must be from 0 to 100")?;
    Ok(Record::Battery { percent: percent.round() as u8 })
}

/// The accel message that decodes to exactly `samples`, of which there must be at least one.
pub fn encode_accel(samples: &[Sample]) -> Vec<u8> {
    let mut body = Vec::with_capacity(64 + 26 * samples.len());
    let step = samples.get(1).map_or(0, |second| second.t - samples[0].t);
    let even = (250..=SECOND).contains(&step) && samples.windows(2).all(|pair| pair[1].t - pair[0].t == step);
    let array = |body: &mut Vec<u8>, name: &str, write: &dyn Fn(&mut Vec<u8>, &Sample)| {
        body.extend_from_slice(name.as_bytes());
        for (i, sample) in samples.iter().enumerate() {
            body.push(if i == 0 { b'[' } else { b',' });
            write(body, sample);
        }
        body.push(b']');
    };
    if even {
        body.extend_from_slice(b"{\"t\":");
        crate::files::decimal::push_scaled(&mut body, samples[0].t, 3);
        write!(body, ",\"hz\":{}", SECOND as f64 / step as f64).expect("a Vec takes any write");
    } else {
        array(&mut body, "{\"t\":", &|body, sample| crate::files::decimal::push_scaled(body, sample.t, 3));
    }
    for (axis, name) in [",\"x\":", ",\"y\":", ",\"z\":"].into_iter().enumerate() {
        array(&mut body, name, &|body, sample| crate::files::decimal::push_counts(body, sample.xyz[axis]));
    }
    body.push(b'}');
    body
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn encoding_and_decoding_gives_the_same_samples() {
        let mut rng = StdRng::seed_from_u64(4);
        for round in 0..300 {
            let (mut t, step) =
                (rng.random_range(TIMES.start..TIMES.end - 100 * SECOND), rng.random_range(1..60_000));
            let mut next = |_| {
                t += if round % 2 == 0 { step } else { rng.random_range(1..60_000) };
                Sample {
                    t,
                    xyz: std::array::from_fn(|_| rng.random_range(-163_840..=163_840) >> (round % 3 * 5)),
                }
            };
            let samples: Vec<Sample> = (0..=round % 70).map(&mut next).collect();
            assert_eq!(accel(&encode_accel(&samples)), Ok(Record::Accel(samples)));
        }
    }

    #[test]
    fn units_and_spellings_of_time_agree() {
        let plain = accel(br#"{"t":1767225600000,"hz":50,"x":[1,0.5],"y":[0,0],"z":[-1,0]}"#).unwrap();
        for body in [
            r#"{"t":"2026-01-01T01:00:00+01:00","hz":50,"unit":"mg","x":[1000,500],"y":[0,0],"z":[-1e3,0]}"#,
            r#"{"t":[1767225600000.0,"2026-01-01T00:00:00.02Z"],"unit":"m\/s2","x":[9.80665,4.9033],"y":[0,0],"z":[-9.80665,0]}"#,
        ] {
            assert_eq!(accel(body.as_bytes()).as_ref(), Ok(&plain));
        }
    }

    #[test]
    fn no_damage_to_a_message_makes_a_decoder_panic() {
        let mut rng = StdRng::seed_from_u64(5);
        for (kind, body) in [
            ("accel", r#"{"t":1767225600000,"hz":50,"unit":"g","x":[1,2],"y":[0,0],"z":[1e1,0]}"#),
            ("activity", r#"{"t":"2026-01-01T00:00:00Z","seconds":60,"steps":84}"#),
            ("event", r#"{"t":1767225600000,"kind":"rating","symptom":"tremor","rating":2,"id":7}"#),
        ] {
            let decode = decoder(kind).unwrap();
            assert!(decode(body.as_bytes()).is_ok());
            let refused = (0..5000).filter(|_| {
                let mut bytes = body.as_bytes().to_vec();
                for _ in 0..2 {
                    bytes[rng.random_range(0..body.len())] = b"9e-.0[]\"{,"[rng.random_range(0..10)];
                }
                decode(&bytes).is_err()
            });
            assert!((2500..5000).contains(&refused.count()));
        }
    }
}
