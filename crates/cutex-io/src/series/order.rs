//! Puts the files of a series in the order of the numbers in their names.
//!
//! A hyphen may be a minus sign or a separator, and a dot may be a decimal point or separate two counters. Each is
//! decided from all the names together.

use std::path::PathBuf;

use anyhow::Result;

use super::name::{self, Digits};
use crate::error::{Note, require};

/// The whole part and the fraction, both with the number's sign.
type Number = [i128; 2];

struct Numbered {
    numbers: Vec<Number>,
    path: PathBuf,
}

impl std::fmt::Display for Numbered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.file_name().unwrap_or_default().display().fmt(f)
    }
}

/// Groups the runs of digits of a name into numbers, each with its fraction if `decimals` allows one.
fn group(runs: &[Digits], decimals: bool) -> Vec<(&Digits, Option<&Digits>)> {
    let mut numbers: Vec<(&Digits, Option<&Digits>)> = Vec::new();
    for run in runs {
        match numbers.last_mut() {
            Some((_, fraction @ None)) if decimals && run.may_be_fraction() => *fraction = Some(run),
            _ => numbers.push((run, None)),
        }
    }
    numbers
}

/// Whether the names hold decimal fractions, which have a fixed width or no trailing zeros. A second counter, in
/// contrast, goes from `1.9` to `1.10`.
fn has_decimals(names: &[Vec<Digits>]) -> bool {
    let names: Vec<_> = names.iter().map(|runs| group(runs, true)).collect();
    (0..names[0].len()).all(|index| {
        let fractions: Vec<_> =
            names.iter().filter_map(|numbers| Some(&numbers.get(index)?.1?.text)).collect();
        fractions.iter().all(|digits| digits.len() == fractions[0].len())
            || fractions.iter().all(|digits| digits.len() == 1 || !digits.ends_with('0'))
    })
}

pub fn sort(paths: Vec<PathBuf>) -> Result<(Vec<PathBuf>, Vec<Note>)> {
    let runs: Vec<_> = paths.iter().map(|path| name::split(path).0).collect();
    let decimals = has_decimals(&runs);
    let names: Vec<_> = runs.iter().map(|runs| group(runs, decimals)).collect();
    // A hyphen is a minus sign if it follows a separator, or if some names lack it.
    let is_signed = |index: usize| {
        let before = || names.iter().filter_map(|numbers| Some(&numbers.get(index)?.0.before));
        before().any(|text| match text.strip_suffix('-') {
            Some("") => index == 0,
            Some(rest) => !rest.ends_with(char::is_alphanumeric),
            None => true,
        })
    };
    let signed: Vec<_> = (0..names.iter().map(Vec::len).max().unwrap_or(0)).map(is_signed).collect();
    let value = |(&(whole, fraction), &is_signed): (&(&Digits, Option<&Digits>), &bool)| {
        let sign = if is_signed && whole.before.ends_with('-') { -1 } else { 1 };
        [sign * whole.integer(), sign * fraction.map_or(0, Digits::fraction)]
    };
    let numbered = |(numbers, path): (&Vec<_>, _)| Numbered {
        numbers: numbers.iter().zip(&signed).map(value).collect(),
        path,
    };
    let mut files: Vec<_> = names.iter().zip(paths).map(numbered).collect();
    files.sort_by(|a, b| a.numbers.cmp(&b.numbers));
    for [a, b] in files.array_windows() {
        require!(a.numbers != b.numbers, Series, "its files {a} and {b} have the same number");
    }
    let notes = ordering_notes(&files);
    Ok((files.into_iter().map(|file| file.path).collect(), notes))
}

/// Notes for numbers which suggest that the files are not the planes of one whole stack.
fn ordering_notes(files: &[Numbered]) -> Vec<Note> {
    let mut notes = Vec::new();
    // The index of the first number in which neighbours differ.
    let counter = |[a, b]: &[Numbered; 2]| a.numbers.iter().zip(&b.numbers).position(|(a, b)| a != b);
    let outer = files.array_windows().filter_map(counter).min();
    if let Some([a, b]) = files.array_windows().find(|pair| counter(pair) != outer) {
        notes.push(format!("two numbers count the files, and {a} and {b} become neighbouring planes"));
    }
    let step = |[a, b]: &[Numbered; 2]| match (a.numbers.last()?, b.numbers.last()?) {
        ([a, 0], [b, 0]) => b.checked_sub(*a),
        _ => None,
    };
    if let Some([a, b]) = files.array_windows().find(|pair| step(pair) > Some(1))
        && files.array_windows().any(|pair| step(pair) == Some(1))
    {
        notes.push(format!("the numbers of the files skip from {a} to {b}"));
    }
    if let (Some(counter), [first, .., last]) = (outer, files)
        && last.numbers.get(counter).is_some_and(|number| *number <= [0, 0])
    {
        notes.push(format!("the numbers of the files are taken to be negative, so {first} comes first"));
    }
    notes.into_iter().map(Note).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_ordered_by_value() {
        for names in [
            "v9 v10 v011",
            "view-1 view-2 view-10",
            "2024-01-09 2024-01-10",
            "tilt_-30 tilt_-20 tilt_-10",
            "-2 -1",
            "tilt-10 tilt-5 tilt0 tilt+5",
            "t_-1.5 t_-1.25 t_-0.5 t_0 t_0.25 t_0.5 t_1",
            "z0,25 z0,5 z0,75",
            "z0p25 z0p5",
            "run1.1 run1.9 run1.10 run2.1",
            "scan.098 scan.099 scan.100",
        ] {
            let expected: Vec<std::path::PathBuf> =
                names.split(' ').map(|name| format!("d/{name}.tif").into()).collect();
            assert_eq!(super::sort(expected.iter().rev().cloned().collect()).unwrap().0, expected);
            assert!(
                expected.iter().all(|path| super::name::words(path) == super::name::words(&expected[0])),
                "{names}"
            );
        }
    }
}
