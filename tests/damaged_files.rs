//! Fuzzes the file readers with seeded mutations of the files in `data/formats.zip`.
//!
//! A damaged file may be refused or read, but must not make cutex panic or allocate far more memory than the file could
//! fill. `CUTEX_FUZZ_ROUNDS` sets the mutations of each file, and `CUTEX_SEED` the first seed.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use cutex_io::data::{ArraySink, ArraySource};
use cutex_io::{IndexMap, Input, OpenOptions, Output};
use rand::prelude::*;
use rand_pcg::Pcg64;

/// The files have a few kilobytes, and the decoders' own buffers take some megabytes.
const MAX_ALLOCATION: usize = 256 << 20;
/// A sparse or compressed array may truly be huge, so only those up to this size are read.
const MAX_READ_BYTES: u64 = 1 << 20;

/// Seeds that give a TIFF page two widths, or an HDF5 chunk gigabytes.
const RARE: [u64; 4] = [760, 813, 1236, 5699];

static LARGEST_ALLOCATION: AtomicUsize = AtomicUsize::new(0);
static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Measuring;

#[global_allocator]
static ALLOCATOR: Measuring = Measuring;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's guarantees are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's guarantees are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller's guarantees are the same.
        unsafe { System.dealloc(address, layout) }
    }
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut Pcg64) {
    const INTEGERS: [u64; 10] = [0, 1, 2, 7, 255, 0x7fff, 0xffff, 0x7fff_ffff, 1 << 40, u64::MAX];
    const WORDS: [&str; 9] =
        ["0", "-1", "99999", "4294967296", "18446744073709551615", "1e999", "nan", "\"", "µ"];
    // Most of an HDF5 file is padding, so the position is chosen near a byte that is not zero.
    let used: Vec<_> = (0..bytes.len()).filter(|&index| bytes[index] != 0).collect();
    let digits: Vec<_> = used.iter().copied().filter(|&index| bytes[index].is_ascii_digit()).collect();
    let Some(&at) = used.choose(rng) else { return };
    let mut overwrite =
        |at: usize, new: &[u8]| bytes.iter_mut().skip(at).zip(new).for_each(|(old, new)| *old = *new);
    let (word, digit) = (WORDS.choose(rng).unwrap().as_bytes(), *digits.choose(rng).unwrap_or(&at));
    match rng.random_range(0..12) {
        0..3 => overwrite(at + rng.random_range(0..4), &[rng.random()]),
        3..7 => overwrite(at, &INTEGERS.choose(rng).unwrap().to_le_bytes()[..1 << rng.random_range(0..4)]),
        7 => {
            overwrite(at & !3, &[f32::NAN, f32::INFINITY, f32::MAX, -1.0].choose(rng).unwrap().to_le_bytes())
        }
        8 | 9 => overwrite(digit, word),
        10 => drop(bytes.splice(digit..=digit, word.iter().copied())),
        _ => bytes.truncate(at),
    }
}

fn read(input: &Input) -> Result<()> {
    if input.shape().bytes(input.dtype())? <= MAX_READ_BYTES {
        input.to_vec::<f64>()?;
    }
    Ok(())
}

/// Uses a file as the commands would. The seed chooses among the uses that come after reading.
fn use_file(name: &str, path: &Path, image: &Input, seed: u64) -> Result<()> {
    if name.starts_with("flirt") {
        IndexMap::flirt(image, image, path)?;
    } else if name.starts_with("itk") {
        if let IndexMap::Coordinates(map) = IndexMap::itk(image, image, &[path])? {
            read(&map)?;
        }
    } else if name.starts_with("scan") {
        let files = OpenOptions::default().open_scan(&[path], None, None)?;
        files.inputs().try_for_each(read)?;
        files.degrees()?;
    } else {
        let input = OpenOptions::default().text(name.ends_with("txt")).open(path)?;
        read(&input)?;
        let _ = input.clone().with_axis_letters(["tyx", "zyxc", "tzcyx"][seed as usize % 3]);
        let _ = IndexMap::world(&input, &input);
        if seed.is_multiple_of(8) && input.shape().bytes(input.dtype())? <= MAX_READ_BYTES {
            let output = Output::new(path.with_extension(["tif", "nii", "h5"][seed as usize % 3]))?;
            let writer = output.create(input.shape().clone(), input.dtype(), input.metadata().clone())?;
            let bytes = vec![0; input.shape().bytes(input.dtype())? as usize];
            let _ = writer.write(&input.shape().whole(), input.dtype(), &bytes);
        }
    }
    Ok(())
}

#[test]
fn damaged_files_cause_no_panic_and_no_huge_allocation() -> Result<()> {
    let setting = |name: &str, default: u64| std::env::var(name).map_or(Ok(default), |text| text.parse());
    let (first, rounds) = (setting("CUTEX_SEED", 0)?, setting("CUTEX_FUZZ_ROUNDS", 300)?);
    let folder = tempfile::tempdir()?;
    let mut archive = zip::ZipArchive::new(fs::File::open("data/formats.zip")?)?;
    archive.extract(&folder)?;
    let (image, damaged) = (cutex_io::open(folder.path().join("volume.nii"))?, folder.path().join("damaged"));

    // The readers turn a panic in another crate's decoder into an error. Only the hook sees one of cutex's own.
    std::panic::set_hook(Box::new(|panic| PANICS.lock().unwrap().push(panic.to_string())));
    let mut faults = Vec::new();
    for name in archive.file_names() {
        let original = folder.path().join(name);
        use_file(name, &original, &image, 0)?;
        let mut refusals = 0;
        for seed in (first..first + rounds).chain(RARE) {
            let (mut bytes, mut rng) = (fs::read(&original)?, Pcg64::seed_from_u64(seed));
            (0..rng.random_range(1..4)).for_each(|_| mutate(&mut bytes, &mut rng));
            fs::write(&damaged, bytes)?;
            LARGEST_ALLOCATION.store(0, Relaxed);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                use_file(name, &damaged, &image, seed)
            }));
            refusals += u64::from(matches!(outcome, Ok(Err(_))));
            let largest = LARGEST_ALLOCATION.load(Relaxed);
            let mut found = std::mem::take(&mut *PANICS.lock().unwrap());
            found.retain(|panic| outcome.is_err() || !panic.contains("/registry/"));
            found.extend((largest > MAX_ALLOCATION).then(|| format!("allocated {largest} bytes")));
            faults.extend(found.into_iter().map(|fault| format!("{name}, seed {seed}: {fault}")));
        }
        faults.extend((refusals == 0 && rounds >= 100).then(|| format!("no mutation of {name} was refused")));
    }
    drop(std::panic::take_hook());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}
