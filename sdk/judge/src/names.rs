//! How kOps fits a name into a length limit, on either cloud.

use data_encoding::BASE32HEX_NOPAD;

const HASH_LENGTH: usize = 6;

/// Six characters of the 32-bit FNV-1a hash, in base32 with the extended hex alphabet.
pub fn hash(name: &str) -> String {
    let fnv1a = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    BASE32HEX_NOPAD.encode(&fnv1a.to_be_bytes())[..HASH_LENGTH].to_ascii_lowercase()
}

/// As much of `name` as fits into `limit` bytes with a hyphen and the hash of the whole name.
pub fn hashed(name: &str, limit: usize) -> String {
    let kept = name.floor_char_boundary(limit.saturating_sub(HASH_LENGTH + 1));
    format!("{}-{}", &name[..kept], hash(name))
}

/// `name` if it has at most `limit` bytes, and otherwise as [`hashed`].
pub fn shorten(name: &str, limit: usize) -> String {
    if name.len() <= limit { name.into() } else { hashed(name, limit) }
}

/// The name with hyphens for dots.
pub fn hyphenated(name: &str) -> String {
    name.replace('.', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_shortened_as_kops_does() {
        assert_eq!(hash("a-example-com"), "cs78d8");
        let long = "nthsqsresources.longclustername.example.com";
        assert_eq!(shorten(long, 40), "nthsqsresources.longclustername.e-fkbaoh");
        assert_eq!(shorten(long, long.len()), long);
    }

    #[test]
    fn a_cut_never_splits_a_character() {
        assert_eq!(shorten("ééééééé", 10), format!("é-{}", hash("ééééééé")));
    }
}
