use cutex_device::*;

static MODULE: Module = unsafe { Module::new("ui", "") };
static KEPT: std::sync::Mutex<Option<Slice1d<'static, f32>>> = std::sync::Mutex::new(None);

trait Pick<'t> {
    type Is;
}

impl<'t, T> Pick<'t> for T {
    type Is = Thread1d<'t>;
}

// The first parameter's type lets the body assume `'a: 'static`, and the launch has no such parameter.
#[kernel]
fn keep<'t, 'a>(_at: <&'static &'a () as Pick<'t>>::Is, values: Slice1d<'a, f32>) {
    *KEPT.lock().unwrap() = Some(values);
}

fn main() {}
