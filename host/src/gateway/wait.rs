//! The headers by which a server asks for a pause: `Retry-After`, `RateLimit` and `RateLimit-*`.

use std::time::Duration;

use http::HeaderMap;
use jiff::Timestamp;

use crate::provider::Refill;

/// A reset later than this many seconds is a time since 1970, and not a delay.
const EARLIEST_TIME: f64 = 1e9;
/// With fewer requests left than this, wait until there are as many again.
const RESERVE: f64 = 8.0;

pub fn http_date(text: &str) -> Option<Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()
}

/// How long to send nothing. `now` is the server's time, where it gave one.
pub fn asked(headers: &HeaderMap, status: u16, now: Timestamp, refill: Refill) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let until = |time: f64| time - now.as_second() as f64;
    // On a 202 it says when to poll, and holds up nothing else.
    let retry_after = text("retry-after")
        .filter(|_| status >= 400)
        .and_then(|value| value.parse().ok().or_else(|| http_date(value).map(|time| until(time.as_second() as f64))));
    let number = |name: &str, short: &str| -> Option<f64> {
        let own = text(&format!("ratelimit-{name}")).or_else(|| text(&format!("x-ratelimit-{name}")));
        let parameters =
            text("ratelimit").unwrap_or_default().split([',', ';']).filter_map(|it| it.trim().split_once('='));
        let combined = parameters.filter(|(key, _)| *key == name || *key == short).map(|(_, value)| value).next();
        own.or(combined)?.parse().ok()
    };
    let until_reset = || {
        if let Refill::Counted { remaining, each } = refill {
            let lacking = RESERVE - text(remaining)?.parse::<f64>().ok()?;
            return (lacking > 0.0).then_some(lacking * each.as_secs_f64());
        }
        number("remaining", "r").filter(|remaining| *remaining < 1.0)?;
        let reset = number("reset", "t")?;
        let seconds = if reset > EARLIEST_TIME { until(reset) } else { reset };
        Some(if refill == Refill::Steadily { seconds / number("limit", "q")? } else { seconds })
    };
    Duration::try_from_secs_f64(retry_after.or_else(until_reset)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_asking_for_a_pause_is_read() {
        let now = http_date("Tue, 14 Nov 2023 22:13:20 GMT").unwrap();
        assert_eq!(now.as_second(), 1_700_000_000);
        let spent = "ratelimit-limit: 3600|ratelimit-remaining: 0|ratelimit-reset: 1700003600";
        let counted = Refill::Counted { remaining: "x-left", each: Duration::from_secs(2) };
        for (status, lines, refill, seconds) in [
            (429, "retry-after: 7", Refill::AllAtReset, Some(7)),
            (503, "retry-after: Tue, 14 Nov 2023 22:13:50 GMT", Refill::AllAtReset, Some(30)),
            (202, "retry-after: 7", Refill::AllAtReset, None),
            (429, "retry-after: -1", Refill::AllAtReset, None),
            (429, "retry-after: soon", Refill::AllAtReset, None),
            (429, "retry-after: 1e400", Refill::AllAtReset, None),
            (200, "ratelimit-remaining: 0|ratelimit-reset: 9", Refill::AllAtReset, Some(9)),
            (200, "ratelimit-remaining: 1|ratelimit-reset: 9", Refill::AllAtReset, None),
            (403, "x-ratelimit-remaining: 0|x-ratelimit-reset: 1700000060", Refill::AllAtReset, Some(60)),
            (200, "ratelimit: \"default\";r=0;t=30", Refill::AllAtReset, Some(30)),
            (200, "ratelimit: limit=10, remaining=0, reset=4", Refill::AllAtReset, Some(4)),
            (429, spent, Refill::AllAtReset, Some(3600)),
            (429, spent, Refill::Steadily, Some(1)),
            (200, "x-left: 8", counted, None),
            (200, "x-left: 5", counted, Some(6)),
            (429, "x-left: 0|retry-after: 3", counted, Some(3)),
        ] {
            let pairs = lines.split('|').map(|line| line.split_once(": ").unwrap());
            let headers = pairs.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            assert_eq!(asked(&headers, status, now, refill).map(|wait| wait.as_secs()), seconds, "{lines}");
        }
    }
}
