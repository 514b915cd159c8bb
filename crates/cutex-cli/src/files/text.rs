//! Small tables of numbers, however people type them: commas, semicolons, tabs or spaces, brackets, comments
//! after `#`, and lines of words above the numbers.

use anyhow::{Result, bail, ensure};

use crate::array::HostArray;

const MAX_BYTES: usize = 1 << 30;

pub fn parse(bytes: &[u8]) -> Result<HostArray> {
    ensure!(
        bytes.len() <= MAX_BYTES,
        "it has {} bytes, and the limit for text is {MAX_BYTES}: save it as npy",
        bytes.len()
    );
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\u{2212}', "-");
    let (mut values, mut columns) = (Vec::new(), None);
    for (index, line) in text.split(['\n', '\r']).enumerate() {
        let (number, line) = (index + 1, line.split('#').next().unwrap_or_default());
        let mut line =
            line.replace("np.array(", "").replace("array(", "").replace(['"', '\'', '[', '(', '{'], " ");
        // Within brackets a semicolon ends a row, as in MATLAB. Without them, it sets off decimal commas.
        if text.contains('[') {
            line = line.replace(';', "]");
        } else if line.contains([';', '\t'])
            && !line.contains(", ")
            && !line.contains('.')
            && line.split([';', '\t']).filter(|cell| !cell.trim().is_empty()).count() > 1
        {
            line = line.replace(',', ".");
        }
        for row in line.split([']', ')', '}']) {
            let row = row.trim_matches(|c: char| c == ',' || c == ';' || c.is_whitespace());
            let words: Vec<_> = row
                .split(|c: char| c == ',' || c == ';' || c.is_whitespace())
                .filter(|word| !word.is_empty())
                .collect();
            let parsed: Vec<f64> = words.iter().filter_map(|word| word.parse().ok()).collect();
            // A heading has at least as many words as numbers. A row with one slip in it has not.
            let heading = values.is_empty()
                && parsed.len() < words.len()
                && (parsed.is_empty() || words[0].parse::<f64>().is_err() && 2 * parsed.len() <= words.len());
            if words.is_empty() || heading {
                continue;
            }
            if let Some(word) = words.iter().find(|word| word.parse::<f64>().is_err()) {
                bail!(
                    "line {number} has {:?}, which is not a number",
                    word.chars().take(40).collect::<String>()
                );
            }
            ensure!(
                !row.split([',', ';']).any(|cell| cell.trim().is_empty()),
                "line {number} has an empty cell between its numbers"
            );
            let expected = *columns.get_or_insert(parsed.len());
            ensure!(
                parsed.len() == expected,
                "line {number} has a row of {} numbers, but the rows before have {expected}",
                parsed.len()
            );
            values.extend(parsed);
        }
    }
    let Some(columns) = columns else { bail!("it is not an npy file, and as text it has no row of numbers") };
    Ok(HostArray { shape: vec![values.len() / columns, columns], values: values.into() })
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_spelling_gives_the_same_table() {
        let utf16: Vec<u8> =
            "\u{feff}1\t-0.5\r\n2e1\t4\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            "1 -0.5\n20 4",
            "\u{feff}x,y\r\n1,-0.5\r\n20,4\r\n\r\n",
            "Matrix of run 7\n\na;b\n1;-0,5\n20;4;\n;;\n",
            "[[1, -0.5], [20, 4]]",
            "array([[ 1. , -0.5],\n       [20. ,  4. ]])",
            "[1 \u{2212}0.5; 20 4] # note",
            "\"1\",\"-0.5\"\r\"20\",\"4\"",
        ];
        for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
            let table = parse(bytes).unwrap();
            assert_eq!(
                (table.shape, table.values.iter().collect()),
                (vec![2, 2], vec![1.0, -0.5, 20.0, 4.0])
            );
        }
    }

    #[test]
    fn mistakes_name_their_line() {
        let error = |text: &str| parse(text.as_bytes()).err().unwrap().to_string();
        assert!(error("1 2\n3 x").contains("line 2 has \"x\""));
        assert!(error("1 x 3\n4 5 6").contains("line 1 has \"x\""));
        assert!(error("1 2\n\n3").contains("line 3 has a row of 1"));
        assert!(error("1,,2\n3,,4").contains("line 1 has an empty cell"));
        assert!(error("only words").contains("no row of numbers"));
    }
}
