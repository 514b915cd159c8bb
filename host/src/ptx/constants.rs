//! Rewrites a kernel's PTX to read its `#[constant]` arguments from the constant bank.
//!
//! Rust has only generic pointers, so such a kernel converts the address of its parameter with `cvta.param`, and its
//! loads take the same path as global loads. If that address and those derived from it are used only for loads, this
//! pass removes the conversion and turns each load into `ld.param`. Otherwise the kernel is left unchanged.

use std::collections::HashSet;

use super::parse::{Edit, Function, Ptx, Word};

const CONVERSION: &str = "cvta.param.u64";

pub fn load_from_bank(ptx: &Ptx<'_>, entry: &Function<'_>) -> Vec<Edit> {
    if ptx.find_word(entry, CONVERSION).is_empty() {
        return Vec::new();
    }
    let statements = ptx.statements(entry);
    let addresses = derived_registers(&statements);
    let uses = statements.iter().filter(|words| words.iter().any(|word| addresses.contains(word.text)));
    let edits: Option<Vec<_>> = uses.map(|words| rewrite(words, &addresses, entry)).collect();
    edits.into_iter().flatten().flatten().collect()
}

/// The registers whose values derive from the result of `cvta.param`, through arithmetic and moves.
fn derived_registers<'a>(statements: &[Vec<Word<'a>>]) -> HashSet<&'a str> {
    let mut addresses = HashSet::new();
    loop {
        let count = addresses.len();
        for words in statements {
            let [opcode, result, operands @ ..] = &words[..] else { continue };
            let passes_on =
                ["add.", "mad.", "mov.", "selp."].iter().any(|name| opcode.text.starts_with(name));
            if opcode.text == CONVERSION
                || passes_on && operands.iter().any(|word| addresses.contains(word.text))
            {
                addresses.insert(result.text);
            }
        }
        if addresses.len() == count {
            return addresses;
        }
    }
}

/// Returns the edit for a statement that uses one of the addresses, or `Some(None)` if it needs no edit. Returns `None`
/// if the statement requires a generic address.
fn rewrite(words: &[Word<'_>], addresses: &HashSet<&str>, entry: &Function<'_>) -> Option<Option<Edit>> {
    let (opcode, operands) = words.split_first()?;
    let replace = |text: String| Some(Some((opcode.start..opcode.start + opcode.text.len(), text)));
    let has_address = |words: &[Word<'_>]| words.iter().any(|word| addresses.contains(word.text));
    let parts: Vec<_> = opcode.text.split('.').collect();
    if let ["ld", qualifiers @ ..] = &parts[..] {
        // A generic load has only vector and type qualifiers (`v2`, `f32`), the only ones whose second character is a
        // digit.
        let is_generic = qualifiers.iter().all(|part| part.as_bytes().get(1).is_some_and(u8::is_ascii_digit));
        let bracket = operands.iter().position(|word| word.text == "[")?;
        let is_plain = is_generic && !has_address(&operands[..bracket]);
        return replace(opcode.text.replacen("ld", "ld.param", 1)).filter(|_| is_plain);
    }
    if operands.iter().any(|word| word.text == "{") {
        return None;
    }
    let is_address: Vec<_> = operands.split(|word| word.text == ",").map(has_address).collect();
    match (parts[0], &is_address[..]) {
        ("cvta", [true, true]) if opcode.text == CONVERSION => replace("mov.u64".into()),
        ("mov", [true, false]) if operands.last()?.text == format!("{}_param_0", entry.name) => Some(None),
        ("mov", [true, true])
        | ("add", [true, true, false] | [true, false, true])
        | ("mad", [true, false, false, true])
        | ("selp", [true, true, true, false])
        | ("setp", [false, true, true]) => Some(None),
        _ => None,
    }
}
