//! Splits the name of a file into its words and its numbers.

use std::path::Path;

/// The digits of a fraction that are compared.
const FRACTION_DIGITS: usize = 30;

/// A run of digits, with the text between it and the run before.
#[derive(Clone, Debug)]
pub struct Digits {
    pub before: String,
    pub text: String,
}

/// The runs of digits in a name without its extension, and the text after the last of them.
pub fn split(path: &Path) -> (Vec<Digits>, String) {
    let text = path.with_extension("").to_string_lossy().to_lowercase().replace('\u{2212}', "-");
    let (mut runs, mut rest) = (Vec::new(), &text[..]);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let end =
            rest[start..].find(|c: char| !c.is_ascii_digit()).map_or(rest.len(), |length| start + length);
        runs.push(Digits { before: rest[..start].into(), text: rest[start..end].into() });
        rest = &rest[end..];
    }
    (runs, rest.into())
}

impl Digits {
    /// Whether these digits may be the fractional part of the previous number, as in `0.25`, `0,25` or `0p25`.
    pub fn may_be_fraction(&self) -> bool {
        [".", ",", "p"].contains(&&self.before[..])
    }

    pub fn integer(&self) -> i128 {
        self.text.parse().unwrap_or(i128::MAX)
    }

    pub fn fraction(&self) -> i128 {
        format!("{:0<FRACTION_DIGITS$.FRACTION_DIGITS$}", self.text).parse().unwrap_or(0)
    }
}

/// What the files of one series have in common: the name without its numbers, their signs and their decimal points.
pub fn words(path: &Path) -> String {
    let (runs, rest) = split(path);
    let before = runs
        .iter()
        .filter(|run| !run.may_be_fraction())
        .map(|run| run.before.trim_end_matches(['-', '+', ' ']));
    before.chain([&rest[..]]).collect()
}
