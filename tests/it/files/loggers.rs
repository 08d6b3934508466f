//! Real files from research loggers, against what other readers make of them.

use std::fs;
use std::io::{Cursor, Read};

use rand::SeedableRng;
use rand::rngs::StdRng;
use steady_core::domain::sample::Sample;
use steady_core::domain::time::{HOUR, MILLISECOND, Micros, SECOND};
use steady_core::files::recording::{self, Hints};

use super::{gzip, read, utc, zip, zone};
use crate::support::shared;
use crate::support::vectors::damaged;

const GT3X: &str = "actigraph/TAS1H30182785_2019-09-17.gt3x";
const ACTILIFE: &str = "actigraph/TAS1H30182785_2019-09-17.csv.gz";
const LOGGERS: [&str; 5] = [
    "ggirread/ax3_testfile.cwa",
    "ggirread/ax6_testfile.cwa",
    "skdh/gnactv_sample.bin",
    GT3X,
    "empatica_e4/ACC.csv",
];

macro_rules! file {
    ($name:expr) => {
        fs::read(shared!("data/files").join($name)).unwrap()
    };
}

/// The rows of a gzipped reference, read without the code under test.
fn reference(packed: &[u8], skip: usize) -> Vec<Vec<f64>> {
    let mut text = String::new();
    flate2::read::GzDecoder::new(packed).read_to_string(&mut text).unwrap();
    text.lines().skip(skip).map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect()
}

fn error_g(sample: &Sample, expected: &[f64]) -> f64 {
    sample.g().iter().zip(expected).map(|(g, expected)| (g - expected).abs()).fold(0.0, f64::max)
}

#[test]
fn axivity_and_geneactiv_match_scikit_digital_health() {
    // That reader steps at the nominal rate within an Axivity block, where steady uses the true one.
    for (name, expected, shift, tolerance_g, tolerance) in [
        ("skdh/ax3_sample.cwa", "skdh/ax3_expected.csv.gz", 0, 1e-6, 15 * MILLISECOND),
        ("skdh/gnactv_sample.bin", "skdh/gnactv_expected.csv.gz", 4 * HOUR, 0.0002, 1),
    ] {
        let samples = read(file!(name), &utc()).unwrap().0;
        let expected = reference(&file!(expected), 1);
        assert_eq!(samples.len(), expected.len());
        assert!(samples.is_sorted_by(|a, b| a.t < b.t));
        for (sample, row) in samples.iter().zip(expected) {
            assert!(error_g(sample, &row[1..]) <= tolerance_g, "{name}: {sample:?} for {row:?}");
            assert!(
                (sample.t - shift - (row[0] * 1e6) as Micros).abs() <= tolerance,
                "{name}: {sample:?} for {row:?}"
            );
        }
    }
}

#[test]
fn axivity_files_match_ggirread_and_damage_leaves_gaps() {
    let whole = read(file!(LOGGERS[0]), &utc()).unwrap().0;
    assert_eq!((whole.len(), whole[0].g()), (17_400, [0.328125, 0.984375, 0.203125]));
    assert!(whole.windows(2).all(|pair| (9_900..10_400).contains(&(pair[1].t - pair[0].t))));

    let (rest, notices) =
        read(file!("ggirread/ax3_testfile_corrupt_blocks_0_13_14_142_143_144.cwa"), &utc()).unwrap();
    assert!(notices.contains("skipped 6 damaged blocks"), "{notices}");
    let kept: Vec<_> = [&whole[120..13 * 120], &whole[15 * 120..142 * 120]].concat();
    assert_eq!(rest.len(), 16_680);
    assert!(rest.iter().zip(kept).all(|(a, b)| a.xyz == b.xyz && (a.t - b.t).abs() < 20 * MILLISECOND));

    let six = read(file!(LOGGERS[1]), &utc()).unwrap().0;
    let mut lengths: Vec<f64> = six.iter().map(|s| s.g().iter().map(|g| g * g).sum::<f64>().sqrt()).collect();
    lengths.sort_by(f64::total_cmp);
    assert_eq!(six.len(), 11_320);
    assert!((lengths[six.len() / 2] - 1.0).abs() < 0.05, "the gyroscope or a wrong scale was read");
}

#[test]
fn gt3x_matches_actilife_where_the_logger_was_awake() {
    let samples = read(file!(GT3X), &Hints::default()).unwrap().0;
    let rows = reference(&file!(ACTILIFE), 11);
    let (exported, notices) = read(file!(ACTILIFE), &zone("America/New_York")).unwrap();
    assert_eq!((samples.len(), exported.len()), (33_000, rows.len()));
    assert_eq!(samples[0].t, 1_568_760_000 * SECOND);
    for sample in &samples {
        let row = ((sample.t - samples[0].t) / 10_000) as usize;
        assert_eq!(exported[row].t, sample.t);
        assert!(error_g(sample, &rows[row]) < 0.000_51 && error_g(&exported[row], &rows[row]) < 0.000_13);
    }
    assert!(notices.contains("idle"), "{notices}");
}

#[test]
fn older_actigraphs_pack_twelve_bits_with_y_first() {
    // The example in ActiGraph's description of the format.
    let mut log = vec![0x1e, 0, 0, 0, 0, 0x60, 14, 0];
    log.extend([0x00, 0x60, 0x08, 0xeb, 0xd0, 0x07, 0x00, 0x9e, 0xbf, 0x00, 0x70, 0x08, 0xeb, 0xf0]);
    log.push(!log.iter().fold(0, |sum, byte| sum ^ byte));
    let log = [&log[..9], &[0, 0], &log, &[0, 0]].concat();
    let archive = zip(&[("log.bin", &log), ("info.txt", b"Serial Number: NEO1\r\nSample Rate: 30\r\n")]);
    let (samples, notices) = read(archive, &zone("UTC")).unwrap();
    let expected = [[0.023, 0.018, -0.947], [0.026, 0.021, -0.941], [0.023, 0.021, -0.941]];
    assert!(
        samples.len() == 3 && samples.iter().zip(expected).all(|(sample, g)| error_g(sample, &g) < 0.0007)
    );
    assert_eq!((samples[2].t - samples[0].t, notices.as_str()), (66_667, "skipped 1 damaged block"));
}

#[test]
fn empatica_counts_are_sixty_fourths_of_g() {
    let text = file!("empatica_e4/ACC.csv");
    let samples = read(text.clone(), &Hints::default()).unwrap().0;
    assert_eq!(samples.len(), text.trim_ascii().split(|&byte| byte == b'\n').count() - 2);
    assert_eq!(samples[32].t, 1_551_453_302 * SECOND);
    assert_eq!(samples[0].g(), [-1.0 / 64.0, 65.0 / 64.0, 5.0 / 64.0]);
    assert_eq!(read(zip(&[("EDA.csv", b"1"), ("ACC.csv", &text)]), &Hints::default()).unwrap().0, samples);
}

#[test]
fn a_logger_without_a_zone_needs_one() {
    assert!(read(file!(LOGGERS[0]), &Hints::default()).unwrap_err().contains("--zone"));
    let [(assumed, notices), (paris, _)] =
        [read(file!(LOGGERS[0]), &utc()), read(file!(LOGGERS[0]), &zone("Europe/Paris"))].map(Result::unwrap);
    assert!(notices.contains("UTC"));
    assert_eq!(assumed[0].t - paris[0].t, HOUR);
}

/// The serial number and the stated offset in minutes, after one read in a zone that no file states.
fn logger(bytes: impl Into<Vec<u8>>) -> (Option<String>, Option<i32>) {
    let mut recording = recording::open(Cursor::new(bytes.into()), &zone("+09:00")).unwrap();
    recording.read(&mut Vec::new()).unwrap();
    let logger = recording.logger();
    (logger.serial, logger.utc_offset.map(|offset| offset.seconds() / 60))
}

#[test]
fn a_file_names_its_logger_and_its_own_offset() {
    for (name, serial, offset_minutes) in [
        ("ggirread/ax3_testfile.cwa", Some("39434"), None),
        ("ggirread/ax6_testfile.cwa", Some("6011834"), None),
        ("skdh/gnactv_sample.bin", Some("051386"), Some(-240)),
        (GT3X, Some("TAS1H30182785"), Some(-240)),
        (ACTILIFE, Some("TAS1H30182785"), None),
        ("empatica_e4/ACC.csv", None, None),
    ] {
        assert_eq!(logger(file!(name)), (serial.map(String::from), offset_minutes), "{name}");
    }
}

#[test]
fn an_axivity_id_that_was_never_set_is_no_serial() {
    let original = file!(LOGGERS[0]);
    let with_id = |lower: u16, upper: u16| {
        let mut bytes = original.clone();
        bytes[5..7].copy_from_slice(&lower.to_le_bytes());
        bytes[11..13].copy_from_slice(&upper.to_le_bytes());
        logger(bytes).0
    };
    for (lower, upper) in [(0, 0), (0, 0xffff), (0xffff, 0), (0xffff, 0xffff)] {
        assert_eq!(with_id(lower, upper), None);
    }
    assert_eq!(with_id(0xffff, 1).as_deref(), Some("131071"));
}

#[test]
fn a_table_gives_the_serial_above_it_and_only_an_offset_that_is_not_zero() {
    let table = |above: &str, suffix: &str| {
        let rows = (0..60).map(|row| format!("2026-01-31T08:30:{row:02}{suffix},0.01,-0.2,0.98\n"));
        format!("{above}time,x,y,z\n{}", rows.collect::<String>())
    };
    for (suffix, offset_minutes) in [("+05:30", Some(330)), ("+00:00", None), ("Z", None), ("", None)] {
        assert_eq!(logger(table("", suffix)), (None, offset_minutes), "{suffix}");
    }
    for (above, serial) in [
        ("Device Unique Serial Code,051386,,\n", Some("051386")),
        ("Device Unique Serial Code,51386\n", Some("051386")),
        ("Serial Number: NEO1,,,\n", Some("NEO1")),
        ("Device Unique Serial Code,000000\n", None),
        ("Serial Number:\n", None),
    ] {
        assert_eq!(logger(table(above, "Z")).0.as_deref(), serial, "{above}");
    }
}

#[test]
fn a_truncated_file_gives_the_start_of_the_whole_and_says_so() {
    for name in &LOGGERS[..4] {
        let bytes = file!(name);
        let whole = read(bytes.clone(), &zone("-04:00")).unwrap().0;
        let packed = (*name != GT3X).then(|| gzip(&bytes));
        for bytes in [bytes].into_iter().chain(packed) {
            let (samples, notices) = read(&bytes[..bytes.len() * 3 / 5 + 1], &zone("-04:00")).unwrap();
            assert!(notices.contains("truncated"), "{name}: {notices}");
            assert!(whole.starts_with(&samples) && samples.len() > whole.len() / 3, "{name}");
        }
    }
}

#[test]
fn no_bytes_make_a_reader_panic_or_give_more_than_they_hold() {
    let mut rng = StdRng::seed_from_u64(11);
    let table = (0..60).map(|row| format!("2026-01-31 08:30:{row:02}.5,{},0.01,-0.2,0.98\n", row * 20));
    let table = table.collect::<String>();
    let mut files =
        vec![format!("time,n,x,y,z\n{table}").into_bytes(), format!("n,time,x,y,z\n{table}").into_bytes()];
    for name in LOGGERS {
        files.push(file!(name).into_iter().take(8192).collect());
    }
    for good in files {
        for _ in 0..400 {
            let mut bytes = damaged(&good, &mut rng);
            // Repair the checksums, or damage would never reach a block's fields.
            for block in bytes.chunks_exact_mut(512).skip(2).filter(|block| block.starts_with(b"AX")) {
                let sum = block[..510]
                    .as_chunks()
                    .0
                    .iter()
                    .fold(0u16, |sum, &word| sum.wrapping_add(u16::from_le_bytes(word)));
                block[510..].copy_from_slice(&sum.wrapping_neg().to_le_bytes());
            }
            let size = bytes.len();
            assert!(read(bytes, &utc()).map_or(0, |(samples, _)| samples.len()) <= size / 4);
        }
    }
}
