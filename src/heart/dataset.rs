//! A table of labelled features.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};

use super::tables::{LABEL, NormalCode, RECORD, SOURCE, SUBJECT, group, is_abnormal, read_value};
use crate::wire::table::Table;

const MAX_FEATURES: usize = 2000;
const MAX_CELLS: usize = 20_000_000;
/// One for each fold.
const MIN_OF_A_CLASS: usize = 5;

#[derive(Default)]
pub struct Dataset {
    pub names: Vec<String>,
    pub rows: Vec<Vec<f32>>,
    pub abnormal: Vec<bool>,
    /// Each row's file, or else its line.
    pub records: Vec<String>,
    /// Numbered. Without a subject column, identical rows count as one subject.
    pub subjects: Vec<usize>,
    pub has_subjects: bool,
    /// Empty without a source column.
    pub sources: Vec<String>,
    /// The lines that were left out, because they have no label or no features.
    pub left_out: Vec<u64>,
}

impl Dataset {
    /// Every column is a feature, except the label, file, subject and source, and any without a name.
    pub fn read(bytes: &[u8], label_name: Option<&str>) -> Result<Dataset> {
        let label_names = label_name.map_or(LABEL.to_vec(), |name| vec![name]);
        let mut table = Table::open(bytes, &label_names)?;
        let label = table.require(&label_names)?;
        let (record, subject, source) = (table.find(&RECORD)?, table.find(&SUBJECT)?, table.find(&SOURCE)?);
        // A second label or identifier would give the answer away.
        let mut others = vec![label];
        for name in [&RECORD[..], &SUBJECT, &SOURCE, &LABEL, &["Unnamed: 0", "index"]].concat() {
            others.extend(table.find(&[name])?);
        }
        let headings = table.headings().iter().map(|heading| heading.text.clone()).enumerate();
        let (columns, names): (Vec<usize>, Vec<String>) =
            headings.filter(|(at, name)| !name.is_empty() && !others.contains(at)).unzip();
        ensure!(
            (1..=MAX_FEATURES).contains(&names.len()),
            "there are {} features; give 1 to {MAX_FEATURES}",
            names.len()
        );
        let mut seen = BTreeSet::new();
        for name in &names {
            ensure!(seen.insert(name), "two columns are named {name:?}; remove or rename one");
        }

        let mut data = Dataset { names, has_subjects: subject.is_some(), ..Dataset::default() };
        let (mut numbers, mut code) = (BTreeMap::<Vec<u8>, usize>::new(), NormalCode::default());
        while let Some(row) = table.next_row()? {
            if row.is_missing(label) || columns.iter().all(|&at| row.is_missing(at)) {
                data.left_out.push(row.line());
                continue;
            }
            ensure!(
                data.rows.len() * columns.len() < MAX_CELLS,
                "there are more than {MAX_CELLS} values; use fewer rows"
            );
            code.check(&row, label)?;
            let values: Vec<f32> = columns
                .iter()
                .map(|&at| read_value(&row, at))
                .collect::<Result<_>>()
                .context("every column but the label, file, subject and source is a feature")?;
            let content = || values.iter().flat_map(|value| value.to_le_bytes()).collect();
            let (who, next) = (group(&row, subject)?.map_or_else(content, String::into_bytes), numbers.len());
            data.subjects.push(*numbers.entry(who).or_insert(next));
            data.sources.extend(group(&row, source)?);
            data.abnormal.push(is_abnormal(&row, label)?);
            data.records
                .push(record.map_or(Ok(row.line().to_string()), |at| row.text(at).map(String::from))?);
            data.rows.push(values);
        }
        let abnormal = data.abnormal.iter().filter(|&&is| is).count();
        let normal = data.rows.len() - abnormal;
        ensure!(
            abnormal.min(normal) >= MIN_OF_A_CLASS,
            "there are {normal} normal and {abnormal} abnormal recordings; at least {MIN_OF_A_CLASS} of each are needed"
        );
        Ok(data)
    }
}
