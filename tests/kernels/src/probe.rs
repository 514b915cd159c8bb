//! One texture or surface operation for each query, for every kind and format.

use bytemuck::{Pod, Zeroable};
use cutex_device::*;

#[derive(Clone, Copy, Debug, Default, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Query {
    pub place: [f32; 3],
    pub layer: u32,
    pub lod: f32,
    pub dx: [f32; 3],
    pub dy: [f32; 3],
    pub index: [i32; 3],
}

/// The bytes of a value, padded with zeros.
pub type Answer = [u32; 4];

#[inline(always)]
fn answer<T: Pod>(value: T) -> Answer {
    let mut answer = Answer::default();
    bytemuck::bytes_of_mut(&mut answer)[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    answer
}

/// A texture kind, with functions that extract its coordinate and its index from a query.
pub trait Probed: Kind {
    type Index: Index<Self::Rank>;
    fn coordinate(query: &Query) -> Self::Coordinate;
    fn index(query: &Query) -> Self::Index;
}

macro_rules! probed {
    ($($kind:ty, |$q:ident| $coordinate:expr;)*) => {$(
        impl Probed for $kind {
            type Index = <<$kind as Kind>::Rank as Rank>::Of<i32>;

            #[inline(always)]
            fn coordinate($q: &Query) -> Self::Coordinate {
                $coordinate
            }

            #[inline(always)]
            fn index(query: &Query) -> Self::Index {
                <$kind as Kind>::Rank::trim(query.index)
            }
        }
    )*};
}
probed! {
    D1, |q| q.place[0];
    D2, |q| D2::trim(q.place);
    D3, |q| q.place;
    Layered1d, |q| (q.place[0], q.layer);
    Layered2d, |q| (D2::trim(q.place), q.layer);
    Cube, |q| q.place;
    LayeredCube, |q| (q.place, q.layer);
}

/// Calls a macro with the kinds and texel types that are tested: every texel type in 2D, and every channel type in each
/// other kind, with channel counts that vary from kind to kind.
#[macro_export]
macro_rules! for_probed_types {
    ($callback:ident) => {
        $crate::for_probed_types!(@ $callback
            flat: (D2 1 2 4) (D2 2 4 1) (D2 4 1 2) (D1 1 2 4) (D3 4 1 2) (Layered1d 2 4 1) (Layered2d 1 2 4);
            cube: (Cube 4 1 2) (LayeredCube 2 4 1));
    };
    (@ $callback:ident $($group:ident: $(($kind:ident $a:tt $b:tt $c:tt))*);*) => {
        $callback! {$($group: $(
            ($kind, $crate::texel!($a f32)), ($kind, $crate::texel!($b f16)), ($kind, Srgb<$crate::texel!($c u8)>),
            ($kind, Norm<$crate::texel!($a u8)>), ($kind, Norm<$crate::texel!($b i8)>),
            ($kind, Norm<$crate::texel!($c u16)>), ($kind, Norm<$crate::texel!($a i16)>),
            ($kind, $crate::texel!($b u8)), ($kind, $crate::texel!($c i8)), ($kind, $crate::texel!($a u16)),
            ($kind, $crate::texel!($b i16)), ($kind, $crate::texel!($c u32)), ($kind, $crate::texel!($a i32))
        ),*;)*}
    };
}

#[macro_export]
macro_rules! texel {
    (1 $channel:ty) => {
        $channel
    };
    ($count:tt $channel:ty) => {
        [$channel; $count]
    };
}

/// Calls a macro with the compressed texels that are probed: all of them in 2D, and a few in each other kind.
#[macro_export]
macro_rules! for_compressed_types {
    ($callback:ident $($before:tt)*) => {
        $callback! {
            $($before)*
            planar: Bc1, Srgb<Bc1>, Bc2, Srgb<Bc2>, Bc3, Srgb<Bc3>, Bc4, Bc4Signed, Bc5, Bc5Signed, Bc6h, Bc6hSigned, Bc7, Srgb<Bc7>;
            layered: Bc1, Bc5Signed, Srgb<Bc7>;
            cube: (Cube, Bc3), (Cube, Bc6h), (LayeredCube, Bc4), (LayeredCube, Srgb<Bc1>);
        }
    };
}

macro_rules! kernels {
    (flat: $(($fk:ty, $ft:ty)),*; cube: $(($ck:ty, $ct:ty)),*;) => {
        for_compressed_types!(kernels flat: $(($fk, $ft)),*; cube: $(($ck, $ct)),*;);
    };
    (
        flat: $(($fk:ty, $ft:ty)),*; cube: $(($ck:ty, $ct:ty)),*;
        planar: $($planar:ty),*; layered: $($layered:ty),*; cube: $(($bk:ty, $bt:ty)),*;
    ) => {
        gathered!($($planar),*);

        #[kernel(for T in [$($planar),*])]
        pub fn gather_compressed<T: Gathered>(at: Thread1d, texture: Texture2d<T>, channel: u32, queries: Slice1d<Query>, out: Out1d<Answer>) {
            out.set(at, answer(T::gather(texture, channel, D2::coordinate(&queries.read(at)))));
        }

        #[kernel(for (K, T) in [$(($fk, $ft)),*, $((D2, $planar)),*, $((Layered2d, $layered)),*])]
        pub fn in_texels<K: Probed + Flat, T: Texel>(at: Thread1d, texture: Texture<K, T>, fetch: bool, queries: Slice1d<Query>, out: Out1d<Answer>) {
            let query = queries.read(at);
            out.set(at, answer(if fetch { texture.fetch(K::index(&query)) } else { texture.sample(K::coordinate(&query)) }));
        }

        #[kernel(for (K, T) in [$(($fk, $ft)),*, $(($ck, $ct)),*, $((D2, $planar)),*, $((Layered2d, $layered)),*, $(($bk, $bt)),*])]
        pub fn normalized<K: Probed, T: Texel>(at: Thread1d, texture: Texture<K, T, Normalized>, queries: Slice1d<Query>, out: Out1d<Answer>) {
            out.set(at, answer(texture.sample(K::coordinate(&queries.read(at)))));
        }

        #[kernel(for (K, T) in [$(($fk, $ft)),*, $(($ck, $ct)),*, $((D2, $planar)),*, $((Layered2d, $layered)),*, $(($bk, $bt)),*])]
        pub fn mipmapped<K: Probed, T: Texel>(at: Thread1d, texture: MipmapTexture<K, T>, gradients: bool, queries: Slice1d<Query>, out: Out1d<Answer>) {
            let query = queries.read(at);
            let (coordinate, dx, dy) = (K::coordinate(&query), K::Vector::trim(query.dx), K::Vector::trim(query.dy));
            out.set(at, answer(if gradients { texture.sample_grad(coordinate, dx, dy) } else { texture.sample_lod(coordinate, query.lod) }));
        }

        /// Writes a pattern that depends on the index alone, or reads.
        #[kernel(for (K, T) in [$(($fk, $ft)),*, $(($ck, $ct)),*])]
        pub fn surface<K: Probed, T: Texel>(at: Thread1d, surface: Surface<K, T::Stored>, write: bool, queries: Slice1d<Query>, out: Out1d<Answer>) {
            let query = queries.read(at);
            if write {
                let [x, y, z] = query.index.map(i32::cast_unsigned);
                let seed = (x ^ y << 11 ^ z << 22).wrapping_add(1).wrapping_mul(0x9e37_79b9);
                let pattern = [seed, !seed, seed >> 3, seed << 5];
                surface.write(K::index(&query), bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&pattern)[..size_of::<T::Stored>()]));
            } else {
                out.set(at, answer(surface.read(K::index(&query))));
            }
        }
    };
}

macro_rules! planar_kernels {
    ($($texel:ty),*) => {
        #[kernel(for (T, C) in [$(($texel, Texels), ($texel, Normalized)),*])]
        pub fn gather<T: Gathered, C: Coordinates>(at: Thread1d, texture: Texture2d<T, C>, channel: u32, queries: Slice1d<Query>, out: Out1d<Answer>) {
            out.set(at, answer(T::gather(texture, channel, D2::coordinate(&queries.read(at)))));
        }

        #[kernel(for T in [$($texel),*])]
        pub fn linear_memory<T: Texel>(at: Thread1d, texture: LinearTexture<T>, queries: Slice1d<Query>, out: Out1d<Answer>) {
            out.set(at, answer(texture.fetch(queries.read(at).index[0])));
        }
    };
}

/// Calls a macro with the texel types that are tested with gather and with textures over buffers.
#[macro_export]
macro_rules! for_buffer_texels {
    ($callback:ident) => {
        $callback!(
            f32,
            [f32; 4],
            [f16; 2],
            Srgb<[u8; 4]>,
            Norm<u8>,
            Norm<[i8; 4]>,
            Norm<[u16; 2]>,
            Norm<i16>,
            [u8; 4],
            i8,
            u16,
            [i16; 2],
            [u32; 2],
            [i32; 4]
        );
    };
}
for_buffer_texels!(planar_kernels);

pub trait Gathered: Texel {
    fn gather<C: Coordinates>(
        texture: Texture2d<Self, C>,
        channel: u32,
        place: [f32; 2],
    ) -> [Self::Scalar; 4];
}

macro_rules! gathered {
    ($($texel:ty),*) => {$(
        impl Gathered for $texel {
            #[inline(always)]
            #[allow(clippy::modulo_one)]
            fn gather<C: Coordinates>(texture: Texture2d<Self, C>, channel: u32, place: [f32; 2]) -> [Self::Scalar; 4] {
                const COUNT: usize = size_of::<<$texel as Texel>::Value>() / size_of::<<$texel as Texel>::Scalar>();
                match channel {
                    0 => texture.gather::<0>(place),
                    1 => texture.gather::<{ 1 % COUNT }>(place),
                    2 => texture.gather::<{ 2 % COUNT }>(place),
                    _ => texture.gather::<{ COUNT - 1 }>(place),
                }
            }
        }
    )*};
}
for_buffer_texels!(gathered);
for_probed_types!(kernels);

/// Exact linear and cubic samples.
#[kernel(for (K, C) in [(D1, Texels), (D2, Texels), (D3, Texels), (Layered2d, Texels), (D2, Normalized)])]
pub fn filters<K: Probed + Flat, C: Coordinates>(
    at: Thread1d,
    texture: Texture<K, f32, C>,
    queries: Slice1d<Query>,
    out: Out1d<[f32; 2]>,
) {
    let coordinate = K::coordinate(&queries.read(at));
    out.set(at, [texture.sample_exact(coordinate), texture.sample_cubic(coordinate)]);
}
