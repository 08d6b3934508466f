//! One day's minutes, as named columns. A measure whose columns are missing reads as empty.

use anyhow::{Context, Result, ensure};

use super::bytes::{DAMAGED, seal, take, take_array, unseal};
use super::column::{Order, push_column, take_column};
use crate::measures::MEASURES;
use crate::rollup::minute::{Minute, State, Stirring};
use crate::rollup::problem::Problem;

/// A column that belongs to no measure.
struct Column {
    name: &'static str,
    get: fn(&Minute) -> u8,
    set: fn(&mut Minute, u8) -> Result<()>,
}

const COLUMNS: [Column; 6] = [
    Column {
        name: "state",
        get: |minute| minute.state as u8,
        set: |minute, cell| put(&mut minute.state, State::from_repr(cell).context(DAMAGED)?),
    },
    Column {
        name: "windows",
        get: |minute| minute.windows,
        set: |minute, cell| put(&mut minute.windows, cell),
    },
    Column { name: "seen", get: |minute| minute.seen, set: |minute, cell| put(&mut minute.seen, cell) },
    Column {
        name: "asleep",
        get: |minute| minute.asleep.map_or(0, |asleep| 1 + u8::from(asleep)),
        set: |minute, cell| put(&mut minute.asleep, (cell > 0).then_some(cell == 2)),
    },
    Column {
        name: "stirring",
        get: |minute| minute.stirring as u8,
        set: |minute, cell| put(&mut minute.stirring, Stirring::from_repr(cell).context(DAMAGED)?),
    },
    Column {
        name: "problem",
        get: |minute| minute.problem.map_or(0, |problem| problem as u8),
        set: |minute, cell| put(&mut minute.problem, Problem::from_repr(cell)),
    },
];

fn put<T>(field: &mut T, value: T) -> Result<()> {
    *field = value;
    Ok(())
}

/// A measure's value is under its key, and its count of windows under its key and this.
const COUNT_SUFFIX: &str = ".windows";

pub fn pack(minutes: &[Minute]) -> Vec<u8> {
    let mut body = Vec::new();
    let mut push = |name: &str, cell: &dyn Fn(&Minute) -> i32| {
        body.push(name.len() as u8);
        body.extend(name.as_bytes());
        push_column(&mut body, &minutes.iter().map(cell).collect::<Vec<_>>(), Order::First);
    };
    for column in &COLUMNS {
        push(column.name, &|minute| (column.get)(minute).into());
    }
    for (index, measure) in MEASURES.iter().enumerate() {
        if minutes.iter().any(|minute| minute.tallies[index].windows > 0) {
            push(&format!("{}{COUNT_SUFFIX}", measure.key), &|minute| minute.tallies[index].windows.into());
            push(measure.key, &|minute| measure.resolution.increments(minute.tallies[index].value));
        }
    }
    seal(body)
}

pub fn unpack(sealed: &[u8]) -> Result<Vec<Minute>> {
    let mut body = unseal(sealed)?;
    let mut minutes = Vec::new();
    while !body.is_empty() {
        let [length] = take_array(&mut body)?;
        let name = std::str::from_utf8(take(&mut body, length.into())?).context(DAMAGED)?;
        let column = take_column(&mut body)?;
        ensure!(minutes.is_empty() || minutes.len() == column.len(), DAMAGED);
        ensure!(column.iter().map(|cell| cell.unsigned_abs()).max() <= Some(u16::MAX.into()), DAMAGED);
        minutes.resize(column.len(), Minute::default());
        let cells = minutes.iter_mut().zip(column);
        let key = name.strip_suffix(COUNT_SUFFIX).unwrap_or(name);
        match MEASURES.iter().position(|measure| measure.key == key) {
            Some(index) if key == name => {
                let resolution = MEASURES[index].resolution;
                cells.for_each(|(minute, cell)| minute.tallies[index].value = resolution.value(cell));
            }
            Some(index) => cells.for_each(|(minute, cell)| minute.tallies[index].windows = cell as u8),
            None => {
                let Some(column) = COLUMNS.iter().find(|column| column.name == name) else { continue };
                for (minute, cell) in cells {
                    (column.set)(minute, cell as u8)?;
                }
            }
        }
    }
    Ok(minutes)
}
