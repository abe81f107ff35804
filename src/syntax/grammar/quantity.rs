//! Kubernetes resource quantities, compared by value.

use std::str::FromStr;

use super::{split_decimal, split_sign};

/// Billionths, rounded away from zero as Kubernetes does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

impl Quantity {
    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() {
            return Err("it is empty".to_owned());
        }
        let (negative, rest) = split_sign(text);
        let (whole, fraction, suffix) = split_decimal(rest);
        let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|unit| *unit == suffix);
        let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].iter().position(|unit| *unit == suffix);
        let exponent = match (binary, decimal) {
            (Some(_), _) => 0,
            (_, Some(index)) => index as i64 * 3 - 9,
            _ => (suffix.strip_prefix(['e', 'E']).and_then(|exponent| exponent.parse::<i64>().ok()))
                .ok_or_else(|| format!("`{suffix}` is not a suffix"))?,
        };
        let fraction = &fraction[..fraction.len().min(18)];
        let digits = (whole.bytes().chain(fraction.bytes()))
            .fold(0u128, |sum, digit| sum.saturating_mul(10).saturating_add(u128::from(digit - b'0')));
        let scaled = digits.saturating_mul(binary.map_or(1, |index| 1024u128.pow(index as u32 + 1)));
        let shift = exponent.saturating_add(9 - fraction.len() as i64).clamp(-38, 38);
        let power = 10u128.pow(shift.unsigned_abs() as u32);
        let billionths = if shift < 0 { scaled.div_ceil(power) } else { scaled.saturating_mul(power) };
        let billionths = i128::try_from(billionths).unwrap_or(i128::MAX);
        Ok(Self(if negative { -billionths } else { billionths }))
    }
}

impl std::fmt::Display for Quantity {
    /// One spelling for each value: `4`, `0.5`, `6Gi`.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        const UNIT: i128 = 1_000_000_000;
        let units = [
            ("Gi", UNIT << 30),
            ("G", UNIT * UNIT),
            ("Mi", UNIT << 20),
            ("M", UNIT * 1_000_000),
            ("", UNIT),
            ("m", 1_000_000),
        ];
        let (suffix, size) = units.into_iter().find(|(_, size)| self.0 % size == 0).unwrap_or(("n", 1));
        write!(f, "{}{}", self.0 / size, if self.0 == 0 { "" } else { suffix })
    }
}

impl<'de> serde::Deserialize<'de> for Quantity {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares_by_value() {
        let quantity = |text: &str| text.parse::<Quantity>().unwrap();
        assert_eq!(quantity("2000m"), quantity("2"));
        assert_eq!(quantity("1024Mi").to_string(), "1Gi");
        assert_eq!(quantity("1e3"), quantity("1k"));
        assert_eq!(quantity("0.1n"), quantity("1n"));
        assert!(quantity("1G") < quantity("1Gi") && quantity("Gi").is_zero());
        for text in ["", "1K", "1GB", "1gi", "1 Gi", "1e", "1.2.3"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }
}
