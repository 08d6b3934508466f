//! Simulated firmware for each kind of wearable, written from the protocols and not from the drivers.

use std::sync::Arc;

use steady_core::domain::sample::Sample;
use steady_core::domain::time::{Micros, SECOND};
use steady_core::wire::ble::Driver;

pub const DRIVERS: [Driver; 5] =
    [Driver::PolarVerity, Driver::PolarH10, Driver::Movesense, Driver::Metamotion, Driver::Witmotion];

/// Characteristics by position: commands go to the first, and samples come from the second.
pub const COMMANDS: usize = 0;
pub const DATA: usize = 1;
const BATTERY: usize = 2;
const FIRMWARE: usize = 3;

pub struct Wearable {
    pub driver: Driver,
    /// The movement, which repeats.
    recording: Arc<Vec<Sample>>,
    pub streaming: bool,
    /// Samples sent since the stream began.
    sent: usize,
    unlocked: bool,
    started: bool,
}

fn words(g: [f64; 3], per_g: f64) -> [i16; 3] {
    g.map(|g| (g * per_g).round() as i16)
}

fn word_bytes(samples: &[[f64; 3]], per_g: f64) -> Vec<u8> {
    samples.iter().flat_map(|&g| words(g, per_g)).flat_map(i16::to_le_bytes).collect()
}

/// Polar's delta frame, in blocks of 20 samples at the least width that holds them.
fn deltas(samples: &[[f64; 3]], per_g: f64) -> Vec<u8> {
    let difference = |pair: &[[f64; 3]]| {
        [0, 1, 2].map(|a| i32::from(words(pair[1], per_g)[a]) - i32::from(words(pair[0], per_g)[a]))
    };
    let mut bytes = word_bytes(&samples[..1], per_g);
    for block in samples.windows(2).flat_map(difference).collect::<Vec<_>>().chunks(60) {
        let width = block.iter().map(|delta| 33 - delta.unsigned_abs().leading_zeros()).max().unwrap();
        let bits: Vec<u8> =
            block.iter().flat_map(|delta| (0..width).map(move |bit| (delta >> bit & 1) as u8)).collect();
        bytes.extend([width as u8, (block.len() / 3) as u8]);
        bytes.extend(bits.chunks(8).map(|byte| byte.iter().rev().fold(0, |byte, bit| byte << 1 | bit)));
    }
    bytes
}

impl Wearable {
    pub fn new(driver: Driver, recording: Arc<Vec<Sample>>) -> Wearable {
        Wearable { driver, recording, streaming: false, sent: 0, unlocked: false, started: false }
    }

    pub fn name(&self) -> &'static str {
        match self.driver {
            Driver::PolarH10 => "Polar H10 8C4E2B1F",
            Driver::PolarVerity => "Polar Sense B5073A21",
            Driver::Movesense => "Movesense 220330000123",
            Driver::Metamotion => "MetaWear",
            Driver::Witmotion => "WT901BLE68",
        }
    }

    /// Only Polar's devices have the standard battery and firmware characteristics here.
    pub fn characteristics(&self) -> &'static [&'static str] {
        match self.driver {
            Driver::Movesense => {
                &["34800001-7185-4d5d-b431-630e7050e8f0", "34800002-7185-4d5d-b431-630e7050e8f0"]
            }
            Driver::Metamotion => {
                &["326a9001-85cb-9195-d9dd-464cfbbae75a", "326a9006-85cb-9195-d9dd-464cfbbae75a"]
            }
            Driver::Witmotion => {
                &["0000ffe9-0000-1000-8000-00805f9a34fb", "0000ffe4-0000-1000-8000-00805f9a34fb"]
            }
            _ => &[
                "fb005c81-02e7-f387-1cad-8acd2d8df0c8",
                "fb005c82-02e7-f387-1cad-8acd2d8df0c8",
                "00002a19-0000-1000-8000-00805f9b34fb",
                "00002a28-0000-1000-8000-00805f9b34fb",
            ],
        }
    }

    /// The true rate, which is never quite the nominal one, and the samples in a frame.
    pub fn pace(&self) -> (f64, usize) {
        match self.driver {
            Driver::PolarH10 => (50.4, 36),
            Driver::PolarVerity => (52.6, 51),
            Driver::Movesense => (53.1, 4),
            Driver::Metamotion => (49.6, 3),
            Driver::Witmotion => (50.2, 2),
        }
    }

    pub fn read(&self, characteristic: usize) -> Vec<u8> {
        match characteristic {
            BATTERY => vec![80],
            FIRMWARE => b"3.1.1\0".to_vec(),
            _ => vec![0x0f, 0x04, 0],
        }
    }

    fn start(&mut self) {
        (self.streaming, self.started, self.sent) = (true, true, 0);
    }

    /// Whether a stream has begun since this was last asked.
    pub fn just_started(&mut self) -> bool {
        std::mem::take(&mut self.started)
    }

    /// The notification that answers a command, if there is one.
    pub fn write(&mut self, command: &[u8]) -> Option<(usize, Vec<u8>)> {
        let polar =
            |status: u8, rest: &[u8]| Some((COMMANDS, [&[0xf0, command[0], 2, status, 0], rest].concat()));
        let unlocked = std::mem::take(&mut self.unlocked);
        match (self.driver, command) {
            (Driver::PolarH10, [1, 2]) => {
                return polar(0, &[0, 4, 25, 0, 50, 0, 100, 0, 200, 0, 1, 1, 16, 0, 2, 3, 2, 0, 4, 0, 8, 0]);
            }
            (Driver::PolarVerity, [1, 2]) => {
                return polar(0, &[0, 1, 52, 0, 1, 1, 16, 0, 2, 1, 8, 0, 4, 1, 3]);
            }
            (Driver::PolarH10 | Driver::PolarVerity, [2, 2, ..]) if self.streaming => return polar(6, &[]),
            (Driver::PolarH10, [2, 2, 0, 1, 50, 0, 1, 1, 16, 0, 2, 1, 8, 0]) => {
                self.start();
                return polar(0, &[1]);
            }
            (Driver::PolarVerity, [2, 2, 0, 1, 52, 0, 1, 1, 16, 0, 2, 1, 8, 0, 4, 1, 3]) => {
                self.start();
                return polar(0, &[&[5, 1], &0.000_244f32.to_le_bytes()[..]].concat());
            }
            (Driver::PolarH10 | Driver::PolarVerity, [3, 2]) => {
                self.streaming = false;
                return polar(0, &[]);
            }
            (Driver::Movesense, &[0, reference]) => {
                return Some((
                    DATA,
                    [&[1, reference, 1], &b"220330000123\0Movesense\0\0GSP\x003.1.1\0"[..]].concat(),
                ));
            }
            (Driver::Movesense, [1, 99, path @ ..]) if path == b"/Meas/Acc/52\0" => {
                self.start();
                return Some((DATA, vec![1, 99, 200, 0]));
            }
            (Driver::Movesense, [4, reference, path @ ..]) if path == b"/System/Energy/Level\0" => {
                return Some((DATA, vec![1, *reference, 200, 0, 80]));
            }
            (Driver::Metamotion, [3, 0x80]) => return Some((DATA, vec![3, 0x80, 4, 0])),
            (Driver::Metamotion, [3, 3, 0xa7, 2] | [3, 5, _] | [3, 2, _, _]) => {}
            (Driver::Metamotion, [3, 1, 1]) => self.start(),
            (Driver::Movesense, [2, 99]) | (Driver::Metamotion, [3, 1, 0]) => self.streaming = false,
            (Driver::Witmotion, [0xff, 0xaa, 0x69, 0x88, 0xb5]) => self.unlocked = true,
            (Driver::Witmotion, [0xff, 0xaa, 3, 8, 0]) if unlocked => self.start(),
            (Driver::Witmotion, [0xff, 0xaa, 3, 3, 0]) if unlocked => self.streaming = false,
            (Driver::Witmotion, [0xff, 0xaa, 0x27, 0x64, 0]) => {
                return Some((DATA, [&[0x55, 0x71, 0x64, 0, 0x84, 1][..], &[0; 14]].concat()));
            }
            (driver, _) => panic!("{driver:?} does not know the command {command:02x?}"),
        }
        None
    }

    /// The time of a sample, from the start of the stream.
    fn time(&self, sample: usize) -> Micros {
        (sample as f64 * SECOND as f64 / self.pace().0) as Micros
    }

    /// When the next frame is full, from the start of the stream.
    pub fn due(&self) -> Micros {
        self.time(self.sent + self.pace().1 - 1)
    }

    fn acceleration(&self, since_start: Micros) -> [f64; 3] {
        let first = self.recording[0].t;
        let last = self.recording.last().unwrap().t;
        let t = first + since_start % (last - first);
        let after = self.recording.partition_point(|sample| sample.t <= t);
        let a = self.recording[after - 1];
        let b = self.recording[after];
        [0, 1, 2]
            .map(|axis| a.g()[axis] + (b.g()[axis] - a.g()[axis]) * (t - a.t) as f64 / (b.t - a.t) as f64)
    }

    pub fn next_frame(&mut self) -> Vec<u8> {
        let first = self.time(self.sent);
        let last = self.due();
        let count = self.pace().1;
        let samples: Vec<_> =
            (self.sent..self.sent + count).map(|sample| self.acceleration(self.time(sample))).collect();
        self.sent += count;
        // Polar's clock stands at its default of 2019. Movesense's wraps after 200 s.
        let polar =
            |kind: u8| [&[2], &(599_616_000_000_000_000 + 1000 * last).to_le_bytes()[..], &[kind]].concat();
        match self.driver {
            Driver::PolarH10 => [polar(1), word_bytes(&samples, 1000.0)].concat(),
            Driver::PolarVerity => [polar(0x80), deltas(&samples, 1.0 / 0.000_244)].concat(),
            Driver::Movesense => {
                let values = samples.iter().flatten().flat_map(|g| ((g * 9.806_65) as f32).to_le_bytes());
                [2, 99]
                    .into_iter()
                    .chain(((first / 1000 - 200_000) as u32).to_le_bytes())
                    .chain(values)
                    .collect()
            }
            Driver::Metamotion => [vec![3, 5], word_bytes(&samples, 4096.0)].concat(),
            Driver::Witmotion => samples
                .iter()
                .flat_map(|&g| [vec![0x55, 0x61], word_bytes(&[g], 2048.0), vec![0; 12]].concat())
                .collect(),
        }
    }
}
