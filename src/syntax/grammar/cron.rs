//! Cron schedules as Prow's scheduler (robfig/cron v3, seconds optional) reads them.

use std::str::FromStr;

use jiff::civil::{Date, date};

use super::duration::Duration;
use crate::base::scan;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cron {
    Every(Duration),
    Calendar(Calendar),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Calendar {
    seconds: Set,
    minutes: Set,
    hours: Set,
    days: Set,
    months: Set,
    weekdays: Set,
}

/// One bit for each value of a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Set {
    bits: u64,
    starred: bool,
}

impl Set {
    fn has(self, value: i8) -> bool {
        self.bits >> value & 1 == 1
    }
}

struct Field {
    name: &'static str,
    low: u64,
    high: u64,
    names: &'static [&'static str],
}

const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

impl Field {
    const fn new(name: &'static str, low: u64, high: u64, names: &'static [&'static str]) -> Self {
        Self { name, low, high, names }
    }

    fn number(&self, text: &str) -> Result<u64, String> {
        let number = text.parse::<i64>().ok().and_then(|number| u64::try_from(number).ok());
        number.ok_or_else(|| format!("`{text}` is not a number for the {}", self.name))
    }

    fn value(&self, text: &str) -> Result<u64, String> {
        let named = self.names.iter().position(|name| name.eq_ignore_ascii_case(text));
        named.map_or_else(|| self.number(text), |index| Ok(self.low + index as u64))
    }

    fn parse(&self, text: &str) -> Result<Set, String> {
        let mut set = Set::default();
        for item in scan::split(text, b',').filter(|item| !item.is_empty()) {
            let (range, step) = scan::cut(item, b'/').map_or((item, None), |(range, step)| (range, Some(step)));
            let (first, last) = scan::cut(range, b'-').map_or((range, None), |(first, last)| (first, Some(last)));
            let starred = first == "*" || first == "?";
            let (start, end) = match (last, step) {
                _ if starred => (self.low, self.high),
                (Some(last), _) => (self.value(first)?, self.value(last)?),
                (None, Some(_)) => (self.value(first)?, self.high),
                (None, None) => self.value(first).map(|only| (only, only))?,
            };
            let step = step.map_or(Ok(1), |step| self.number(step))?;
            if start < self.low || end > self.high || start > end {
                return Err(format!("`{item}` is not within {}-{} for the {}", self.low, self.high, self.name));
            }
            if step == 0 {
                return Err(format!("`{item}` has a step of 0"));
            }
            set.bits |= match step {
                1 => (2 << end) - (1 << start),
                _ => (start..=end).step_by(step.min(64) as usize).fold(0, |bits, value| bits | 1 << value),
            };
            set.starred |= starred && step == 1;
        }
        Ok(set)
    }
}

/// The zone of a leading `TZ=` or `CRON_TZ=`, and the rest.
pub fn split_zone(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("TZ=").or_else(|| text.strip_prefix("CRON_TZ="))?;
    Some(rest.split_once(' ').map_or((rest, ""), |(zone, rest)| (zone, rest.trim())))
}

fn is_zone(name: &str) -> bool {
    // Go opens a file of that name, so the letter case counts.
    let exact = |zone: jiff::tz::TimeZone| zone.iana_name() == Some(name);
    matches!(name, "" | "Local" | "UTC") || jiff::tz::TimeZoneDatabase::bundled().get(name).is_ok_and(exact)
}

impl FromStr for Cron {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = match split_zone(text) {
            Some((zone, _)) if !is_zone(zone) => return Err(format!("`{zone}` is not a time zone")),
            Some((_, rest)) => rest,
            None => text,
        };
        if let Some(duration) = text.strip_prefix("@every ") {
            let seconds = duration.parse::<Duration>()?.as_seconds() as i64;
            return Ok(Self::Every(Duration::seconds(seconds.max(1))));
        }
        let text = match text {
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            other if other.starts_with('@') => return Err(format!("`{other}` is not a known shorthand")),
            other => other,
        };
        let mut fields: Vec<&str> = text.split_whitespace().collect();
        if fields.len() == 5 {
            fields.insert(0, "0");
        }
        let [seconds, minutes, hours, days, months, weekdays] = fields[..] else {
            return Err(format!("it has {} fields, not 5 (or 6, with seconds first)", fields.len()));
        };
        Ok(Self::Calendar(Calendar {
            seconds: Field::new("second", 0, 59, &[]).parse(seconds)?,
            minutes: Field::new("minute", 0, 59, &[]).parse(minutes)?,
            hours: Field::new("hour", 0, 23, &[]).parse(hours)?,
            days: Field::new("day of the month", 1, 31, &[]).parse(days)?,
            months: Field::new("month", 1, 12, MONTHS).parse(months)?,
            weekdays: Field::new("day of the week", 0, 6, WEEKDAYS).parse(weekdays)?,
        }))
    }
}

/// Four years, a leap day among them, are enough to see how a schedule repeats.
const SAMPLE_DAYS: i64 = 1461;
const DAY_MINUTES: i64 = 24 * 60;

impl Calendar {
    fn fires_on(&self, day: Date) -> bool {
        let (of_month, of_week) = (self.days.has(day.day()), self.weekdays.has(day.weekday().to_sunday_zero_offset()));
        let either_starred = self.days.starred || self.weekdays.starred;
        self.months.has(day.month()) && if either_starred { of_month && of_week } else { of_month || of_week }
    }

    /// The days of the sample on which it fires, counted from the first.
    fn firing_days(&self) -> impl Iterator<Item = i64> {
        let days = std::iter::successors(Some(date(2024, 1, 1)), |day| day.tomorrow().ok());
        (0..SAMPLE_DAYS).zip(days).filter(|(_, day)| self.fires_on(*day)).map(|(index, _)| index)
    }

    /// The minutes of a day at which it fires. Prow's scheduler wakes once a minute.
    fn firing_minutes(&self) -> impl Iterator<Item = i64> {
        let hours = (0..24).filter(|hour| self.seconds.bits != 0 && self.hours.has(*hour));
        hours.flat_map(|hour| {
            (0..60)
                .filter(|minute| self.minutes.has(*minute))
                .map(move |minute| i64::from(hour) * 60 + i64::from(minute))
        })
    }
}

impl Cron {
    pub fn ever_fires(&self) -> bool {
        match self {
            Self::Every(_) => true,
            Self::Calendar(calendar) => {
                calendar.firing_minutes().next().is_some() && calendar.firing_days().next().is_some()
            }
        }
    }

    pub fn runs_per_day(&self) -> f64 {
        match self {
            Self::Every(gap) => 86_400.0 / gap.as_seconds().max(60.0),
            Self::Calendar(calendar) => {
                (calendar.firing_minutes().count() * calendar.firing_days().count()) as f64 / SAMPLE_DAYS as f64
            }
        }
    }

    /// The longest wait between two firings; `None` if it never fires.
    pub fn longest_gap(&self) -> Option<Duration> {
        let calendar = match self {
            Self::Every(gap) => return Some(*gap),
            Self::Calendar(calendar) => calendar,
        };
        let widest = |points: &[i64]| points.windows(2).map(|pair| pair[1] - pair[0]).max();
        let (minutes, days): (Vec<_>, Vec<_>) = (calendar.firing_minutes().collect(), calendar.firing_days().collect());
        days.first()?;
        let between_days = widest(&days).unwrap_or(SAMPLE_DAYS) * DAY_MINUTES - (minutes.last()? - minutes.first()?);
        Some(Duration::minutes(between_days.max(widest(&minutes).unwrap_or(0))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gap(text: &str) -> Option<String> {
        text.parse::<Cron>().unwrap().longest_gap().map(|gap| gap.to_string())
    }

    #[test]
    fn finds_the_longest_gap() {
        assert_eq!(gap("0 */3 * * *").unwrap(), "3h");
        assert_eq!(gap("0 1,2,20 * * *").unwrap(), "18h");
        assert_eq!(gap("0 * * * MON-fri").unwrap(), "49h");
        assert_eq!(gap("*/90 * * * *").unwrap(), "1h");
        assert_eq!(gap("CRON_TZ=Europe/Paris @daily").unwrap(), "24h");
        assert_eq!(gap("0 0 31 2 *"), None);
    }

    #[test]
    fn counts_runs() {
        assert_eq!("15 */6 * * *".parse::<Cron>().unwrap().runs_per_day(), 4.0);
    }

    #[test]
    fn refuses_what_prow_refuses() {
        for text in [
            "* * * *",
            "0 0 * * 7",
            "0 0 0 * *",
            "*/0 * * * *",
            "5-1 * * * *",
            "1-2-3 * * * *",
            "@reboot",
            "TZ=europe/paris @daily",
            "TZ=UTC",
        ] {
            assert!(text.parse::<Cron>().is_err(), "{text}");
        }
    }
}
