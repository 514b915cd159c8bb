//! Code that was written against the first release, and that must go on compiling. It uses the items whose lines in `api/`
//! have changed since then, which `api/released/1/widened.txt` lists.

use cutex::{Buffer1d, Buffer3d, Device};
use cutex_device::{AtomicInteger, Atomics, D1, Element, Shared};
use cutex_ops::tomo::{Cgls, Filter, Part, Projector, Sirt, Slabs};
use cutex_ops::{Error, Result};

/// The solvers are named with one lifetime, and no other parameter.
pub struct Solvers<'a>(pub Cgls<'a>, pub Sirt<'a>);

/// The old bound on the type is enough.
pub fn extremes<T: AtomicInteger + Element>(
    atomics: Atomics<D1, T>,
    shared: Shared<T, 4>,
    value: T,
) -> [T; 4] {
    [
        atomics.fetch_max(0u32, value),
        atomics.fetch_min(0u32, value),
        shared.fetch_max(0u32, value),
        shared.fetch_min(0u32, value),
    ]
}

/// The projector is behind a pointer, so that a generic parameter in its place would not be inferred.
pub fn solve(
    projector: &mut Box<Projector>,
    scan: &Buffer3d<f32>,
    volume: &mut Buffer3d<f32>,
) -> Result<f64> {
    Sirt::new(projector, scan)?.non_negative(true).step(volume)?;
    let read = |part: &Part, values: &mut [f32]| {
        let Part { planes, rows, .. } = part.clone();
        values.fill((planes.start + rows.start) as f32);
        Ok::<_, Error>(())
    };
    Slabs::default().fbp(projector, Filter::Ramp, None, read, |_, _| Ok(()))?;
    Slabs::default().forward(projector, read, |_, _| Ok(()))?;
    let mut solver: Cgls<'_> = Cgls::new(projector, scan, volume)?;
    let _: &Buffer3d<f32> = solver.volume();
    Cgls::step(&mut solver)
}

#[test]
fn borrowed_memory_is_still_checked() {
    fn has_traits<Solver: Send + Sync + std::fmt::Debug, Value: Send + Sync + Clone + Eq>() {}
    has_traits::<Cgls<'static>, Part>();
    has_traits::<Sirt<'static>, Part>();
    // SAFETY: a null address is refused before it is used.
    assert!(unsafe { Buffer1d::<f32>::from_raw(&Device::cpu(), 0, 1, 1) }.is_err());
}
