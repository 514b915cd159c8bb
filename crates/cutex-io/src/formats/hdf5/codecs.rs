//! The decompressors that HDF5's filters use. Each fills its output exactly.

use anyhow::{Context, Result, ensure};

pub type Codec = fn(&[u8], &mut [u8]) -> Result<()>;

fn check(length: usize, out: &[u8]) -> Result<()> {
    ensure!(length == out.len(), "a block decodes to {length} bytes, and should have {}", out.len());
    Ok(())
}

pub fn lz4(packed: &[u8], out: &mut [u8]) -> Result<()> {
    check(lz4_flex::block::decompress_into(packed, out).map_err(anyhow::Error::msg)?, out)
}

pub fn zstd(packed: &[u8], out: &mut [u8]) -> Result<()> {
    check(zstd::bulk::decompress_to_buffer(packed, out)?, out)
}

pub fn zlib(packed: &[u8], out: &mut [u8]) -> Result<()> {
    let mut stream = flate2::Decompress::new(true);
    let status = stream.decompress(packed, out, flate2::FlushDecompress::Finish)?;
    ensure!(status == flate2::Status::StreamEnd, "a deflate stream does not end with its block");
    check(stream.total_out() as usize, out)
}

/// LZF, which ships with h5py. A control byte starts either a run of literals or a copy of earlier output.
pub fn lzf(mut packed: &[u8], out: &mut [u8]) -> Result<()> {
    let mut decode = || {
        let mut filled = 0;
        while let Some(control) = packed.split_off_first().map(|&control| usize::from(control)) {
            if control < 32 {
                out.get_mut(filled..filled + control + 1)?.copy_from_slice(packed.split_off(..control + 1)?);
                filled += control + 1;
                continue;
            }
            let length = 2 + if control >> 5 == 7 {
                7 + usize::from(*packed.split_off_first()?)
            } else {
                control >> 5
            };
            let distance = ((control & 31) << 8 | usize::from(*packed.split_off_first()?)) + 1;
            let window = out.get_mut(filled.checked_sub(distance)?..filled + length)?;
            (distance..window.len()).for_each(|index| window[index] = window[index - distance]);
            filled += length;
        }
        Some(filled)
    };
    check(decode().context("an LZF stream is damaged")?, out)
}

/// Takes `length` bytes from the front of a stream.
pub fn take<'a>(stream: &mut &'a [u8], length: usize) -> Result<&'a [u8]> {
    stream.split_off(..length).context("a compressed chunk is cut short")
}
