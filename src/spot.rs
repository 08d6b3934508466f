//! Spot checks: the one path from an uploaded recording to what is stored of it.

use serde::{Deserialize, Serialize};

use crate::voice;
use crate::wire::wav;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Voice,
    Heart,
}

impl Kind {
    pub const ALL: [Kind; 2] = [Kind::Voice, Kind::Heart];

    pub fn name(self) -> &'static str {
        ["voice", "heart"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Voice(Box<voice::Check>),
    /// Why the file could not be read.
    Unreadable(String),
}

impl Outcome {
    pub fn of(kind: Kind, bytes: &[u8]) -> Outcome {
        match (wav::decode(bytes), kind) {
            (Err(error), _) => Outcome::Unreadable(format!("{error:#}")),
            (Ok(sound), _) => Outcome::Voice(voice::measure(&sound).into()),
        }
    }

    pub fn voice_values(&self) -> [Option<f64>; voice::COUNT] {
        if let Outcome::Voice(check) = self { check.values } else { [None; voice::COUNT] }
    }

    /// Why it gave no measures or no verdict, for the person who made it.
    pub fn problem(&self) -> Option<String> {
        match self {
            Outcome::Voice(check) => check.reason.map(|reason| reason.to_string()),
            Outcome::Unreadable(why) => Some(why.clone()),
        }
    }
}
