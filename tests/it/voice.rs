//! `steady voice`, against Praat, SciPy, scikit-learn and the published tables.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use steady_core::checks::voice::MEASURES;
use steady_core::learn::stats::{correlation, quantile};
use tempfile::{TempDir, tempdir};

use crate::support::{fails, ffmpeg, ok, reference, repo, shared, steady};

/// Cells by row and column. A row is known by its first cell, less any folder.
type Sheet = BTreeMap<String, BTreeMap<String, String>>;

fn sheet(text: &str) -> Sheet {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().unwrap().clone();
    let rows = reader.records().map(Result::unwrap).map(|row| {
        let cells = header.iter().zip(&row).map(|(name, cell)| (name.to_owned(), cell.to_owned()));
        (row[0].rsplit('/').next().unwrap().to_owned(), cells.collect())
    });
    rows.collect()
}

fn saved(path: impl AsRef<Path>) -> Sheet {
    sheet(&fs::read_to_string(path).unwrap())
}

/// A column's numbers in both sheets, for the rows in which `theirs` has one.
fn pairs(ours: &Sheet, theirs: &Sheet, column: &str) -> Vec<(f64, f64)> {
    assert!(ours.keys().eq(theirs.keys()));
    let both = ours.values().zip(theirs.values()).filter(|(_, theirs)| !theirs[column].is_empty());
    both.map(|(ours, theirs)| (ours[column].parse().unwrap(), theirs[column].parse().unwrap())).collect()
}

fn recordings(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "wav")).collect()
}

fn features(folder: &Path) -> String {
    ok(steady().args(["voice", "features"]).args(recordings(folder)))
}

/// Praat prints as few as two digits, so 1% is about as close as can be checked.
#[track_caller]
fn assert_agrees_with_praat(ours: &Sheet, praat: &Sheet) {
    for measure in MEASURES {
        let error =
            |(ours, praat): (f64, f64)| if ours == praat { 0.0 } else { (ours / praat - 1.0).abs().min(1.0) };
        let errors: Vec<f64> = pairs(ours, praat, measure.name).into_iter().map(error).collect();
        let limit = if measure.name == "MedianPitch" { 0.001 } else { 0.01 };
        assert!(quantile(&errors, 0.9).unwrap() < limit, "{}: {errors:?}", measure.name);
    }
}

#[test]
fn all_measures_of_real_vowels_agree_with_praat() {
    let folder = shared!("data/voice/vowels");
    let ours = features(&folder);
    let praat = fs::read_to_string(folder.join("praat.csv")).unwrap();
    assert!(praat.starts_with(&format!("{},Label", ours.lines().next().unwrap())));
    assert_agrees_with_praat(&sheet(&ours), &sheet(&praat));
}

#[test]
fn lossless_files_give_the_measures_of_their_wav_and_lossy_ones_its_pitch() {
    let originals = recordings(&shared!("data/voice/vowels"));
    let measure = |files: &[PathBuf]| ok(steady().args(["voice", "features"]).args(files));
    let expected = sheet(&measure(&originals));
    for (format, codec, is_lossless) in [
        ("flac", "flac", true),
        ("ipod", "alac", true),
        ("ipod", "aac", false),
        ("adts", "aac", false),
        ("mp3", "libmp3lame", false),
        ("ogg", "libvorbis", false),
    ] {
        // They keep the name of their WAV, since a file is known by what it holds.
        let dir = tempdir().unwrap();
        let mut convert = ffmpeg();
        convert.args(originals.iter().flat_map(|file| [Path::new("-i"), file]));
        for (at, file) in originals.iter().enumerate() {
            convert.args(["-map", &at.to_string(), "-ac", "1", "-f", format, "-c:a", codec]);
            convert.arg(dir.path().join(file.file_name().unwrap()));
        }
        ok(&mut convert);
        let output = steady().args(["voice", "features"]).args(recordings(dir.path())).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{codec}");
        let found = sheet(str::from_utf8(&output.stdout).unwrap());
        if is_lossless {
            assert_agrees_with_praat(&found, &saved(originals[0].with_file_name("praat.csv")));
            // The WAVs have more bits than the 24 that these keep.
            let shimmers = pairs(&found, &expected, "Shimmer(%)");
            assert!(shimmers.iter().all(|(a, b)| (a / b - 1.0).abs() < 1e-4), "{shimmers:?}");
        }
        let errors = pairs(&found, &expected, "MedianPitch").into_iter().map(|(a, b)| (a / b - 1.0).abs());
        assert!(quantile(&Vec::from_iter(errors), 0.9).unwrap() < 0.005, "{codec}");
    }
}

#[test]
fn opus_is_told_how_to_convert_and_a_cut_file_gives_what_it_holds() {
    let vowel = shared!("data/voice/vowels/v05.wav").canonicalize().unwrap();
    let dir = tempdir().unwrap();
    let outputs = "-ac 1 a.opus -ac 1 a.webm a.flac -ac 1 a.m4a -rf64 always a.wav".split(' ');
    ok(ffmpeg().current_dir(dir.path()).arg("-i").arg(vowel).args(outputs));
    ok(ffmpeg().current_dir(dir.path()).args(["-i", "a.opus", "a.ogg"]));
    for name in ["a.flac", "a.m4a"] {
        let whole = fs::read(dir.path().join(name)).unwrap();
        fs::write(dir.path().join(name), &whole[..whole.len() * 3 / 4]).unwrap();
    }
    for (name, is_read, message) in [
        ("a.opus", false, "ffmpeg -i"),
        ("a.webm", false, "ffmpeg -i"),
        ("a.m4a", false, "never finished"),
        ("a.flac", true, "cut short"),
        ("a.ogg", true, ""),
        ("a.wav", true, ""),
    ] {
        let output = steady().args(["voice", "features"]).arg(dir.path().join(name)).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() == is_read && said.contains(message), "{name}: {said}");
        assert_eq!(
            sheet(str::from_utf8(&output.stdout).unwrap())[name]["MedianPitch"].starts_with("11"),
            is_read
        );
    }
}

#[test]
fn synthetic_voices_from_8_to_96_khz_agree_with_a_running_praat() {
    let dir = tempdir().unwrap();
    ok(reference("voice_sounds.py").arg(dir.path()).args(["synthetic", "--count", "16"]));
    let folder = dir.path().join("synthetic");
    let mut praat = Command::new("praat_nogui");
    let praat =
        ok(praat.args(["--no-pref-files", "--run"]).arg(repo("tests/reference/voice.praat")).arg(&folder));
    let ours = features(&folder);
    assert_agrees_with_praat(&sheet(&ours), &sheet(&format!("{}\n{praat}", ours.lines().next().unwrap())));
}

#[test]
fn a_bad_file_gets_an_empty_row_and_a_reason_and_stops_no_other() {
    let dir = tempdir().unwrap();
    for (name, size) in [("tone.wav", 9000.0), ("=silent.wav", 0.0)] {
        let sample_format = hound::SampleFormat::Int;
        let spec = hound::WavSpec { channels: 1, sample_rate: 8000, bits_per_sample: 16, sample_format };
        let mut writer = hound::WavWriter::create(dir.path().join(name), spec).unwrap();
        (0..8000).for_each(|at| writer.write_sample((size * (f64::from(at) / 8.0).sin()) as i16).unwrap());
    }
    fs::write(dir.path().join("cut.wav"), &fs::read(dir.path().join("tone.wav")).unwrap()[..9001]).unwrap();
    fs::write(dir.path().join("notes.wav"), "not a sound").unwrap();
    let run =
        |files: &[&str]| steady().current_dir(dir.path()).args(["voice", "features"]).args(files).output();

    let output = run(&["notes.wav", "absent.wav", "=silent.wav", "cut.wav", "tone.wav"]).unwrap();
    let rows = sheet(str::from_utf8(&output.stdout).unwrap());
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    for name in ["notes.wav", "absent.wav", "'=silent.wav"] {
        assert_eq!(rows[name].values().filter(|cell| !cell.is_empty()).count(), 1);
    }
    assert!(["cut.wav", "tone.wav"].iter().all(|name| rows[*name]["MedianPitch"].starts_with("159.1")));
    for message in ["notes.wav: this is not a WAV", "is silent", "cut.wav: the file is cut short", "2 of 5"] {
        assert!(messages.contains(message), "{messages}");
    }
    assert!(run(&["=silent.wav", "cut.wav"]).unwrap().status.success());
}

/// The folder of results, and the findings.
fn compare(table: &Path, options: &[&str]) -> (TempDir, String) {
    let dir = tempdir().unwrap();
    let findings =
        ok(steady().args(["voice", "compare"]).arg(table).arg("--output-dir").arg(dir.path()).args(options));
    (dir, findings)
}

fn compare_text(table: &str, options: &[&str]) -> (TempDir, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, table).unwrap();
    compare(file.path(), options)
}

/// `columns` pairs our names with theirs.
#[track_caller]
fn assert_same_numbers(ours: &Sheet, theirs: &Sheet, columns: &[(&str, &str)]) {
    assert!(ours.keys().eq(theirs.keys()));
    for (feature, (our_name, their_name)) in
        ours.keys().flat_map(|key| columns.iter().map(move |c| (key, *c)))
    {
        let [a, b] =
            [&ours[feature][our_name], &theirs[feature][their_name]].map(|cell| cell.parse::<f64>().unwrap());
        assert!((a - b).abs() <= 1e-7 * b.abs(), "{our_name} of {feature} is {a}, not {b}");
    }
}

#[test]
fn statistics_match_scipy_by_subject_and_by_row() {
    let folder = shared!("data/voice/sakar");
    let same = ["mean_diff", "ci_lo", "ci_hi", "p", "p_holm", "df", "cohen_d"].map(|name| (name, name));
    for (options, expected) in [(&[][..], "subjects"), (&["--independent-rows"], "rows")] {
        let (dir, _) = compare(&folder.join("po1_data.txt"), options);
        let expected = saved(folder.join(format!("expected_welch_{expected}.csv")));
        assert_same_numbers(
            &saved(dir.path().join("statistics.csv")),
            &expected,
            &[&same[..], &[("z", "t")]].concat(),
        );
        assert_eq!(dir.path().join("sorted_results.csv").exists(), !options.is_empty());
    }
}

#[test]
fn the_published_tables_are_reproduced_without_the_first_row() {
    let folder = shared!("data/voice/sakar");
    let table = fs::read_to_string(folder.join("po1_data.txt")).unwrap();
    let (dir, _) = compare_text(table.split_once('\n').unwrap().1, &["--independent-rows"]);
    let sorted = saved(dir.path().join("sorted_results.csv"));
    let published = saved(folder.join("expected_published.csv"));
    let same = ["mean_diff", "median_diff", "std_diff", "z"].map(|name| (name, name));
    let narrow = [("published_ci_lo", "ci_lo"), ("published_ci_hi", "ci_hi")];
    assert_same_numbers(&sorted, &published, &[&same[..], &narrow].concat());
    let selected: Vec<&str> =
        sorted.iter().filter(|(_, row)| row["selected"] == "1").map(|(name, _)| &**name).collect();
    assert_eq!(
        selected.join(" "),
        "DegreeVoiceBreaks FractionUnvoicedFrames MaxPitch MeanPitch MedianPitch Shimmer(APQ11) StdDevPitch UPDRS"
    );
    let rejected = published.iter().filter(|(_, row)| row["z"].parse::<f64>().unwrap().abs() > 2.576);
    assert!(saved(dir.path().join("reject_results.csv")).keys().eq(rejected.map(|(name, _)| name)));
}

#[test]
fn the_report_says_what_was_set_aside_and_that_nothing_is_significant() {
    let (dir, findings) = compare(&shared!("data/voice/sakar/po1_data.txt"), &[]);
    let report = fs::read_to_string(dir.path().join("report.html")).unwrap();
    for finding in [
        "1040 rows of 26 measures from 40 subjects, 20 in group PD",
        "UPDRS gives the group away",
        "Jitter(DDP) duplicates Jitter(RAP)",
        "Shimmer(DD) duplicates Shimmer(APQ3)",
        "Nothing is significant",
        "does not clearly beat the baseline",
    ] {
        assert!(findings.contains(finding) && report.contains(finding), "{findings}");
    }
    assert_eq!(
        (findings.matches("duplicates").count(), report.matches("class=\"chart\"").count()),
        (2, 2 + 2 * 26)
    );
}

#[test]
fn held_out_predictions_follow_scikit_learn() {
    let table = shared!("data/voice/sakar/po1_data.txt");
    let ours = saved(compare(&table, &[]).0.path().join("predictions.csv"));
    let theirs = sheet(&ok(reference("voice_prediction.py").arg(&table)));
    for (column, count, tolerance) in [("probability", 40, 0.05), ("predicted_rating", 20, 2.5)] {
        let pairs = pairs(&ours, &theirs, column);
        let distance = pairs.iter().map(|(a, b)| (a - b).abs()).sum::<f64>() / pairs.len() as f64;
        assert!(pairs.len() == count && distance < tolerance, "{column} differs by {distance}");
        assert!(correlation(&pairs).unwrap() > 0.9);
    }
}

#[test]
fn measured_recordings_can_be_compared_and_age_is_named_as_a_confounder() {
    let folder = shared!("data/voice/vowels");
    let measured = features(&folder);
    let people = saved(folder.join("praat.csv"));
    let mut table = format!("{},subject,group,age\n", measured.lines().next().unwrap());
    for (line, file) in measured.lines().skip(1).zip(recordings(&folder)) {
        let person = &people[file.file_name().unwrap().to_str().unwrap()];
        table += &format!("{line},{},{},{}\n", person["file"], person["Label"], person["Age"]);
    }
    let (dir, findings) = compare_text(&table, &[]);
    assert!(
        findings.contains("group PwPD minus group HC") && findings.contains("differ in age"),
        "{findings}"
    );
    assert_eq!(saved(dir.path().join("statistics.csv")).len(), 26);
}

#[test]
fn other_public_tables_are_read_by_subject() {
    let oxford = shared!("data/voice/oxford/parkinsons.data");
    let message = fails(steady().args(["voice", "compare"]).arg(&oxford).args(["--output-dir", "unused"]));
    assert!(message.contains("--subject-column"), "{message}");
    assert!(compare(&oxford, &["--subject-column", "name"]).1.contains("add --numbered-recordings"));
    let (_, findings) = compare(&oxford, &["--subject-column", "name", "--numbered-recordings"]);
    assert!(findings.contains("195 rows of 22 measures from 32 subjects"), "{findings}");

    let (_, findings) = compare(&shared!("data/voice/telemonitoring/parkinsons_updrs.data"), &[]);
    for finding in
        ["5875 rows of 16 measures", "nothing was compared", "total_UPDRS, in 42 held-out patients"]
    {
        assert!(findings.contains(finding), "{findings}");
    }
}

#[test]
fn names_stay_text_in_the_report_and_the_tables() {
    let rows = (0..12).map(|at| format!("=s{at};{};{},5\n", ["<i>", "@b"][at % 2], at * 5 % 7));
    let table = format!("Wer;Arm;=<script>\n{}", rows.collect::<String>());
    let (dir, _) =
        compare_text(&table, &["--subject-column", "wer", "--group-column", "arm", "--case", "@b"]);
    let report = fs::read_to_string(dir.path().join("report.html")).unwrap();
    assert!(report.contains("=&lt;script&gt;") && !report.contains("<script") && !report.contains("<i>"));
    assert_eq!(saved(dir.path().join("statistics.csv"))["'=<script>"]["n_cases"], "6");
    assert_eq!(saved(dir.path().join("predictions.csv"))["'=s1"]["group"], "'@b");
}
