//! One synthetic recording, as apps export it and as people save it.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use steady_core::domain::sample::{Sample, Unit};
use steady_core::domain::time::{HOUR, Micros, SECOND};
use steady_core::files::recording::Hints;
use steady_core::files::time::TimeUnit;

use super::{gzip, read, utc, zip, zone};

const START: Micros = 1_767_225_600 * SECOND;
const G: f64 = 9.806_65;

/// More rows than are read ahead, so that the fast path is used too.
fn recording() -> Vec<Sample> {
    let sample = |row: i32| Sample {
        t: START + i64::from(row) * 20_000,
        xyz: [row % 700 - 350, -(row % 90), 4000 + row % 41],
    };
    (0..3000).map(sample).collect()
}

/// `row` is given the microseconds since the start, and the axes in g.
fn table(header: &str, row: impl Fn(Micros, [f64; 3]) -> String) -> String {
    recording()
        .iter()
        .fold(header.to_owned(), |text, sample| text + &row(sample.t - START, sample.g()) + "\n")
}

fn seconds(t: Micros) -> String {
    format!("{}.{:03}", t / SECOND, t % SECOND / 1000)
}

fn civil(t: Micros, zone: &TimeZone) -> String {
    zone.to_datetime(Timestamp::from_microsecond(t).unwrap()).to_string()
}

fn plain(header: &str, scale: f64) -> String {
    table(header, |t, [x, y, z]| {
        format!("{},{:.5},{:.5},{:.5}", seconds(START + t), x * scale, y * scale, z * scale)
    })
}

fn started() -> Hints {
    Hints { start: Some("2026-01-01 01:00".into()), ..zone("Europe/Paris") }
}

#[test]
fn every_export_of_a_recording_gives_the_same_samples() {
    let paris = TimeZone::get("Europe/Paris").unwrap();
    let nanos = |t| (START + t) * 1000;
    let wrist = table(
        "time,seconds_elapsed,rotationRateX,gravityX,gravityY,gravityZ,accelerationX,accelerationY,accelerationZ\n",
        |t, [x, y, z]| format!("{},{},0.1,0,0,1,{x},{y},{}", nanos(t), seconds(t), z - 1.0),
    );
    let exports = [
        plain("time,x,y,z\n", 1.0),
        plain("Timestamp,acc_x,acc_y,acc_z\n", 1000.0),
        plain("time,x (m/s²),y (m/s²),z (m/s²)\n", G),
        plain("Session 4\n\ntime,x,y,z\ns,g,g,g\n", 1.0),
        plain("", G),
        plain("time,x,y,z\n", 1.0).replace(',', ";").replace('.', ",").replace('\n', "\r\n"),
        table("z\ty\tx\ttime\n", |t, [x, y, z]| {
            format!("{z}\t{y}\t{x}\t{}Z", civil(START + t, &TimeZone::UTC))
        }),
        table("time,seconds_elapsed,z,y,x\n", |t, [x, y, z]| {
            format!("{},{},{},{},{}", nanos(t), seconds(t), z * G, y * G, x * G)
        }),
        wrist.clone(),
        table("\"time\",\"x\",\"y\",\"z\"\n", |t, [x, y, z]| {
            format!("\"{}\",\"{x}\",{y},\"{z}\"", civil(START + t, &paris))
        }),
        table("time;x;y;z\n", |t, [x, y, z]| {
            let local = jiff::tz::Offset::from_seconds(-60)
                .unwrap()
                .to_datetime(Timestamp::from_microsecond(START + t).unwrap());
            format!("{} -00:01;{x};{y};{z}", local.strftime("%d/%m/%Y %-I:%M:%S%.3f %p")).replace('.', ",")
        }),
        table(
            "\"Time (s)\",\"Acceleration x (m/s^2)\",\"Acceleration y (m/s^2)\",\"Acceleration z (m/s^2)\",\"Absolute acceleration (m/s^2)\"\n",
            |t, [x, y, z]| {
                format!("{:.9E},{:.9E},{:.9E},{:.9E},9.8E0", t as f64 / 1e6 + 0.00699, x * G, y * G, z * G)
            },
        ),
        table("epoch (ms),time (01:00),elapsed (s),x-axis (g),y-axis (g),z-axis (g)\n", |t, [x, y, z]| {
            format!("{},{},{},{x},{y},{z}", (START + t) / 1000, civil(START + t, &paris), seconds(t))
        }),
        table("Phone timestamp;sensor timestamp [ns];X [mg];Y [mg];Z [mg]\n", |t, [x, y, z]| {
            let received = civil(START + t / SECOND * SECOND, &paris);
            format!("{received};{};{};{};{}", 599_618_164_814_402_000 + t * 1000, x * 1e3, y * 1e3, z * 1e3)
        }),
        table("", |t, [x, y, z]| {
            format!("{},{},{},{},3", 3_925_657_519_043_000 + t * 1000, x * G, y * G, z * G)
        }),
    ];
    for export in exports {
        let samples = read(export.clone(), &started()).map(|(samples, _)| samples);
        assert!(
            samples.as_ref() == Ok(&recording()),
            "{}\n{:?}",
            &export[..200],
            samples.map(|samples| samples[1])
        );
    }
    let archive = zip(&[("Accelerometer.csv", b"time,x"), ("WristMotion.csv", wrist.as_bytes())]);
    assert_eq!(read(archive, &Hints::default()).unwrap().0, recording());
}

#[test]
fn what_is_ambiguous_names_the_flag_that_settles_it() {
    let no_gravity = table("time,x,y,z\n", |t, [x, y, _]| format!("{},{x},{y},0", seconds(START + t)));
    let rows =
        |header, time: fn(Micros) -> String| table(header, |t, [x, y, z]| format!("{}{x},{y},{z}", time(t)));
    let hz = Some(50.0);
    let unit = Some(Unit::G);
    for (text, flag, settled) in [
        (no_gravity, "--unit", Hints { unit, ..started() }),
        (plain("time,x (m/s2),y (m/s2),z (m/s2)\n", 1.0), "--unit", Hints { unit, ..started() }),
        (plain("time,x (rad/s),y (rad/s),z (rad/s)\n", 1.0), "--unit", Hints { unit, ..started() }),
        (rows("x,y,z\n", |_| String::new()), "--hz", Hints { hz, ..started() }),
        (rows("time,x,y,z\n", |t| format!("{},", t / 20_000)), "--hz", Hints { hz, ..started() }),
        (rows("time,x,y,z\n", |t| format!("{},", (START + t) / SECOND)), "--hz", Hints { hz, ..started() }),
        (rows("time,x,y,z\n", |t| format!("{},", seconds(t))), "--start", started()),
        (rows("time,x,y,z\n", |t| format!("{},", civil(START + t, &TimeZone::UTC))), "--zone", zone("UTC")),
        (
            rows("time (s),x,y,z\n", |t| format!("{},", t / 1000)),
            "--time-unit",
            Hints { time_unit: Some(TimeUnit::Ms), ..started() },
        ),
    ] {
        let message = read(text.clone(), &Hints::default()).unwrap_err();
        assert!(message.contains(flag), "{message}");
        let key =
            |samples: Vec<Sample>| samples.iter().map(|sample| (sample.t, sample.xyz[0])).collect::<Vec<_>>();
        assert!(key(read(text, &settled).unwrap().0) == key(recording()), "{flag}");
    }
}

#[test]
fn relative_times_count_from_1970_only_with_a_notice() {
    let (samples, notices) =
        read(table("t,x,y,z\n", |t, [x, y, z]| format!("{},{x},{y},{z}", t / 1000)), &utc()).unwrap();
    assert_eq!(samples[1].t, 20_000);
    assert!(notices.contains("1970"));
}

#[test]
fn local_times_run_on_through_a_change_of_the_clocks() {
    let (paris, winter, summer) = (
        TimeZone::get("Europe/Paris").unwrap(),
        TimeZone::fixed(jiff::tz::offset(1)),
        TimeZone::fixed(jiff::tz::offset(2)),
    );
    let [spring, autumn] = ["2026-03-29T00:00Z", "2026-10-25T00:00Z"]
        .map(|text| text.parse::<Timestamp>().unwrap().as_microsecond());
    // A phone follows the change, and a logger does not.
    for (change, clock) in [(spring, &paris), (autumn, &paris), (spring, &winter), (autumn, &summer)] {
        let times: Vec<Micros> = (0..4 * 3600).map(|second| change - HOUR + second * SECOND).collect();
        let text =
            times.iter().fold("time,x,y,z\n".to_owned(), |text, &t| text + &civil(t, clock) + ",0,0,1\n");
        assert!(read(text, &zone("Europe/Paris")).unwrap().0.iter().map(|sample| sample.t).eq(times));
    }
}

#[test]
fn spelled_dates_run_on_past_midnight() {
    let times = Vec::from_iter((-2500..500).map(|second| START + second * SECOND));
    let row = |&t: &Micros| {
        Timestamp::from_microsecond(t).unwrap().strftime("%d.%m.%Y %-H:%M:%S;0;0;1\n").to_string()
    };
    let text = format!("time;x;y;z\n{}", times.iter().map(row).collect::<String>());
    assert!(read(text, &utc()).unwrap().0.iter().map(|sample| sample.t).eq(times));
}

#[test]
fn a_cut_or_incomplete_row_is_left_out_and_a_wrong_one_is_named() {
    let text = plain("time,x,y,z\n", 1.0);
    assert_eq!(read(text.trim_end(), &utc()).unwrap(), (recording(), String::new()));
    for cut in 2..30 {
        let (samples, notices) = read(&text[..text.len() - cut], &utc()).unwrap();
        assert!(samples == recording()[..2999] && notices.contains("truncated"), "{cut}");
    }
    let packed = gzip(text.as_bytes());
    let (samples, notices) = read(&packed[..packed.len() - 500], &utc()).unwrap();
    assert!(recording().starts_with(&samples) && samples.len() > 2500 && notices.contains("truncated"));

    let with = |value: &str| read(format!("{text}1767225700,{value},0,1\n"), &utc());
    assert_eq!(with("NaN").unwrap(), (recording(), "skipped 1 row with a missing value".into()));
    assert_eq!(with("#REF!").unwrap_err(), "line 3002, column \"x\": \"#REF!\" is not a number");
    assert!(with("41").unwrap_err().starts_with("line 3002: read in g, a value is over 40 g"));
}
