//! What the layouts share: checksums, and taking bytes off the front.

use anyhow::{Context, Result, ensure};

pub const DAMAGED: &str = "a blob in the database is damaged";

pub fn checksum(body: &[u8]) -> u32 {
    crc32fast::hash(body)
}

/// Appends the checksum.
pub fn seal(mut body: Vec<u8>) -> Vec<u8> {
    body.extend(checksum(&body).to_le_bytes());
    body
}

/// What was sealed, if it is unchanged.
pub fn unseal(sealed: &[u8]) -> Result<&[u8]> {
    let (body, sum) = sealed.split_last_chunk().context(DAMAGED)?;
    ensure!(checksum(body) == u32::from_le_bytes(*sum), DAMAGED);
    Ok(body)
}

pub fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8]> {
    bytes.split_off(..count).context(DAMAGED)
}

pub fn take_array<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    Ok(take(bytes, N)?.try_into()?)
}
