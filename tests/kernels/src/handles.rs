//! Handles as arguments, as fields and in tables.

use cutex_device::*;

#[kernel(for T in [f32, [f32; 4]])]
pub fn shift<T: Filterable>(at: Thread2d, image: Texture2d<T>, by: [f32; 2], out: Out2d<T::Value>) {
    let [x, y] = at.center();
    out.set(at, image.sample([x + by[0], y + by[1]]));
}

#[kernel]
pub fn fill_volume(at: Thread3d, volume: Surface3d<[f32; 4]>, tag: f32) {
    let [x, y, z] = at.position();
    volume.write(at, [x as f32, y as f32, z as f32, tag]);
}

#[kernel]
pub fn read_volume(at: Thread3d, volume: Texture3d<[f32; 4]>, out: Out3d<[f32; 4]>) {
    out.set(at, volume.sample(at.center()));
}

#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Particles<'a> {
    pub position: LinearTexture<'a, [f32; 4]>,
    pub mass: LinearTexture<'a, f32>,
}

#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Simulation<'a> {
    pub flag: u8,
    pub particles: Particles<'a>,
    pub scale: f64,
    pub order: LinearTexture<'a, u32>,
    pub out: Out1d<'a, f32>,
}

#[kernel]
pub fn sorted_moments<'a>(at: Thread1d, simulation: Simulation<'a>) {
    let Simulation { flag, particles, scale, order, out } = simulation;
    let index = order.fetch(at);
    out.set(
        at,
        particles.position.fetch(index)[2] * particles.mass.fetch(index) * scale as f32 + f32::from(flag),
    );
}

#[kernel]
pub fn count_up(at: Thread1d, out: Out1d<f32>) {
    out.set(at, at.position() as f32);
}

#[kernel]
pub fn double(at: Thread1d, density: Texture1d<f32>, out: Out1d<f32>) {
    out.set(at, 2.0 * density.sample(at.center()));
}

#[kernel]
pub fn by_parity(
    at: Thread1d,
    even: Texture1d<f32>,
    odd: Texture1d<f32>,
    table: Table<Texture1d<f32>>,
    out: Out1d<[f32; 2]>,
) {
    let chosen = if at.position().is_multiple_of(2) { even } else { odd };
    out.set(at, [chosen.sample(0.5), table.read(at.position() % table.size()).sample(0.5)]);
}

#[kernel]
pub fn write_through_table(at: Thread1d, table: Table<Surface1d<u32>>) {
    if let Some(surface) = table.get(at.position() % 4) {
        surface.write(at.position() / 4, at.position());
    }
}

#[kernel]
pub fn by_channels(
    at: Thread1d,
    one: Texture1d<f32>,
    two: Texture1d<[f32; 2]>,
    four: Texture1d<[f32; 4]>,
    out: Out1d<f32>,
) {
    let value = match at.position() % 3 {
        0 => one.sample(0.5),
        1 => two.sample(0.5)[1],
        _ => four.sample(0.5)[3],
    };
    out.set(at, value);
}

#[kernel(for T in [f32, [f16; 4]])]
pub fn poke<T: Storable>(_at: Thread1d, row: Surface2d<T>, x: i32, value: T) {
    row.write([x, 0], value);
}

#[kernel]
pub fn sizes(
    at: Thread1d,
    layers: Texture<Layered2d, f32>,
    mipmap: MipmapTexture<D2, f32>,
    surface: Surface1d<u8>,
    out: Out1d<[u32; 7]>,
) {
    let ([x, y, count], [width, height]) = (layers.size(), mipmap.level_size(2));
    out.set(at, [x, y, count, mipmap.levels(), width, height, surface.size()]);
}

#[kernel]
pub fn next_level(at: Thread2d, from: Surface2d<f32>, to: Surface2d<f32>) {
    let [x, y] = at.position().map(|i| 2 * i);
    to.write(at, from.read([x, y]).max(from.read([x + 1, y + 1])));
}
