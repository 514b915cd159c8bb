//! Checks a module's PTX against the host's kernel descriptors, and rewrites it before the driver compiles it.
//!
//! The rewrite adds three things that neither rustc nor rust-cuda can emit: each entry's block size (`.maxntid`), so
//! that the driver allocates registers to fit it; a panic report in place of each `trap`, so that a panic does not
//! destroy the CUDA context; and indexed loads from the constant bank.

#![cfg_attr(not(feature = "cuda"), allow(dead_code))]

mod constants;
mod panics;
mod parse;
#[cfg(test)]
mod tests;

use std::ops::Range;

use cutex_device::__private::Kernel;

pub use self::parse::{Function, Ptx};

/// A range of the text, and its replacement.
type Edit = (Range<usize>, String);

/// What the host expects of a PTX entry.
pub struct Expected<'a> {
    name: &'a str,
    entry: &'a str,
    signature: u64,
    parameter_bytes: usize,
    threads: u32,
    min_blocks: u32,
}

impl From<&Kernel> for Expected<'static> {
    fn from(&Kernel { name, entry, plan, parameter_bytes, .. }: &Kernel) -> Self {
        // PTX integers are signed, so the signature comment in the PTX has only the upper 63 bits.
        Self {
            name,
            entry,
            signature: plan.signature >> 1,
            parameter_bytes,
            threads: plan.threads(),
            min_blocks: plan.min_blocks,
        }
    }
}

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

fn check_entry<'p>(ptx: &'p Ptx<'_>, kernel: &Expected<'_>) -> Result<&'p Function<'p>, String> {
    let name = kernel.name;
    let entry = ptx.entry(kernel.entry).ok_or_else(|| format!("it has no kernel `{name}`"))?;
    if ptx.signature(entry) != Some(kernel.signature) {
        return Err(format!(
            "the kernel `{name}` has other arguments or options there, or lays a struct out otherwise (`#[repr(C)]` prevents that)"
        ));
    }
    if entry.parameters != [kernel.parameter_bytes] {
        return Err(format!(
            "the kernel `{name}` takes {:?} bytes there, and {} here",
            entry.parameters, kernel.parameter_bytes
        ));
    }
    Ok(entry)
}
