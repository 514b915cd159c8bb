//! Memory whose element type is known only at run time.

use cutex_device::math::{from_f16, to_f16};
use cutex_device::{KernelArg, f16};

const ALMOST_ONE: f64 = 1.0 - 1e-9;

/// The types of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, KernelArg)]
#[repr(u32)]
pub enum Scalar {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

/// The address of an array's first element, with its type.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Elements {
    address: u64,
    scalar: Scalar,
}

impl Elements {
    /// # Safety
    ///
    /// In every launch that receives the result, the offsets that the kernel computes from its other arguments address
    /// only aligned elements of this type on that device, and those stay allocated until the kernel finishes. If the
    /// array is an output, no two threads access the same element, and nothing else accesses it during the launch.
    pub unsafe fn new(address: u64, scalar: Scalar) -> Self {
        Self { address, scalar }
    }

    #[inline(always)]
    fn at<T>(self, offset: i64) -> *mut T {
        self.address.wrapping_add_signed(offset) as *mut T
    }

    /// # Safety
    ///
    /// An element lies `offset` bytes from the first.
    #[inline(always)]
    pub(super) unsafe fn read(self, offset: i64) -> f64 {
        // SAFETY: as the caller promises.
        unsafe {
            match self.scalar {
                Scalar::F64 => self.at::<f64>(offset).read(),
                Scalar::F32 => self.at::<f32>(offset).read().into(),
                _ => self.read_any(offset),
            }
        }
    }

    /// Reads an element of any type. This is not inlined, because it would be copied into each of a kernel's loops.
    #[inline(never)]
    unsafe fn read_any(self, offset: i64) -> f64 {
        // SAFETY: the caller guarantees that the element exists, and it is read as its own type.
        unsafe {
            match self.scalar {
                Scalar::Bool => f64::from(u8::from(self.at::<u8>(offset).read() != 0)),
                Scalar::U8 => self.at::<u8>(offset).read().into(),
                Scalar::I8 => self.at::<i8>(offset).read().into(),
                Scalar::U16 => self.at::<u16>(offset).read().into(),
                Scalar::I16 => self.at::<i16>(offset).read().into(),
                Scalar::U32 => self.at::<u32>(offset).read().into(),
                Scalar::I32 => self.at::<i32>(offset).read().into(),
                Scalar::U64 => self.at::<u64>(offset).read() as f64,
                Scalar::I64 => self.at::<i64>(offset).read() as f64,
                Scalar::F16 => from_f16(self.at::<f16>(offset).read()).into(),
                Scalar::F32 => self.at::<f32>(offset).read().into(),
                Scalar::F64 => self.at::<f64>(offset).read(),
            }
        }
    }

    /// The element at an offset, in an array of `f64`.
    #[inline(always)]
    pub(super) fn double(self, offset: i64) -> *mut f64 {
        assert!(self.scalar == Scalar::F64);
        self.at(offset)
    }

    /// Integers round half away from zero and saturate, as SciPy's do. As in SciPy, a boolean is true if the magnitude
    /// is at least 1, but here with a tolerance for rounding errors.
    ///
    /// # Safety
    ///
    /// An element lies `offset` bytes from the first, and no other thread accesses it.
    #[inline(always)]
    pub(super) unsafe fn write(self, offset: i64, value: f64) {
        let rounded = value + 0.5f64.copysign(value);
        // SAFETY: the caller guarantees that the element exists, and it is written as its own type.
        unsafe {
            match self.scalar {
                Scalar::Bool => self.at::<u8>(offset).write(u8::from(value.abs() >= ALMOST_ONE)),
                Scalar::U8 => self.at::<u8>(offset).write(rounded as u8),
                Scalar::I8 => self.at::<i8>(offset).write(rounded as i8),
                Scalar::U16 => self.at::<u16>(offset).write(rounded as u16),
                Scalar::I16 => self.at::<i16>(offset).write(rounded as i16),
                Scalar::U32 => self.at::<u32>(offset).write(rounded as u32),
                Scalar::I32 => self.at::<i32>(offset).write(rounded as i32),
                Scalar::U64 => self.at::<u64>(offset).write(rounded as u64),
                Scalar::I64 => self.at::<i64>(offset).write(rounded as i64),
                Scalar::F16 => self.at::<f16>(offset).write(to_f16(value as f32)),
                Scalar::F32 => self.at::<f32>(offset).write(value as f32),
                Scalar::F64 => self.at::<f64>(offset).write(value),
            }
        }
    }
}
