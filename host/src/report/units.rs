//! Ages, sizes and times, as reports write them.

use jiff::Timestamp;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const YEAR: u64 = 365 * DAY;

/// In the largest unit of which there are at least two, rounded down: "90m", "3d".
pub fn age(seconds: u64) -> String {
    let units = [(YEAR, 'y'), (DAY, 'd'), (HOUR, 'h'), (MINUTE, 'm')];
    let (length, letter) = units.into_iter().find(|(length, _)| seconds >= 2 * length).unwrap_or((1, 's'));
    format!("{}{letter}", seconds / length)
}

pub fn size(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string().replace(".00 ", " ")
}

pub fn moment(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_and_sizes_are_short() {
        let ages = [0, 119, 120, 2 * HOUR - 1, 47 * HOUR, 2 * DAY, 800 * DAY].map(age);
        assert_eq!(ages, ["0s", "119s", "2m", "119m", "47h", "2d", "2y"]);
        assert_eq!([0, 20 << 30, 1536 << 20].map(size), ["0 B", "20 GiB", "1.50 GiB"]);
    }
}
