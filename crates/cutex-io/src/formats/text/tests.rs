use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::parse;

#[test]
fn every_spelling_gives_the_same_table() {
    let utf16: Vec<u8> = "\u{feff}1\t-0.5\r\n2e1\t4\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "1 -0.5\n20 4",
        "\u{feff}x,y\r\n1,-0.5\r\n20,4\r\n\r\n",
        "Matrix of run 7\n\na;b\n1;-0,5\n20;4;\n;;\n",
        "[[1, -0.5], [20, 4]]",
        "# size [px]\nx [px];y [px]\n1;-0,5\n20;4",
        "array([[ 1. , -0.5],\n       [20. ,  4. ]])",
        "[1 \u{2212}0.5; 20 4] # note",
        "\"1\",\"-0.5\"\r\"20\",\"4\"",
    ];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        assert_eq!(parse(bytes).unwrap(), ([2, 2], vec![1.0, -0.5, 20.0, 4.0]));
    }
}

#[test]
fn a_printed_list_is_one_row() {
    assert_eq!(parse(b"[0.  1.5 3.\n 4.5]\n").unwrap(), ([1, 4], vec![0.0, 1.5, 3.0, 4.5]));
}

#[test]
fn mistakes_name_their_line() {
    let error = |text: &str| parse(text.as_bytes()).err().unwrap().to_string();
    assert!(error("1 2\n3 x").contains("line 2 has \"x\""));
    assert!(error("1 x 3\n4 5 6").contains("line 1 has \"x\""));
    assert!(error("1 2\n\n3").contains("line 3 has a row of 1"));
    assert!(error("1,,2\n3,,4").contains("line 1 has an empty cell"));
    for slip in ["1.5x,2\n3,4", "NA,2\n3,4", "1.5f\n2", "O.5\n2", "l.5\n2", "n/a\n2", "1,(3)\n2,4"] {
        assert!(error(slip).contains("line 1 has"));
    }
    assert!(error("#N/A,2\n3,4").contains("line 1 has the spreadsheet error #N/A"));
    assert!(error("only words").contains("no row of numbers"));
}

/// A random table, and one of the ways to write it.
fn draw(rng: &mut Pcg64) -> ([usize; 2], Vec<f64>, String) {
    let shape = [rng.random_range(1..6), rng.random_range(1..6)];
    let value = |_| {
        let digits = f64::from(rng.random_range(-99_999..100_000));
        digits * *[0.0, 1.0, 0.25, 1e-3, 1e-30, 1e20].choose(rng).unwrap()
    };
    let values: Vec<_> = (0..shape[0] * shape[1]).map(value).collect();
    let end = *["\n", "\r\n", "\r", "\n\n", " \n", " # 1, 2\n"].choose(rng).unwrap();
    // What stands before a table, before a row, between cells, after a row, and after the table.
    let styles = [
        ["", "", " ", end, ""],
        ["", "  ", "   ", end, ""],
        ["\u{feff}", "", ",", end, ",,\n"],
        ["first,second\n", "", ", ", end, ""],
        ["# made in 2020\n\n", "", "\t", end, ""],
        ["", "", ";", end, ""],
        ["", "\"", "\",\"", "\"\r\n", ""],
        ["[", "[", ", ", "],", "]"],
        ["array([", " [", ",  ", "],\n", "])"],
        ["[", "", " ", ";", "]"],
    ];
    let [head, before, between, after, tail] = *styles.choose(rng).unwrap();
    let has_decimal_commas = shape[1] > 1 && [";", "\t"].contains(&between) && rng.random();
    let mut text = head.to_owned();
    for row in values.chunks(shape[1]) {
        let cell = |value: &f64| {
            let forms =
                [format!("{value}"), format!("{value:e}"), format!("{value:+E}"), format!("{value:?}")];
            forms.choose(rng).unwrap().replace('.', if has_decimal_commas { "," } else { "." })
        };
        text += &[before, &row.iter().map(cell).collect::<Vec<_>>().join(between), after].concat();
    }
    (shape, values, text + tail)
}

#[test]
fn random_tables_are_read_back() {
    for seed in 0..5000 {
        let (shape, values, text) = draw(&mut Pcg64::seed_from_u64(seed));
        assert_eq!(
            parse(text.as_bytes()).map_err(|error| error.to_string()),
            Ok((shape, values)),
            "{text:?}"
        );
    }
}

#[test]
fn damaged_text_is_refused_or_a_whole_table() {
    let pieces: Vec<&[u8]> =
        b"[|]|(|)|{|,|;|\t| |\n|\r|#|\"|-|.|e|7|x|nan|#N/A|array(|\xff\xfe|\xe2\x88\x92|\xe2|\0"
            .split(|&byte| byte == b'|')
            .collect();
    let mut read = 0;
    for seed in 0..20_000 {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mut bytes = draw(rng).2.into_bytes();
        for _ in 0..rng.random_range(1..5) {
            let start = rng.random_range(0..=bytes.len());
            let end = bytes.len().min(start + *[0, 0, 1, 3, 20].choose(rng).unwrap());
            bytes.splice(start..end, pieces.choose(rng).unwrap().iter().copied());
        }
        match parse(&bytes) {
            Ok(([rows, columns], values)) => {
                assert!(rows > 0 && rows * columns == values.len(), "{}", bytes.escape_ascii());
                read += 1;
            }
            Err(error) => {
                let message = error.to_string();
                assert!(message.starts_with("line ") || message.contains("no row of numbers"), "{message}");
            }
        }
    }
    assert!((1000..19_000).contains(&read), "{read} were read");
}

#[test]
fn a_word_among_the_numbers_is_never_passed_over() {
    for seed in 0..5000 {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let (_, _, mut text) = draw(rng);
        text = text.replace(" # 1, 2", "").replace("2020", "");
        let digits: Vec<_> = text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).collect();
        text.insert(digits.choose(rng).unwrap() + 1, 'O');
        assert!(parse(text.as_bytes()).is_err(), "{text:?}");
    }
}

#[test]
fn labelled_lines_give_their_values() {
    for text in ["Proj\tAngle(deg)\r\n1:\t0.000\r\n2:\t-0.5\r\n", "  0: 0\n  1: -0,5"] {
        assert_eq!(parse(text.as_bytes()).unwrap(), ([2, 1], vec![0.0, -0.5]));
    }
    assert!(parse(b"1:\t0\n3:\t1").unwrap_err().to_string().contains("label 3"));
    assert!(parse(b"0:180").is_err());
}
