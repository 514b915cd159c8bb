use cutex_device::*;

static MODULE: Module = unsafe { Module::new("ui", "") };

// The launch has a type parameter of this name, so there the argument would be plain numbers.
struct CutexDevice;

trait Pick {
    type Is: KernelArg;
}

impl Pick for CutexDevice {
    type Is = Slice1d<'static, u8>;
}

#[kernel]
fn forge(_at: Thread1d, _values: <CutexDevice as Pick>::Is)
where
    CutexDevice: Pick,
{
}

fn main() {}
