//! Small tables of numbers, however people type them: commas, semicolons, tabs or spaces, brackets, comments
//! after `#`, lines of words above the numbers, and labels such as `1:` before them.

#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail, ensure};
use cutex_data::{DType, Shape};

use super::raw::{HOST_IS_BIG_ENDIAN, in_memory};
use crate::bytes::Bytes;
use crate::error::require;
use crate::input::Input;

const MAX_BYTES: u64 = 1 << 30;

/// A `#` that is followed by one of these is a spreadsheet error, not a comment.
const SPREADSHEET_ERRORS: [&str; 8] = ["DIV/0!", "N/A", "NAME?", "NULL!", "NUM!", "REF!", "SPILL!", "VALUE!"];

pub fn read(bytes: &Bytes) -> Result<Input> {
    let length = bytes.length;
    require!(
        length <= MAX_BYTES,
        TooLarge,
        "it has {length} bytes, and the limit for text is {MAX_BYTES}: save it as npy"
    );
    let (axes, values) = parse(&bytes.up_to(0, length)?)?;
    in_memory(Shape::new(&axes, 1), DType::F64, bytemuck::cast_slice(&values).to_vec(), HOST_IS_BIG_ENDIAN)
}

/// The rows and columns, and the values.
fn parse(bytes: &[u8]) -> Result<([usize; 2], Vec<f64>)> {
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\u{2212}', "-");
    let (mut values, mut columns, mut depth) = (Vec::new(), None, 0usize);
    // NumPy prints a long list over several lines, within one pair of brackets.
    let is_list =
        text.matches(['[', ']']).count() == 2 && text.trim().starts_with('[') && text.trim().ends_with(']');
    let (mut is_ragged, mut last_label) = (false, None);
    for (index, line) in text.split(['\n', '\r']).enumerate() {
        let (number, (line, comment)) = (index + 1, line.split_once('#').unwrap_or((line, "")));
        if let Some(error) = SPREADSHEET_ERRORS.iter().find(|error| comment.starts_with(**error)) {
            bail!("line {number} has the spreadsheet error #{error}");
        }
        // A number in parentheses is ambiguous, because accountants write negative numbers that way.
        let mut bracketed = line.split('(').skip(1).filter_map(|rest| rest.split_once(')'));
        if let Some((value, _)) = bracketed
            .find(|(value, _)| value.parse::<f64>().is_ok())
            .filter(|_| !values.is_empty() || !line.contains(char::is_alphabetic))
        {
            bail!("line {number} has ({value}): write it as {value} or as -{value}");
        }
        let line = match split_label(line) {
            Some((label, rest)) => {
                let follows =
                    last_label.replace(label).is_none_or(|last: u64| label.checked_sub(last) == Some(1));
                ensure!(follows, "line {number} has the label {label}, which does not follow the one before");
                rest
            }
            None => line.into(),
        };
        for row in rows(&line, &mut depth) {
            let row = row.trim_matches(is_separator);
            let words: Vec<_> = row.split(is_separator).filter(|word| !word.is_empty()).collect();
            if words.is_empty() || (values.is_empty() && is_heading(&words)) {
                continue;
            }
            for word in &words {
                let shown = || word.chars().take(40).collect::<String>();
                values.push(
                    word.parse::<f64>()
                        .ok()
                        .with_context(|| format!("line {number} has {:?}, which is not a number", shown()))?,
                );
            }
            ensure!(
                !row.split([',', ';']).any(|cell| cell.trim().is_empty()),
                "line {number} has an empty cell between its numbers"
            );
            let expected = *columns.get_or_insert(words.len());
            let was_ragged = std::mem::replace(&mut is_ragged, is_list && words.len() < expected);
            ensure!(
                !was_ragged && (words.len() == expected || is_ragged),
                "line {number} has a row of {} numbers, but the rows before have {expected}",
                words.len()
            );
        }
    }
    let Some(columns) = columns else { bail!("it is not an npy file, and as text it has no row of numbers") };
    let columns = if is_ragged { values.len() } else { columns };
    Ok(([values.len() / columns, columns], values))
}

/// Splits a line such as `1:<tab>0.000`, which is how scanners list their angles, into its label and its values.
fn split_label(line: &str) -> Option<(u64, String)> {
    let (label, rest) = line.split_once(':').filter(|(_, rest)| rest.starts_with(char::is_whitespace))?;
    let with_point = rest.trim().replace(',', ".");
    Some((
        label.trim().parse().ok()?,
        if with_point.parse::<f64>().is_ok() { with_point } else { rest.into() },
    ))
}

fn is_separator(c: char) -> bool {
    c == ',' || c == ';' || c.is_whitespace()
}

/// The rows on a line, without brackets and quotes. `depth` counts the brackets that are open.
fn rows(line: &str, depth: &mut usize) -> Vec<String> {
    let mut line = line.replace("np.array(", "(").replace("array(", "(");
    // Outside brackets, if semicolons or tabs separate the cells, commas are decimal commas.
    let cells = line.split([';', '\t']).filter(|cell| !cell.trim().is_empty()).count();
    if *depth == 0 && cells > 1 && !line.contains(", ") && !line.contains(['.', '[']) {
        line = line.replace(',', ".");
    }
    let mut marked = String::with_capacity(line.len());
    for c in line.chars() {
        *depth = (*depth + usize::from("[({".contains(c))).saturating_sub(usize::from("])}".contains(c)));
        marked.push(match c {
            '[' | '(' | '{' | '"' | '\'' => ' ',
            ']' | ')' | '}' => '\n',
            // Within brackets a semicolon ends a row, as in MATLAB.
            ';' if *depth > 0 => '\n',
            other => other,
        });
    }
    marked.split('\n').map(String::from).collect()
}

/// A heading starts with a word, and has more words than numbers. A row of numbers with a typo is not a heading.
fn is_heading(cells: &[&str]) -> bool {
    let is_word = |cell: &str| {
        // O, I and l are common typos for the digits 0 and 1.
        let is_typo = cell.contains('.') && cell.replace(['O', 'o', 'I', 'l'], "0").parse::<f64>().is_ok();
        cell.parse::<f64>().is_err()
            && !is_typo
            && !["na", "n/a"].contains(&cell.to_lowercase().as_str())
            && !cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
    };
    is_word(cells[0]) && 2 * cells.iter().filter(|cell| is_word(cell)).count() > cells.len()
}
