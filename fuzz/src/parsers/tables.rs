//! Tables, and the numbers and times in them.

use jiff::tz::TimeZone;
use steady_core::checks::heart;
use steady_core::checks::heart::training::tables;
use steady_core::checks::voice::cohort::{Cohort, Layout};
use steady_core::domain::time::timestamp;
use steady_core::files::labels;
use steady_core::files::table::{Table, inert, text_cell};
use steady_core::files::time::{self, Decimal, TimeUnit};
use steady_core::progression;
use steady_core::progression::training::{Dataset, Enrolment};

use crate::texts;

/// The fast path agrees with the general one, and any text that is written reads back.
pub fn table(input: &[u8]) {
    let [general, fast] = [false, true].map(|is_fast| {
        let mut table = Table::open(input, &["t", "x"]).ok()?;
        let mut rows = Vec::new();
        loop {
            table.plain_rows([0, 1], |[t, x]| {
                let both =
                    t.micros(TimeUnit::Ms).zip(x.number().filter(|x| x.is_finite())).filter(|_| is_fast);
                rows.extend(both.map(|both| (Some(both), None)));
                both.is_some()
            });
            let Ok(Some(row)) = table.next_row() else { return Some(rows) };
            let t = row.decimal(0).ok().and_then(|t| t.micros(TimeUnit::Ms));
            rows.push((t.zip(row.number(1).ok()), Some(row.line())));
            assert!(row.number(1).ok().is_none_or(f64::is_finite));
            assert!(
                row.instant(0, Some(&TimeZone::UTC)).err().is_none_or(|error| error.to_string().len() < 1200)
            );
        }
    });
    let general = general.unwrap_or_default();
    let fast = fast.unwrap_or_default();
    assert_eq!(general.len(), fast.len());
    for (general, fast) in general.iter().zip(fast) {
        assert!(general.0 == fast.0 && fast.1.is_none_or(|line| Some(line) == general.1));
    }
    if let Ok(text) = str::from_utf8(input) {
        let line = format!("a,{}\n", text_cell(text));
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(line.as_bytes());
        assert_eq!(&reader.records().next().unwrap().unwrap()[1], inert(text));
    }
}

pub fn table_seeds() -> Vec<Vec<u8>> {
    let mut seeds = texts(&[
        "t,x\n1767225600000.5,-0.125\n1767225600020.5,10.250\n1767225600040.5,1e-3\n\"8\",\"2\"\n7,\"1,234.5\"\n",
        "\u{feff}sep=;\r\nTitle\r\n\r\nT (ms);x;note\r\nms;g;\r\n1,5;1.234,5;\"a\r\nb\"\r\n2,5;−1\u{a0}234,5;\r\n3,5;0,25;\r\n",
        "31/01/2026 8:30 PM|NA\r02/03/2026|1'234\r",
    ]);
    seeds.push("\u{feff}t\tx\n1\t2\n".encode_utf16().flat_map(u16::to_le_bytes).collect());
    seeds
}

/// A time or a zone, a column of times with bars between them, or a table of labels.
pub fn time(input: &[u8]) {
    let zone = TimeZone::get("America/Santiago").unwrap();
    if input.contains(&b'|') {
        let mut column = time::TimeColumn::new(None);
        for text in
            input.split(|&byte| byte == b'|').filter_map(|cell| str::from_utf8(cell.trim_ascii()).ok())
        {
            assert!(
                column
                    .read(text.as_bytes())
                    .is_none_or(|quick| Ok(quick) == time::Written::parse(text, None))
            );
        }
    }
    if input.contains(&b'\n') {
        let labels = labels::read(input, Some(&zone)).unwrap_or_default();
        assert!(
            labels.iter().all(|one| one.start <= one.end && one.ratings.iter().flatten().all(|&n| n <= 4))
        );
        let rated = steady_core::motion::rated::Intervals::new(
            labels.iter().map(|one| (one.start, one.end, one.ratings)),
        );
        for label in &labels {
            assert!(rated.at(label.start).is_none_or(|found| labels.iter().any(|one| one.ratings == found)));
        }
        return;
    }
    let Ok(text) = str::from_utf8(input) else { return };
    if let Ok(t) = time::parse_instant(text, Some(&zone)) {
        assert_eq!(time::parse_instant(&timestamp(t).to_string(), None), Ok(t));
    }
    if let Ok(date) = time::parse_date(text) {
        assert_eq!(time::parse_date(&date.to_string()), Ok(date));
    }
    if let Some(t) = Decimal::parse(text).and_then(|number| number.micros(TimeUnit::S)) {
        let expected = text.parse::<f64>().unwrap() * 1e6;
        assert!((t as f64 - expected).abs() <= 0.501 + expected.abs() * 1e-15);
    }
    assert!(time::spelled_offset(text).is_none() || time::parse_zone(text).is_ok());
    time::order_shown(text);
}

pub fn time_seeds() -> Vec<Vec<u8>> {
    texts(&[
        "2026-01-31T20:30:00.1234565+01:00[Europe/Paris]",
        "1/31/2026 9:30:00,25 PM GMT -4",
        "January 31, 2026",
        "31.01.2026 0:00",
        "1.7698914E+09",
        "UTC+01:00",
        "2026-01-31 9:59|2026-01-31 10:00:00.5Z|31 Jan 2026 1:00 pm|31 Jan 2026 1:01 pm",
        "subject,start,end,tremor,walking\na,2026-01-31 08:00,1769891400,2,\na,1769891400,1769891500000,0,1\n",
    ])
}

pub fn weeks(input: &[u8]) {
    for subject in progression::read_subjects(input).unwrap_or_default() {
        let trends = progression::trend(&subject.series);
        assert_eq!(trends.len(), subject.series.weeks().len());
        let changes = trends.iter().flatten().map(|trend| trend.change_minutes);
        assert!(changes.flat_map(|change| [change.value, change.low, change.high]).all(f64::is_finite));
    }
    if let Ok(dataset) = Dataset::read(input, "weeks.csv", None) {
        assert!(Enrolment::of(&dataset).left_out.len() <= dataset.subjects.len());
    }
}

pub fn weeks_seeds() -> Vec<Vec<u8>> {
    let header = "subject,cohort,week_num,Mon,Tue,Wed,Thu,Fri,Sat,Sun";
    let rows = (40..67).map(|week| format!("a,PD,{},1,2,{week}\n", week % 52 + 1)).collect::<String>();
    texts(&[
        &format!("{header}\n{rows}"),
        &format!(
            "{header},year,source\nb,Control,53,1,,3.5,4,5,6,7,2020,ring\nb,Control,1,1,2,3,,,,7,2021,\n"
        ),
    ])
}

/// The first byte picks the voice cohort's table, or one of the heart's six.
pub fn cohorts(input: &[u8]) {
    let Some((kind, bytes)) = input.split_first() else { return };
    match kind {
        b'f' => {
            let data = heart::training::Dataset::read(bytes, None).unwrap_or_default();
            assert!([data.abnormal.len(), data.records.len(), data.subjects.len()] == [data.rows.len(); 3]);
            assert!(
                data.rows
                    .iter()
                    .all(|row| row.len() == data.names.len() && row.iter().all(|n| n.is_finite()))
            );
        }
        b'r' => assert!(tables::read_references(bytes).ok().is_none_or(|rows| !rows.is_empty())),
        b'a' => {
            let spans =
                tables::read_annotations(bytes).unwrap_or_default().into_values().flat_map(|one| one.spans);
            assert!(spans.into_iter().all(|span| span.start_ms <= span.end_ms && span.end_ms <= 600_000));
        }
        b'm' => {
            assert!(tables::read_amplitudes(bytes).unwrap_or_default().concat().iter().all(|n| n.is_finite()))
        }
        b's' => {
            for tables::StateRow { length_ms: length, spans } in
                tables::read_states(bytes).unwrap_or_default()
            {
                assert!(spans.iter().all(|span| span.start_ms < span.end_ms && span.end_ms <= length));
                let samples = Vec::from_iter((0..length).map(|at| (at % 3) as f32));
                let sound = steady_core::files::sound::Sound::new(1000, samples);
                let beats = heart::states::beats(&spans);
                let features = heart::features::measure(&sound.samples, &sound, &beats);
                assert!(features.unwrap_or_default().iter().all(|feature| feature.is_finite()));
            }
        }
        b'n' => assert!(tables::read_names(bytes, 3).ok().is_none_or(|names| names.len() == 3)),
        _ => {
            let layout = Layout { numbered_recordings: kind & 1 == 1, ..Layout::default() };
            assert!(Cohort::read(bytes, &layout).err().is_none_or(|error| !error.to_string().is_empty()));
        }
    }
}

pub fn cohorts_seeds() -> Vec<Vec<u8>> {
    let rows = |row: &dyn Fn(u8) -> String| (0..10).map(row).collect::<String>();
    texts(&[
        &format!("ffile,subject,source,a,b,Labels\n{}", rows(&|n| format!("r{n},{n},s,{n},0.5,{}\n", n % 2))),
        "ra0001,1\na0002,-1\n",
        "rfile,label,subject,source\nx/a.wav,normal,s,t\n",
        "afile,start_s,end_s,state\na_1.wav,0,0.1,1\na_1.wav,0.1,0.3,0\n",
        "m0.5,-1,2,NA\n1,2\n",
        &format!("s{}1\n", "1,1,2,3,4,4,".repeat(4)),
        "na\nb\nc\n",
        &format!(
            "vsubject,group,age,UPDRS,m,n\n{}",
            rows(&|n| format!("s_{n},{},6{n},{n},1.{n},2\n", n % 2))
        ),
        &format!(
            "v{}",
            (0..4)
                .map(|n| format!("{n},{}{}\n", format!("{},", n / 2).repeat(26), n % 2))
                .collect::<String>()
        ),
    ])
}
