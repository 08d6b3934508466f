//! Seeded synthetic wearers. Everything is a function of the seed and the time, so any stretch can
//! be made without those before it.

#[cfg(test)]
pub mod conditions;
pub mod history;
pub mod routine;
pub mod vowel;
pub mod wrist;

/// A number from 0 to 1 that depends only on its arguments (SplitMix64). Each use has a `salt` of its own,
/// so that two draws for one `index` are unrelated.
fn chance(seed: u64, index: i64, salt: u64) -> f32 {
    let mut bits =
        seed.wrapping_mul(0xd6e8_feb8_6659_fd93) ^ (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = bits.wrapping_add(salt.wrapping_mul(0xa076_1d64_78bd_642f));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((bits ^ bits >> 31) >> 40) as f32 / (1 << 24) as f32
}
