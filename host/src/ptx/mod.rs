//! Checks a module's PTX against the host's kernel descriptors, and rewrites it before the driver compiles it.
//!
//! The rewrite adds three things that neither rustc nor rust-cuda can emit: each entry's block size (`.maxntid`), so
//! that the driver allocates registers to fit it; a panic report in place of each `trap`, so that a panic does not
//! destroy the CUDA context; and indexed loads from the constant bank.

#![cfg_attr(not(feature = "cuda"), allow(dead_code))]

mod constants;
mod expected;
mod panics;
mod parse;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use self::expected::Expected;
use self::expected::check_entry;
use self::parse::Edit;
pub use self::parse::Ptx;

#[derive(Debug)]
pub struct Prepared {
    text: String,
    entries: Vec<Entry>,
    /// The names of the kernels that can report each panic number, in order of number.
    pub panic_kernels: Vec<String>,
}

#[derive(Debug)]
struct Entry {
    name: String,
    text: Range<usize>,
    /// Whether the entry uses a global variable, which it may share with other entries.
    bound: bool,
}

impl Prepared {
    /// Whether two entries must be compiled in one module, because each would otherwise get its own copy of a `static`.
    pub fn together(&self, first: &str, second: &str) -> bool {
        let bound = |name: &str| self.entries.iter().any(|entry| entry.name == name && entry.bound);
        first == second || (bound(first) && bound(second))
    }

    /// Returns the module's text with all other entries removed.
    pub fn with_entries(&self, names: &[&str]) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for entry in self.entries.iter().filter(|entry| !names.contains(&entry.name.as_str())) {
            text += &self.text[done..entry.text.start];
            done = entry.text.end;
        }
        text + &self.text[done..]
    }
}

/// Validates and rewrites a module. Its panic numbers start at `numbered + 1`.
pub fn prepare(text: &str, expected: &[Expected<'_>], numbered: usize) -> Result<Prepared, String> {
    if text.trim().is_empty() {
        return Err(
            "it was built without PTX: turn on the `cuda` feature of cutex, as a normal dependency".into()
        );
    }
    let ptx = Ptx::parse(text)?;
    let mut edits: Vec<Edit> = Vec::new();
    for kernel in expected {
        let entry = check_entry(&ptx, kernel)
            .map_err(|reason| format!("its PTX is stale: {reason}; build the PTX again"))?;
        let blocks = if kernel.min_blocks > 0 {
            format!(".minnctapersm {}\n", kernel.min_blocks)
        } else {
            String::new()
        };
        edits.push((
            entry.body.start..entry.body.start,
            format!(".maxntid {}, 1, 1\n{blocks}", kernel.threads),
        ));
        edits.extend(constants::load_from_bank(&ptx, entry));
    }

    let panic_kernels = panics::report_traps(&ptx, expected, numbered, &mut edits);

    edits.sort_by_key(|(range, _)| range.start);
    let moved = |at: usize| {
        edits
            .iter()
            .take_while(|(range, _)| range.start < at)
            .fold(at, |at, (range, new)| at + new.len() - range.len())
    };
    let bound = ptx.functions_using_globals();
    let entries = (ptx.functions.iter())
        .filter(|function| function.is_entry)
        .map(|entry| Entry {
            name: entry.name.into(),
            text: moved(entry.start)..moved(entry.body.end),
            bound: bound.contains(entry.name),
        })
        .collect();
    let (mut prepared, mut done) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        prepared += &text[done..range.start];
        prepared += &replacement;
        done = range.end;
    }
    Ok(Prepared { text: prepared + &text[done..], entries, panic_kernels })
}
