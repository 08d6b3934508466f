//! Writes rows as CSV or JSON Lines.

use std::borrow::Cow;
use std::io::{self, Write};

use strum::{EnumMessage, EnumString, IntoStaticStr, VariantArray};

use crate::domain::sample::Sample;
use crate::domain::time::{Micros, timestamp};
use crate::files::decimal::{push_counts, push_float, push_scaled};
use crate::files::table::text_cell;

#[derive(Clone, Copy, Debug, Default, PartialEq, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    #[default]
    Csv,
    /// One JSON object a line
    Jsonl,
    /// A FHIR R4 Bundle of Observations, for days
    Fhir,
}

#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Empty,
    Integer(i64),
    Single(f32),
    Double(f64),
    /// RFC 3339 in UTC, always to the millisecond, since some readers fix the form by the first row.
    Time(Micros),
    Text(Cow<'a, str>),
}

macro_rules! cell_from {
    ($($from:ty => $make:expr),* $(,)?) => {$(
        impl<'a> From<$from> for Cell<'a> {
            fn from(value: $from) -> Self {
                $make(value)
            }
        }
    )*};
}

cell_from! {
    i64 => Cell::Integer,
    u32 => |value: u32| Cell::Integer(value.into()),
    u8 => |value: u8| Cell::Integer(value.into()),
    bool => |value: bool| Cell::Integer(value.into()),
    f32 => Cell::Single,
    f64 => Cell::Double,
    &'a str => |text: &'a str| if text.is_empty() { Cell::Empty } else { Cell::Text(text.into()) },
    String => |text: String| Cell::Text(text.into()),
    jiff::civil::Date => |date: jiff::civil::Date| Cell::Text(date.to_string().into()),
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Cell::Empty, Into::into)
    }
}

impl From<Cell<'_>> for serde_json::Value {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Empty => Self::Null,
            Cell::Integer(value) => value.into(),
            Cell::Single(value) => value.into(),
            Cell::Double(value) => value.into(),
            Cell::Time(t) => format!("{:.3}", timestamp(t)).into(),
            Cell::Text(text) => text.into(),
        }
    }
}

/// An array of cells, from values of any kind.
#[macro_export]
macro_rules! cells {
    ($($value:expr),* $(,)?) => { [$($crate::files::rows::Cell::from($value)),*] };
}
pub use cells;

pub struct Rows<W: Write> {
    out: W,
    is_json: bool,
    /// Quoted for JSON.
    keys: Vec<String>,
    /// What each line begins with: the cells that every row repeats.
    opening: Vec<u8>,
    line: Vec<u8>,
}

/// Columns that come before a table's own, with one value in all of its rows.
#[derive(Clone, Debug, Default)]
pub struct Repeated {
    /// Names and values. One that the table has itself is left out.
    pub columns: Vec<(String, String)>,
    /// The header has been written, above earlier rows.
    pub continues: bool,
}

/// A negative number is no formula, and stays as it is.
fn repeated_cell(text: &str) -> Cow<'_, str> {
    if text.parse::<f64>().is_ok_and(f64::is_finite) { text.into() } else { text_cell(text) }
}

impl<W: Write> Rows<W> {
    pub fn new<'a>(
        out: W,
        format: Format,
        columns: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<Rows<W>> {
        Rows::repeating(&Repeated::default(), out, format, columns)
    }

    pub fn repeating<'a>(
        repeated: &Repeated,
        mut out: W,
        format: Format,
        columns: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<Rows<W>> {
        let columns = Vec::from_iter(columns);
        let is_json = format != Format::Csv;
        let json = serde_json::Value::from;
        let mut header = Vec::new();
        let mut opening = Vec::from_iter(is_json.then_some(b'{'));
        for (name, value) in repeated.columns.iter().filter(|(name, _)| !columns.contains(&name.as_str())) {
            header.push(text_cell(name));
            match is_json {
                true => write!(opening, "{}:{},", json(name.as_str()), json(value.as_str()))?,
                false => write!(opening, "{},", repeated_cell(value))?,
            }
        }
        if !is_json && !repeated.continues {
            header.extend(columns.iter().map(|name| text_cell(name)));
            writeln!(out, "{}", header.join(","))?;
        }
        let keys = columns.iter().map(|name| format!("{}:", serde_json::Value::from(*name))).collect();
        Ok(Rows { out, is_json, keys, opening, line: Vec::new() })
    }

    pub fn write<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> io::Result<()> {
        let line = &mut self.line;
        let is_json = self.is_json;
        line.clone_from(&self.opening);
        for (index, (key, cell)) in self.keys.iter().zip(cells).enumerate() {
            line.extend((index > 0).then_some(b','));
            line.extend(if is_json { key.as_bytes() } else { &[] });
            match cell {
                Cell::Empty => line.extend(if is_json { &b"null"[..] } else { b"" }),
                Cell::Integer(value) => line.extend(itoa::Buffer::new().format(value).as_bytes()),
                // Adding zero turns -0 into 0.
                Cell::Single(value) => push_float(line, value + 0.0)?,
                Cell::Double(value) => push_float(line, value + 0.0)?,
                Cell::Time(t) if is_json => write!(line, "\"{:.3}\"", timestamp(t))?,
                Cell::Time(t) => write!(line, "{:.3}", timestamp(t))?,
                Cell::Text(text) if is_json => serde_json::to_writer(&mut *line, &text)?,
                Cell::Text(text) => line.extend(text_cell(&text).as_bytes()),
            }
        }
        line.extend(if is_json { &b"}\n"[..] } else { b"\n" });
        self.out.write_all(line)
    }

    /// For [`SAMPLE_COLUMNS`]. There are millions a day, so they skip the general path.
    pub fn write_samples(&mut self, samples: &[Sample]) -> io::Result<()> {
        let [first, rest @ .., last] = if self.is_json {
            ["\"time\":", ",\"x\":", ",\"y\":", ",\"z\":", "}\n"]
        } else {
            ["", ",", ",", ",", "\n"]
        };
        let first = [&self.opening, first.as_bytes()].concat();
        for samples in samples.chunks(2048) {
            self.line.clear();
            for sample in samples {
                self.line.extend_from_slice(&first);
                push_scaled(&mut self.line, sample.t, 6);
                for (before, counts) in rest.iter().zip(sample.xyz) {
                    self.line.extend_from_slice(before.as_bytes());
                    push_counts(&mut self.line, counts);
                }
                self.line.extend_from_slice(last.as_bytes());
            }
            self.out.write_all(&self.line)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A whole CSV file, in memory.
pub fn csv<'a, 'b>(
    columns: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell<'b>>>,
) -> io::Result<Vec<u8>> {
    let mut file = Rows::new(Vec::new(), Format::Csv, columns)?;
    rows.into_iter().try_for_each(|row| file.write(row))?;
    Ok(file.out)
}

pub const SAMPLE_COLUMNS: [&str; 4] = ["time", "x", "y", "z"];
