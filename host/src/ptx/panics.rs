//! Replaces each `trap`, which would destroy the CUDA context, with a write to the queue's report word.
//!
//! Many queues share a module, so an entry that can panic takes the address of its queue's report word as a second
//! parameter. The functions that it calls cannot read its parameters, so for them it first stores the address in shared
//! memory.

use std::collections::HashSet;

use super::expected::Expected;
use super::parse::{Edit, Ptx};

const PARAMETER: &str = ", .param .u64 cutex_report";
const SHARED: &str = "\n.shared .align 16 .b8 cutex_shared_report[16];\n";
const PUBLISH: &str = "
{
.reg .pred %cutex_first;
.reg .b32 %cutex_thread;
.reg .b64 %cutex_address;
mov.u32 %cutex_thread, %tid.x;
setp.eq.u32 %cutex_first, %cutex_thread, 0;
ld.param.u64 %cutex_address, [cutex_report];
@%cutex_first st.shared.u64 [cutex_shared_report], %cutex_address;
barrier.sync 0;
}
";

fn insert(at: usize, text: impl Into<String>) -> Edit {
    (at..at, text.into())
}

/// Adds the edits that replace the traps. For each panic number after `numbered`, returns the kernels that can report
/// it.
pub fn report_traps(
    ptx: &Ptx<'_>,
    kernels: &[Expected<'_>],
    numbered: usize,
    edits: &mut Vec<Edit>,
) -> Vec<String> {
    // An indirect call may call any function.
    let indirect =
        ptx.functions.iter().filter(|function| !ptx.find_word(function, ".callprototype").is_empty());
    let indirect: Vec<_> = indirect.flat_map(|function| ptx.callers(function)).collect();

    let mut panic_kernels = Vec::new();
    let (mut reporting, mut publishing) = (HashSet::new(), HashSet::new());
    for function in &ptx.functions {
        let traps = ptx.find_word(function, "trap");
        if traps.is_empty() {
            continue;
        }
        let mut callers = ptx.callers(function);
        if !function.is_entry {
            callers.extend(&indirect);
        }
        let reaching: Vec<_> = kernels.iter().filter(|kernel| callers.contains(&kernel.entry)).collect();
        if reaching.is_empty() {
            continue;
        }
        reporting.extend(reaching.iter().map(|kernel| kernel.entry));
        if !function.is_entry {
            publishing.extend(reaching.iter().map(|kernel| kernel.entry));
        }
        let mut names: Vec<_> = reaching.iter().map(|kernel| kernel.name).collect();
        names.sort_unstable();
        panic_kernels.push(names.join("` or `"));

        let (space, name) =
            if function.is_entry { ("param", "cutex_report") } else { ("shared", "cutex_shared_report") };
        let number = numbered + panic_kernels.len();
        edits.extend(traps.into_iter().map(|trap| (trap, "bra $cutex_panic".to_owned())));
        edits.push(insert(
            function.body.end - 1,
            format!(
                "ret;\n$cutex_panic:\n{{\n.reg .b64 %cutex_address;\nld.{space}.u64 %cutex_address, [{name}];\n\
                 st.volatile.global.u32 [%cutex_address], {number};\n}}\nexit;\n"
            ),
        ));
    }

    if !publishing.is_empty() {
        edits.insert(0, insert(ptx.header_end, SHARED));
    }
    for entry in reporting.into_iter().filter_map(|name| ptx.entry(name)) {
        edits.push(insert(entry.parameters_end, PARAMETER));
        if publishing.contains(entry.name) {
            // This edit must come first, in case the body starts with a `trap`.
            edits.insert(0, insert(entry.body.start + 1, PUBLISH));
        }
    }
    panic_kernels
}
