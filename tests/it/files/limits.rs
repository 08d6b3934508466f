//! Synthetic files that are damaged, or far larger inside than out.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use steady_core::checks::heart::training::Dataset;
use steady_core::files::{labels, recording};
use zip::CompressionMethod::Stored;

use super::{gzip, read, utc, zip, zip_by};

const TABLE: &[u8] = b"time,x,y,z\n1767225600.00,0,0,1\n1767225600.02,0.125,0,1\n";

/// `head`, and then 80 MiB of one byte.
fn bomb(head: &[u8], byte: u8) -> Vec<u8> {
    [gzip(head), gzip(&vec![byte; 1 << 20]).repeat(80)].concat()
}

#[test]
fn a_packed_file_that_holds_next_to_nothing_is_refused() {
    for head in [&b"MD\xfc\x03"[..], b"Device Identity\n"] {
        let calibration = ["x", "y", "z"].map(|axis| format!("{axis} gain:1\n{axis} offset:0\n")).concat();
        let message = read(bomb(&[head, calibration.as_bytes()].concat(), 0), &utc()).unwrap_err();
        assert!(message.contains("32 MiB without a sample"), "{message}");
    }
    assert!(read(gzip(&gzip(TABLE)), &utc()).unwrap_err().contains("gzipped twice"));
    let labels = bomb(b"start,end,tremor\n1767225600,1767225660,1\n", b'\n');
    assert!(labels::read(&labels[..], None).unwrap_err().to_string().contains("limit of 64 MiB"));
}

#[test]
fn a_file_past_the_limit_is_refused_before_its_rows_are_read() {
    // 1.7 GB of rows, packed 400 to 1.
    let mut rows = GzEncoder::new(Vec::new(), Compression::best());
    rows.write_all(&b"1767225600.04,0,0,1\n".repeat(1 << 19)).unwrap();
    let bomb = [gzip(TABLE), rows.finish().unwrap().repeat(160)].concat();
    for file in [zip_by(Stored, &[("walk.csv.gz", &bomb)]), bomb] {
        let refusal = recording::open(Cursor::new(file), &utc()).err().expect("it was opened").to_string();
        assert!(refusal.contains("1 GiB and 100 times its size"), "{refusal}");
    }
}

#[test]
fn an_archive_with_an_endless_list_of_files_is_refused() {
    let names: Vec<String> = (0..100).map(|number| format!("{number:050000}")).collect();
    let members: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), &[][..])).collect();
    assert!(read(zip_by(Stored, &members), &utc()).unwrap_err().contains("limit of 4 MiB"));
}

#[test]
fn a_changed_digit_in_an_archive_is_an_error() {
    let mut archive = zip_by(Stored, &[("walk.csv", TABLE)]);
    assert_eq!(read(archive.clone(), &utc()).unwrap().0.len(), 2);
    let at = archive.windows(3).position(|bytes| bytes == b"125").unwrap();
    archive[at] = b'9';
    assert!(read(archive, &utc()).unwrap_err().contains("the archive is damaged"));
}

#[test]
fn folders_and_hidden_files_do_not_count_in_an_archive() {
    let archive =
        zip(&[("a/", b""), ("a/walk.csv", TABLE), ("__MACOSX/a/._walk.csv", b"\0"), ("a/.DS_Store", b"\0")]);
    assert_eq!(read(archive, &utc()).unwrap().0, read(TABLE, &utc()).unwrap().0);
}

#[test]
fn a_header_that_cannot_be_true_gives_no_samples() {
    let mut log = vec![0x1e, 0x1a, 0, 0, 0, 0x60, 6, 0, 0, 0, 0, 0, 0, 1];
    log.push(!log.iter().fold(0, |sum, byte| sum ^ byte));
    let gt3x = |hz: &str, scale: &str| {
        let info = format!("Sample Rate: {hz}\nAcceleration Scale: {scale}\n");
        read(zip(&[("log.bin", &log), ("info.txt", info.as_bytes())]), &utc())
    };
    assert_eq!(gt3x("30", "256").unwrap().0[0].g(), [0.0, 0.0, 1.0]);
    for (hz, scale) in [("1e9", "256"), ("30", "inf"), ("30", "256000000")] {
        assert!(gt3x(hz, scale).unwrap_err().contains("rate and scale"));
    }

    let calibration = ["x", "y", "z"].map(|axis| format!("{axis} gain:25600\n{axis} offset:0\n")).concat();
    let page = |year| {
        let samples = "000000100000".repeat(300);
        format!("Recorded Data\nPage Time:{year}-01-01 00:00:00:000\nMeasurement Frequency:100\n{samples}\n")
    };
    let (samples, notices) =
        read(format!("Device Identity\n{calibration}{}{}", page(4052), page(2026)), &utc()).unwrap();
    assert!(samples.len() == 300 && notices.contains("1 damaged block"), "{notices}");
}

#[test]
fn a_column_of_remarks_is_no_feature_and_one_of_bad_numbers_is_an_error() {
    let table = |last: &str| {
        let rows: String = (0..10).map(|row| format!("{row},{},{last}\n", row % 2)).collect();
        Dataset::read(format!("a,label,b\n{rows}").as_bytes(), None).map(|data| data.names)
    };
    assert_eq!(table("checked").unwrap(), ["a"]);
    assert!(["12 ms", "", "#REF!"].into_iter().all(|cell| table(cell).is_err()));
}
