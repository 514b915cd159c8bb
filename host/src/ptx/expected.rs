//! Checks a PTX entry against the host's descriptor of its kernel.

use cutex_device::__private::Kernel;

use super::parse::{Function, Ptx};

/// What the host expects of a PTX entry.
pub struct Expected<'a> {
    pub(super) name: &'a str,
    pub(super) entry: &'a str,
    pub(super) signature: u64,
    pub(super) parameter_bytes: usize,
    pub(super) threads: u32,
    pub(super) min_blocks: u32,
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

pub fn check_entry<'p>(ptx: &'p Ptx<'_>, kernel: &Expected<'_>) -> Result<&'p Function<'p>, String> {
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
