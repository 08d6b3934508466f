//! Recordings and sounds.

use std::io::{Cursor, Write};

use jiff::tz::TimeZone;
use steady_core::checks::{Kind, Outcome};
use steady_core::domain::sample::{Sample, Unit};
use steady_core::domain::time::SECOND;
use steady_core::files::recording::{self, Hints};
use steady_core::files::sound;
use steady_core::files::time::TimeUnit;

use crate::{score, texts};

/// The year 2286.
pub const LAST_TIME: i64 = 10_000_000_000 * SECOND;

/// What was read before the end, or before an error.
fn read(bytes: &[u8], hints: Hints) -> Vec<Sample> {
    let mut samples = Vec::new();
    if let Ok(mut file) = recording::open(Cursor::new(bytes.to_vec()), &Hints { assume_utc: true, ..hints }) {
        while file.read(&mut samples).unwrap_or(false) {}
        assert!(file.notices().len() < 10);
    }
    assert!(samples.iter().all(|sample| sample.t.abs() < LAST_TIME));
    samples
}

/// A logger's file holds no more samples than it has room for, and a cut changes none of them.
fn logger(bytes: &[u8], cut: usize) {
    let whole = read(bytes, Hints::default());
    assert!(whole.len() <= bytes.len() / 4);
    assert!(whole.starts_with(&read(&bytes[..cut], Hints::default())));
    score(whole);
}

/// Blocks of a header and its first values. The rest is filled in, and the checksum made right.
pub fn cwa(input: &[u8]) {
    let bytes = cwa_file(input);
    logger(&bytes, bytes.len() * 4 / 5);
}

fn cwa_file(input: &[u8]) -> Vec<u8> {
    let mut bytes = b"MD\xfc\x03".to_vec();
    bytes.resize(1024, 0);
    for head in input.as_chunks::<48>().0 {
        let block: Vec<u8> = head.iter().chain(head[30..].iter().cycle()).take(510).copied().collect();
        let sum =
            block.as_chunks().0.iter().fold(0u16, |sum, &word| sum.wrapping_sub(u16::from_le_bytes(word)));
        bytes.extend(block.into_iter().chain(sum.to_le_bytes()));
    }
    bytes
}

pub fn cwa_seeds() -> Vec<Vec<u8>> {
    let blocks = |(layout, count): (u8, u8)| {
        let block = |n: u8| {
            let clock = (26u32 << 26 | 1 << 22 | 1 << 17 | u32::from(n)).to_le_bytes();
            let rest = [0, 0, 0, 0, 0, 0, 0x4a, layout, 0, 0, count, 0];
            [&b"AX\xfc\x01\0\x80\0\0\0\0"[..], &[n, 0, 0, 0], &clock, &rest, &[n; 18]].concat()
        };
        (0..3).flat_map(block).collect()
    };
    [(0x30, 100), (0x32, 80), (0x62, 40)].map(blocks).into()
}

/// `~` stands for a twelfth of a page of samples.
pub fn geneactiv(input: &[u8]) {
    let samples = "001FFF100000".repeat(25);
    let expanded = input.split(|&byte| byte == b'~').collect::<Vec<_>>().join(samples.as_bytes());
    let bytes = [b"Device Identity\n", &expanded[..]].concat();
    logger(&bytes, bytes.len());
}

pub fn geneactiv_seeds() -> Vec<Vec<u8>> {
    let calibration = ["x", "y", "z"].map(|axis| format!("{axis} gain:25600\n{axis} offset:-7\n")).concat();
    let page = |second| {
        format!(
            "Recorded Data\nPage Time:2026-01-01 00:00:0{second}:500\nMeasurement Frequency:85,7\n~~~~~~~~~~~~\n"
        )
    };
    texts(&[&format!("Time Zone:GMT +01:00\n{calibration}Number of Pages:2\n{}{}", page(0), page(3))])
}

fn zip(members: &[(&str, &[u8])], method: zip::CompressionMethod) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default().compression_method(method))
            .unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn stored_zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    zip(members, zip::CompressionMethod::Stored)
}

/// The input is each of the files that complete a recording in an archive.
pub fn companions(input: &[u8]) {
    let table = b"time,x,y,z\n1767225600000000000,0,0,1\n1767225600020000000,0,0,1\n";
    let mut log = [&[0x1e, 0x1b, 0, 0, 0, 0x69, 9, 0][..], &[7; 9]].concat();
    log.push(!log.iter().fold(0, |sum, byte| sum ^ byte));
    for members in [
        &[("Accelerometer.csv", &table[..]), ("Gravity.csv", input)][..],
        &[("Raw Data.csv", b"t,x,y,z\n0,0,0,1\n30,0,0,1\n"), ("meta/time.csv", input)],
        &[("log.bin", &log), ("info.txt", b"Sample Rate: 32\n"), ("calibration.json", input)],
    ] {
        score(read(&stored_zip(members), Hints::default()));
    }
}

pub fn companions_seeds() -> Vec<Vec<u8>> {
    let values = "offsetX offsetY offsetZ sensitivityXX sensitivityXY sensitivityXZ sensitivityYY sensitivityYZ sensitivityZZ";
    let values = String::from_iter(values.split(' ').map(|name| format!(",\"{name}_32\":25000")));
    texts(&[
        "time,x,y,z\n1767225600000000000,0,0,1\n",
        "event,experiment time,system time\nSTART,0,1767225600.5\nSTART,2E1,1767225900\n",
        &format!("{{\"isCalibrated\":false,\"calibrationMethod\":2{values}}}"),
    ])
}

/// info.txt, a zero, and the log, in which each whole record's checksum is made right.
pub fn gt3x(input: &[u8]) {
    let bytes = gt3x_file(input, zip::CompressionMethod::Stored);
    let samples = read(&bytes, Hints::default());
    assert!(samples.len() <= input.len() / 4);
    score(samples);
}

fn gt3x_file(input: &[u8], method: zip::CompressionMethod) -> Vec<u8> {
    let (info, log) = input.split_at(input.iter().position(|&byte| byte == 0).unwrap_or(0));
    let mut log = log.to_vec();
    let mut at = 1;
    while let Some(&[0x1e, .., low, high]) = log.get(at..at + 8)
        && let Some([record @ .., sum]) =
            log.get_mut(at..at + 9 + usize::from(u16::from_le_bytes([low, high])))
    {
        *sum = !record.iter().fold(0, |sum, byte| sum ^ byte);
        at += record.len() + 1;
    }
    zip(&[("log.bin", &log), ("info.txt", info)], method)
}

pub fn gt3x_seeds() -> Vec<Vec<u8>> {
    let record =
        |kind, payload: &[u8]| [&[0x1e, kind, 0, 0, 0, 0x69, payload.len() as u8, 0], payload, &[0]].concat();
    let parameters = record(0x15, &[0, 0, 55, 0, 0, 0, 0x40, 9, 1, 0, 10, 0, 30, 0, 0, 0]);
    let log =
        [vec![0], parameters, record(0, &[1; 18]), record(3, &[8]), record(3, &[9]), record(0x1a, &[1; 18])]
            .concat();
    let infos =
        ["", "Serial Number: NEO1\nSample Rate: 30\n", "TimeZone: -04:00:00\nAcceleration Scale: 256,0\n"];
    infos.map(|info| [info.as_bytes(), &log].concat()).into()
}

pub fn archive(input: &[u8]) {
    if input.starts_with(b"PK") || input.starts_with(b"\x1f\x8b") {
        score(read(input, Hints::default()));
    }
}

pub fn archive_seeds() -> Vec<Vec<u8>> {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let table = b"t,x,y,z\n0,0,0,1\n0.02,0,0,1\n";
    let mut seeds =
        vec![gzip(table), [gzip(table), gzip(&table[8..])].concat(), gzip(&cwa_file(&cwa_seeds()[0]))];
    for method in [zip::CompressionMethod::Stored, zip::CompressionMethod::Deflated] {
        seeds.push(zip(&[("a/ACC.csv", table), ("b", b"")], method));
        seeds.push(gt3x_file(&gt3x_seeds()[1], method));
    }
    seeds
}

/// The first byte gives the flags. With its top bit, the second line is repeated until the fast path begins.
pub fn text(input: &[u8]) {
    let Some((&flags, text)) = input.split_first() else { return };
    let has = |bit: u8| flags >> bit & 1 == 1;
    let mut lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    if flags >> 5 == 7 && lines.len() > 2 && lines[1].len() < 50 {
        lines.splice(1..1, [lines[1]; 2048]);
    }
    let hints = Hints {
        unit: has(0).then_some(Unit::G),
        zone: has(1).then(|| TimeZone::get("Europe/Paris").unwrap()),
        start: has(2).then(|| "2026-01-31 08:30".into()),
        time_unit: has(3).then_some(TimeUnit::Ms),
        hz: has(4).then_some(50.0),
        ..Hints::default()
    };
    let bytes = lines.concat();
    let samples = read(&bytes, hints);
    assert!(samples.len() <= bytes.len() / 4 || text.starts_with(b"\x1f\x8b") || text.starts_with(b"PK"));
    score(samples);
}

pub fn text_seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "time,x,y,z\n1767225600.00,0.1,0,1.0\n1767225600.02,0,NA,1.0\n1767225600.04,0,0,1.0\n",
        "Walk\nTime (ms);acc_x_mg;acc_y_mg;acc_z_mg\n0;1,5;0;1000\n20;0;0;999\n",
        "t\tx\ty\tz\n2026-10-25T02:59:59.9\t0\t0\t9.8\n2026-10-25 02:00:00\t0\t0\t9.8\n",
        "1767225600.0, 1767225600.0, 1767225600.0\n32.0, 32.0, 32.0\n-1,65,5\n",
        "time,x,y,z\n1767225600,0,0,1\n1767225600,0,1,0\n1767225600,1,0,0\n1767225600.06,0,0,1\n1767225600.06,0,1,0\n",
        "time,x,y,z\n4294950000,0,0,1\n4294966000,0,0,1\n15000,0,0,1\n",
        "time,x,y,z\n46053.5000002,0,0,1\n46053.5000004,0,0,1\n",
        "Device Type,GENEActiv\nTime Zone,GMT -04\n2026-01-01 09:30:00:000,0,0,1,5\n",
        "a_time,a_x,a_y,a_z\n23:59:59:980,0,0,1\n00:00:00:000,0,0,1\n",
        "time,seconds_elapsed,z,y,x\n1767225600000000000,0,0,0,0.1\n",
        "time,gravityX,gravityY,gravityZ,accelerationX,accelerationY,accelerationZ\n1767225600000,0,0,1,0,0,0\n",
        "Phone timestamp;sensor timestamp [ns];X [mg];Y [mg];Z [mg]\n2026-01-01T01:00:00;599618164814402000;0;0;999\n",
        "Data File Created By ActiGraph date format M/d/yyyy at 30 Hz\nStart Time 18:40:00\nStart Date 9/7/2026\n\
         Epoch Period (hh:mm:ss) 00:00:00\nAccelerometer X,Accelerometer Y,Accelerometer Z\n0,0,1\n",
    ];
    seeds.iter().flat_map(|seed| [0, 0xe2].map(|flags| [&[flags], seed.as_bytes()].concat())).collect()
}

/// The first byte says how often the last 64 are repeated, so that a short input can be a long sound.
pub fn wav(input: &[u8]) {
    let Some((&repeats, bytes)) = input.split_first() else { return };
    let tail = bytes[bytes.len().saturating_sub(64)..].repeat(usize::from(repeats.saturating_sub(128)));
    let bytes = [bytes, &tail].concat();
    let Ok(sound) = sound::decode(&bytes) else { return };
    assert!(sound.samples.len() < bytes.len() || sound.codec != sound::Codec::Pcm);
    assert!(sound.samples.iter().all(|sample| sample.is_finite()));
    assert!((sound::MIN_RATE_HZ..=sound::MAX_RATE_HZ).contains(&sound.rate_hz));
    let outcome = Outcome::of([Kind::Voice, Kind::Heart][usize::from(repeats & 1)], &bytes);
    assert!(outcome.voice_values().iter().flatten().all(|value| value.is_finite()));
    assert!(outcome.heart().is_none_or(|check| (0.0..=1.0).contains(&check.probability)));
    // It is stored as JSON, which has no NaN.
    serde_json::from_slice::<Outcome>(&serde_json::to_vec(&outcome).unwrap()).unwrap();
}

pub fn wav_seeds() -> Vec<Vec<u8>> {
    let file = |(repeats, tag, channels, bytes, hz): (u8, u8, u8, u8, u32)| {
        let format = [[tag, 0, channels, 0], hz.to_le_bytes(), [0; 4], [channels * bytes, 0, 8 * bytes, 0]];
        let head = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0";
        let data = b"LIST\x01\0\0\0a\0data\xff\xff\xff\xff";
        [&[repeats][..], head, format.as_flattened(), data, &Vec::from_iter(0..64)].concat()
    };
    [(0, 1, 2, 3, 44_100), (1, 6, 1, 1, 8000), (0, 3, 1, 8, 8000), (180, 1, 1, 1, 8000), (255, 3, 1, 4, 1000)]
        .map(file)
        .into()
}
