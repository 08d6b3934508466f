use std::io::{Read, Write};

use anyhow::Result;
use jiff::civil::Date;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::files::time::TimeUnit;

fn read(bytes: &[u8]) -> Result<Vec<(String, Option<f64>)>> {
    let mut table = Table::open(bytes, &["subject", "week_minutes"])?;
    let subject = table.require(&["subject"])?;
    let minutes = table.require(&["week_minutes"])?;
    table.names_people(Some(subject));
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        rows.push((row.text(subject)?.to_owned(), row.optional_number(minutes)?));
    }
    Ok(rows)
}

fn message(text: &str) -> String {
    read(text.as_bytes()).unwrap_err().to_string()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "subject,week_minutes\nZoë,1234.5\nb,\n";
    let mut forms: Vec<Vec<u8>> = [
        clean,
        "\u{feff}Subject , Week Minutes\r\n\r\n Zoë , 1234.5\r\n,\r\nb,NA",
        "WEEK-MINUTES (min);SUBJECT;\r1234,5;Zoë;\r;b;\r;;\r",
        "sep=;\nsubject;week_minutes\nZoë;1.234,5\nb\n",
        "Walks, by week\nSubject\tall\n\nsubject\tweek_minutes\nZoë\t1\u{a0}234,5\nb\tn/a\n",
        "\"subject\",\"note\",\"week_minutes\"\n\"Zoë\",\"a;\nb\",\"1,234.5\"\n\"b\",\"\",\"\"\n",
        "subject,week_minutes\n,min\nZoë,1234.5\nb,\n",
        "subject,week_minutes\n(id),(min)\nZoë,1.2345E+03\nb,\n",
    ]
    .map(Vec::from)
    .into();
    forms.push(gzip(clean.as_bytes()));
    forms.push(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect());
    for form in forms {
        let expected = [("Zoë".to_owned(), Some(1234.5)), ("b".to_owned(), None)];
        assert_eq!(read(&form).unwrap(), expected, "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn errors_name_the_line_the_column_and_the_value() {
    assert_eq!(
        message("Title\r\n\r\nsubject,week_minutes\r\n\"a\r\nb\",1\r\n\r\nc,lots\r\n"),
        "line 7, column \"week_minutes\": \"lots\" is not a number"
    );
    assert!(message("subject,week_minutes\na,inf\n").contains("not a number"));
    assert!(message("subject,week_minutes\na,12,5\n").contains("line 2 has 3 cells"));
    assert!(message("subject,minutes\na,1\n").contains("no column named week_minutes"));
    assert!(message("subject,Subject,week_minutes\na,b,1\n").contains("both named subject"));
    assert!(message("a,1\nb,2\n").contains("no header"));
    assert_eq!(message("\n \n"), "the file is empty");
}

#[test]
fn a_comma_before_three_digits_needs_another_cell_to_settle_it() {
    let first =
        |rest: &str| read(format!("subject;week_minutes\na;1,234\n{rest}").as_bytes()).map(|rows| rows[0].1);
    assert_eq!(first("b;0,5").unwrap(), Some(1.234));
    assert_eq!(first("b;0.5").unwrap(), Some(1234.0));
    assert!(first("b;7").unwrap_err().to_string().contains("thousands"));
    assert!(message("subject;week_minutes\na;1.234\nb;0,5").contains("thousands"));
}

#[test]
fn one_date_settles_the_order_of_the_others() {
    let first = |text: &str| Table::open(text.as_bytes(), &["date"])?.next_row()?.unwrap().date(0);
    assert_eq!(first("date\n02/03/2026\n14/03/2026\n").unwrap(), Date::constant(2026, 3, 2));
    assert_eq!(first("date\n02/03/2026\n02/14/2026\n").unwrap(), Date::constant(2026, 2, 3));
    assert!(first("date\n02/03/2026\n").unwrap_err().to_string().contains("day or the month"));
}

#[test]
fn a_table_without_a_header_keeps_its_first_row_and_may_be_ragged() {
    let long = vec!["0.5"; 100_000].join(",");
    let text = format!("a0002,1\n{long}\n");
    let mut table = Table::open(text.as_bytes(), &["record", "label"]).unwrap();
    assert!(!table.has_header());
    assert_eq!(table.next_row().unwrap().unwrap().text(0).unwrap(), "a0002");
    assert_eq!(table.next_row().unwrap().unwrap().width(), 100_000);
}

#[test]
fn an_endless_row_and_a_cut_archive_are_errors() {
    let mut table = Table::open(b"a,b\n1,2\n\"".chain(std::io::repeat(b'x')), &["a", "b"]).unwrap();
    table.next_row().unwrap();
    assert!(table.next_row().err().unwrap().to_string().contains("line 3 is longer than the limit"));

    let packed = gzip(format!("subject,week_minutes\n{}", "a,1\n".repeat(100_000)).as_bytes());
    assert!(read(&packed[..packed.len() / 2]).unwrap_err().is::<Truncated>());
}

#[test]
fn a_table_ends_at_each_of_its_limits() {
    let count = |limits, endless: &str| -> Result<usize> {
        let text = format!("a,b,c\n1\n{}", endless.repeat(300_000));
        let mut table = Table::within(limits, text.as_bytes(), &["a", "b"])?;
        let mut count = 0;
        while table.next_row()?.is_some() {
            count += 1;
        }
        Ok(count)
    };
    let exact = Limits { mebibytes: 1, rows: 300_001, cells: 900_003 };
    assert_eq!(count(exact, "1\n").unwrap(), 300_001);
    for (limits, row, cause) in [
        (Limits { rows: 9, ..exact }, "1\n", "limit of 9 rows"),
        (Limits { cells: 9, ..exact }, "1\n", "limit of 9 cells"),
        (exact, ",,,\n", "limit of 1 MiB"),
    ] {
        assert!(count(limits, row).unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn the_fast_path_gives_exactly_what_the_general_path_gives() {
    let mut rng = StdRng::seed_from_u64(1);
    let mut text = String::from("t,note,x\n");
    for _ in 0..30_000 {
        let t = rng.random_range(-1e8..2e9);
        let x = rng.random_range(-40.0..40.0);
        let a = rng.random_range(0..12);
        let b = rng.random_range(0..22);
        text += &match rng.random_range(0..20) {
            0 => format!("{t:e},,{x:e}\r\n"),
            1 => format!("{t:.a$},\"a,\nb\", {x}\n\n"),
            2 => format!("\"{t:.a$}\",\"a,b\",\"{x:.b$}\"\n"),
            _ => format!("{t:.a$},ok,{x:.b$}\n"),
        };
    }
    let [general, fast] = [false, true].map(|fast| {
        let mut table = Table::open(text.as_bytes(), &["t", "x"]).unwrap();
        let mut values = Vec::new();
        let mut lines = Vec::new();
        loop {
            table.plain_rows([0, 2], |[t, x]| {
                let both = t.micros(TimeUnit::S).zip(x.number()).filter(|_| fast);
                values.extend(both);
                both.is_some()
            });
            let Some(row) = table.next_row().unwrap() else { return (values, lines) };
            values.push((row.decimal(0).unwrap().micros(TimeUnit::S).unwrap(), row.number(2).unwrap()));
            lines.push((values.len(), row.line()));
        }
    });
    assert_eq!(fast.0, general.0);
    assert!(fast.1.len() < 5_000, "the fast path took too few rows");
    assert!(fast.1.iter().all(|&(row, line)| general.1[row - 1].1 == line));
}

#[test]
fn text_never_becomes_a_formula() {
    assert_eq!(text_cell("=1+1"), "'=1+1");
    assert_eq!(text_cell(" @x,\"y\""), "\"' @x,\"\"y\"\"\"");
    assert_eq!(text_cell("levodopa 100 mg"), "levodopa 100 mg");
}

#[test]
fn a_person_spelt_in_two_letter_cases_is_named_with_both_lines() {
    let said = message("subject,week_minutes\nZoé,1\nAda,2\nZoé,3\nZOÉ,4\n");
    assert!(said.starts_with("line 5") && said.contains("on line 2 only in letter case"), "{said}");
}
