use std::io::Cursor;
use std::path::PathBuf;

pub use anyhow::Result;
use cutex::{Buffer1d, Device, Element};
use rand::{Rng, SeedableRng};

pub struct Test {
    pub name: &'static str,
    pub body: fn(&Device) -> Result<()>,
    /// `gpu`, `cpu` or `deferred`: runs only on that device. `queued`: runs only on asynchronous devices. `alone`: runs
    /// while no other test does. `own`: gets a `Device` that no other test uses. `programs`: runs the built programs.
    /// `opengl`: needs EGL with NVIDIA's driver.
    pub marks: &'static [&'static str],
}

/// Defines test bodies, and lists them in `TESTS`.
macro_rules! tests {
    ($($(#[doc = $doc:literal])* $([$($mark:ident),*])? fn $name:ident($device:ident) $body:block)*) => {
        $(fn $name($device: &cutex::Device) -> anyhow::Result<()> {
            $body;
            Ok(())
        })*
        pub const TESTS: &[$crate::support::Test] = &[$($crate::support::Test {
            name: concat!(module_path!(), "::", stringify!($name)),
            body: $name,
            marks: &[$($(stringify!($mark)),*)?],
        }),*];
    };
}
pub(crate) use tests;

pub fn quick() -> bool {
    std::env::var_os("CUTEX_QUICK").is_some()
}

pub fn program(name: &str) -> PathBuf {
    let beside_tests = || std::env::current_exe().unwrap().ancestors().nth(2).unwrap().into();
    std::env::var_os("CUTEX_PROGRAMS")
        .map_or_else(beside_tests, PathBuf::from)
        .join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}

/// Values in `0..1`.
pub fn random(count: usize, seed: u64) -> Vec<f32> {
    rand_pcg::Pcg64::seed_from_u64(seed).random_iter().take(count).collect()
}

pub fn random_bits<T: Element>(count: usize, seed: u64) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    rand_pcg::Pcg64::seed_from_u64(seed).fill(bytemuck::cast_slice_mut::<T, u8>(&mut values));
    values
}

pub fn upload<T: Element>(device: &Device, values: &[T]) -> Result<Buffer1d<T>> {
    Ok(Buffer1d::from_slice(device, values.len(), values)?)
}

#[track_caller]
pub fn assert_same_bits<T: Element>(actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len());
    let differing =
        actual.iter().zip(expected).position(|(a, b)| bytemuck::bytes_of(a) != bytemuck::bytes_of(b));
    assert_eq!(differing, None, "the first element that differs");
}

/// Asserts a failure whose message has all these parts.
#[track_caller]
pub fn assert_fails<T, E: std::fmt::Display>(result: Result<T, E>, parts: &[&str]) {
    let Err(error) = result else { panic!("it succeeded, and should have said {parts:?}") };
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}\nshould have said {parts:?}");
}

pub struct Npz(zip::ZipArchive<Cursor<Vec<u8>>>);

impl Npz {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        Ok(Self(zip::ZipArchive::new(Cursor::new(bytes.to_vec()))?))
    }

    pub fn scipy() -> Result<Self> {
        Self::new(include_bytes!("../data/scipy.npz"))
    }

    pub fn names(&self, prefix: &str) -> Vec<String> {
        self.0
            .file_names()
            .filter(|name| name.starts_with(prefix))
            .map(|name| name.trim_end_matches(".npy").into())
            .collect()
    }

    /// An array's size, x first and padded to three axes, and its values.
    pub fn get<T: npyz::Deserialize>(&mut self, name: &str) -> Result<([usize; 3], Vec<T>)> {
        read_npy(self.0.by_name(&format!("{name}.npy"))?)
    }

    pub fn extract(&mut self, name: &str, to: &std::path::Path) -> Result<()> {
        std::io::copy(&mut self.0.by_name(&format!("{name}.npy"))?, &mut std::fs::File::create(to)?)?;
        Ok(())
    }
}

pub fn read_npy<T: npyz::Deserialize>(reader: impl std::io::Read) -> Result<([usize; 3], Vec<T>)> {
    let file = npyz::NpyFile::new(reader)?;
    let size =
        std::array::from_fn(|axis| file.shape().iter().rev().nth(axis).map_or(1, |&length| length as usize));
    Ok((size, file.into_vec()?))
}
