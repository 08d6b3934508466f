//! The public test vectors for devices and apps, and damaged copies of good input.

use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::Value;

pub struct Vectors(Vec<Value>);

impl Vectors {
    pub fn read(path: &std::path::Path) -> Vectors {
        let file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        Vectors(file["vectors"].as_array().unwrap().clone())
    }

    pub fn of(&self, protocol: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |vector| vector["protocol"] == protocol)
    }

    pub fn get(&self, id: &str) -> &Value {
        self.0.iter().find(|vector| vector["id"] == id).unwrap()
    }

    /// The vector's bytes, whether it gives them in hexadecimal or as text.
    pub fn bytes(&self, id: &str) -> Vec<u8> {
        bytes(self.get(id))
    }

    /// What any of the vector's sources expects under `key`.
    pub fn expected(&self, id: &str, key: &str) -> &Value {
        let sources = ["expected_vendor", "expected_third_party", "expected_derived"];
        sources.iter().find_map(|source| self.get(id)[source].get(key)).unwrap()
    }
}

pub fn bytes(vector: &Value) -> Vec<u8> {
    vector["payload"].as_str().map_or_else(|| hex(&vector["hex"]), Vec::from)
}

pub fn hex(text: &Value) -> Vec<u8> {
    let pairs = text.as_str().unwrap_or_default().as_bytes().chunks(2);
    pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()).collect()
}

/// The numbers in nested arrays, in order.
pub fn numbers(value: &Value) -> Vec<f64> {
    value
        .as_array()
        .map_or_else(|| vec![value.as_f64().unwrap()], |items| items.iter().flat_map(numbers).collect())
}

/// Checks `counts` against numbers in a unit of `g_per_unit`, to within `tolerance_g` and rounding.
#[track_caller]
pub fn assert_counts(counts: &[[i32; 3]], expected: &Value, g_per_unit: f64, tolerance_g: f64) {
    let expected = numbers(expected);
    assert_eq!(3 * counts.len(), expected.len());
    for (&count, expected) in counts.iter().flatten().zip(expected) {
        let error_g = f64::from(count) / 4096.0 - expected * g_per_unit;
        assert!(error_g.abs() <= 0.51 / 4096.0 + tolerance_g, "{count} counts for {expected}");
    }
}

/// `good` with a few bytes changed, removed, repeated or replaced by extreme numbers.
pub fn damaged(good: &[u8], rng: &mut StdRng) -> Vec<u8> {
    const EXTREMES: [&[u8]; 7] = [
        b"1e308",
        b"-9223372036854775808",
        b"9223372036854775807",
        b"\xff\xff\xff\xff",
        b"\0\0\0\0",
        b"\"",
        b"\n",
    ];
    let mut bytes = good.to_vec();
    for _ in 0..rng.random_range(1..5) {
        // Headers matter most, so half of the damage is near the start.
        let reach = if rng.random() { bytes.len() } else { bytes.len().min(1600) };
        let at = rng.random_range(0..=reach);
        let end = (at + rng.random_range(0..20)).min(bytes.len());
        let patch = match rng.random_range(0..6) {
            0 => Vec::new(),
            1 => bytes[at..end].repeat(3),
            2 => EXTREMES[rng.random_range(0..EXTREMES.len())].to_vec(),
            3 => return bytes[..at].to_vec(),
            _ => bytes[at..end]
                .iter()
                .map(|&byte| if rng.random_bool(0.3) { rng.random() } else { byte })
                .collect(),
        };
        bytes.splice(at..end, patch);
    }
    bytes
}
