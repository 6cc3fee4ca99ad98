//! Comparing texts. wasi-libc's `memcmp` goes byte by byte, which was half of a listing's time: every map compares ids,
//! and ids start alike. In a component the linker takes this one instead.

const WORD: usize = size_of::<u64>();

/// # Safety
///
/// Both pointers must lead to `length` bytes.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
unsafe extern "C" fn memcmp(one: *const u8, other: *const u8, length: usize) -> i32 {
    // Kinds are constants, so two that are equal mostly have one address.
    if one == other {
        return 0;
    }
    // SAFETY: each read below ends at or before `length`. Slices will not do, since comparing them calls this.
    let byte = |text: *const u8, at| i32::from(unsafe { text.add(at).read() });
    let word = |text: *const u8, at| u64::from_le(unsafe { text.add(at).cast::<u64>().read_unaligned() });
    let Some(last) = length.checked_sub(WORD) else {
        return (0..length).map(|at| byte(one, at) - byte(other, at)).find(|&order| order != 0).unwrap_or(0);
    };
    let mut at = 0;
    loop {
        let (ours, theirs) = (word(one, at), word(other, at));
        if ours != theirs {
            let first = (ours ^ theirs).trailing_zeros() / u8::BITS * u8::BITS;
            return i32::from((ours >> first) as u8) - i32::from((theirs >> first) as u8);
        }
        if at == last {
            return 0;
        }
        // The last word overlaps the one before it.
        at = last.min(at + WORD);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_byte_that_differs_decides_at_every_length_and_place() {
        for length in 0..=3 * WORD {
            for at in 0..=length {
                for (low, high) in [(0, 1), (0x7f, 0x80), (0, 0xff)] {
                    // What follows points the other way, and what lies past `length` must not count.
                    let text = |here, later| [vec![b'x'; at], vec![here], vec![later; length]].concat();
                    let (less, more) = (text(low, high), text(high, low));
                    for (one, other) in [(&less, &more), (&more, &less), (&less, &less)] {
                        // SAFETY: both are longer than `length`.
                        let order = unsafe { memcmp(one.as_ptr(), other.as_ptr(), length) };
                        assert_eq!(order.cmp(&0), one[..length].cmp(&other[..length]), "{length} bytes, at {at}");
                    }
                }
            }
        }
    }
}
