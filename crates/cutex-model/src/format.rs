//! Texel formats, and what one stored channel means.

use half::f16;

use crate::srgb;

/// How one channel is stored and read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Channel {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    F16,
    F32,
    Unorm8,
    Snorm8,
    Unorm16,
    Snorm16,
    Srgb8,
}

impl Channel {
    /// Every variant, in order of discriminant.
    pub const ALL: [Self; 13] = {
        use Channel::*;
        [U8, I8, U16, I16, U32, I32, F16, F32, Unorm8, Snorm8, Unorm16, Snorm16, Srgb8]
    };

    /// The size of one stored channel, in bytes.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::Unorm8 | Self::Snorm8 | Self::Srgb8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Unorm16 | Self::Snorm16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
        }
    }

    /// Whether reads return integers, which cannot be filtered.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::U8 | Self::I8 | Self::U16 | Self::I16 | Self::U32 | Self::I32)
    }

    /// Decodes stored bits as an unfiltered read does, into an integer or the bits of an `f32`.
    #[inline(always)]
    pub fn decode(self, stored: u32) -> u32 {
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::I32 | Self::F32 => stored,
            Self::I8 => stored as i8 as u32,
            Self::I16 => stored as i16 as u32,
            Self::F16 => widen_half(stored as u16),
            Self::Unorm8 => (stored as f32 / 255.0).to_bits(),
            Self::Unorm16 => (stored as f32 / 65535.0).to_bits(),
            Self::Snorm8 => (f32::from(stored as i8) / 127.0).max(-1.0).to_bits(),
            Self::Snorm16 => (f32::from(stored as i16) / 32767.0).max(-1.0).to_bits(),
            Self::Srgb8 => srgb::decode(stored as u8).to_bits(),
        }
    }

    /// The numeric value that an unfiltered read of the stored bits returns.
    #[inline(always)]
    pub fn value(self, stored: u32) -> f64 {
        let bits = self.decode(stored);
        match self {
            Self::U8 | Self::U16 | Self::U32 => f64::from(bits),
            Self::I8 | Self::I16 | Self::I32 => f64::from(bits as i32),
            _ => f64::from(f32::from_bits(bits)),
        }
    }

    /// The smallest and largest finite values that a read can return.
    #[inline(always)]
    pub fn range(self) -> [f64; 2] {
        match self {
            Self::U8 => [0.0, 255.0],
            Self::I8 => [-128.0, 127.0],
            Self::U16 => [0.0, 65535.0],
            Self::I16 => [-32768.0, 32767.0],
            Self::U32 => [0.0, u32::MAX.into()],
            Self::I32 => [i32::MIN.into(), i32::MAX.into()],
            Self::F16 => [-65504.0, 65504.0],
            Self::F32 => [f32::MIN.into(), f32::MAX.into()],
            Self::Unorm8 | Self::Unorm16 | Self::Srgb8 => [0.0, 1.0],
            Self::Snorm8 | Self::Snorm16 => [-1.0, 1.0],
        }
    }

    /// The stored bits whose [`value`](Self::value) is nearest to `value`.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u32 {
        let scale = match self {
            Self::F32 => return (value as f32).to_bits(),
            Self::F16 => return f16::from_f64_const(value).to_bits().into(),
            Self::Srgb8 => return srgb::encode(value as f32).into(),
            Self::Unorm8 => 255.0,
            Self::Snorm8 => 127.0,
            Self::Unorm16 => 65535.0,
            Self::Snorm16 => 32767.0,
            _ => 1.0,
        };
        let [low, high] = self.range();
        let scaled = value.clamp(low, high) * scale;
        let rounded = (scaled + 0.5f64.copysign(scaled)) as i64;
        rounded as u32 & (u32::MAX >> (32 - 8 * self.bytes()))
    }
}

/// The hardware keeps a NaN's sign and payload, and leaves a signalling NaN signalling.
#[inline(always)]
fn widen_half(bits: u16) -> u32 {
    if bits & 0x7fff > 0x7c00 {
        u32::from(bits & 0x8000) << 16 | 0x7f80_0000 | u32::from(bits & 0x3ff) << 13
    } else {
        f16::from_bits(bits).to_f32_const().to_bits()
    }
}

/// A texel: 1, 2 or 4 channels of one kind, or the 3 that BC6H decodes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// The kind of the channels.
    pub channel: Channel,
    /// The number of channels.
    pub channels: usize,
}

impl Format {
    /// The size of one stored texel, in bytes.
    pub const fn bytes(self) -> usize {
        self.channel.bytes() * self.channels
    }

    /// The kind of one channel. The last of two or four sRGB channels is alpha, which is linear.
    #[inline(always)]
    pub const fn channel_at(self, index: usize) -> Channel {
        if matches!(self.channel, Channel::Srgb8) && index > 0 && index + 1 == self.channels {
            Channel::Unorm8
        } else {
            self.channel
        }
    }

    /// The stored bits of each channel of the texel that `bytes` starts with.
    #[inline(always)]
    pub fn unpack(self, bytes: &[u8]) -> [u32; 4] {
        let bytes = &bytes[..self.bytes()];
        let mut stored = [0; 4];
        for (c, channel) in stored.iter_mut().enumerate().take(self.channels) {
            *channel = match self.channel.bytes() {
                1 => bytes[c].into(),
                2 => u16::from_le_bytes([bytes[2 * c], bytes[2 * c + 1]]).into(),
                _ => u32::from_le_bytes([bytes[4 * c], bytes[4 * c + 1], bytes[4 * c + 2], bytes[4 * c + 3]]),
            };
        }
        stored
    }

    /// Decodes a stored texel as an unfiltered read does. Absent channels read as 0.
    #[inline(always)]
    pub fn decode(self, stored: [u32; 4]) -> [u32; 4] {
        let mut lanes = [0; 4];
        for (c, lane) in lanes.iter_mut().enumerate().take(self.channels) {
            *lane = self.channel_at(c).decode(stored[c]);
        }
        lanes
    }
}
