//! How kOps fits a name into a length limit.

use data_encoding::BASE32HEX_NOPAD;

const HASH_LENGTH: usize = 6;

/// As much of `name` as fits into `limit` bytes with a hyphen and the hash of the whole name.
pub fn hashed(name: &str, limit: usize) -> String {
    let fnv1a = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let digits = BASE32HEX_NOPAD.encode(&fnv1a.to_be_bytes()).to_ascii_lowercase();
    let kept = name.floor_char_boundary(limit.saturating_sub(HASH_LENGTH + 1));
    format!("{}-{}", &name[..kept], &digits[..HASH_LENGTH])
}
