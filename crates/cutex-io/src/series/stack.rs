//! Reads the planes of many files as one array.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cutex_data::{DType, Part, Shape};

use crate::error::require;
use crate::input::{Input, Store};
use crate::parallel::{self, Task};

/// A series with more files than this opens each when it is read, to stay within the limit on open files.
const MAX_OPEN_FILES: usize = 64;

pub type Opener = Box<dyn Fn(&Path) -> Result<Input> + Send + Sync>;

struct Member {
    path: PathBuf,
    /// Its planes within the stack.
    planes: Range<usize>,
    plane: Plane,
    files: Vec<PathBuf>,
    open: Option<Input>,
}

/// The shape and the type of a plane, which must be the same in all files.
#[derive(PartialEq)]
struct Plane(Shape, DType);

impl Plane {
    fn of(input: &Input) -> Self {
        let [columns, rows, _] = input.shape.size();
        Self(input.shape.with_axes(&[rows, columns]), input.dtype)
    }
}

fn name(path: &Path) -> impl std::fmt::Display {
    path.file_name().unwrap_or_default().display()
}

fn open_member(opener: &Opener, path: &Path) -> Result<Input> {
    let open = || {
        let input = opener(path)?;
        input.shape.bytes(input.dtype)?;
        require!(input.shape.axes().len() <= 3, Unsupported, "it has a fourth dimension ({})", input.shape);
        anyhow::Ok(input)
    };
    open().with_context(|| format!("in {}", name(path)))
}

/// Opens files as a stack, in the given order. It has the metadata and the notes of the first.
pub fn stack(files: Vec<PathBuf>, opener: Opener) -> Result<Input> {
    let (first, stays_open) = (open_member(&opener, &files[0])?, files.len() <= MAX_OPEN_FILES);
    let mut slots: Vec<_> = files.iter().map(|_| None).collect();
    let tasks = files.into_iter().zip(&mut slots).map(|(path, slot)| -> Task {
        Box::new(|| {
            let input = open_member(&opener, &path)?;
            let (planes, plane, files) = (0..input.shape.size()[2], Plane::of(&input), input.files.clone());
            *slot = Some(Member { path, planes, plane, files, open: stays_open.then_some(input) });
            Ok(())
        })
    });
    parallel::run(tasks.collect())?;

    let mut members: Vec<_> = slots.into_iter().flatten().collect();
    let (mut planes, expected, first_path) = (0, Plane::of(&first), members[0].path.clone());
    for member in &mut members {
        let Plane(shape, dtype) = &member.plane;
        require!(
            member.plane == expected,
            Series,
            "its {} is {shape} {dtype}, and its {} is {} {}",
            name(&member.path),
            name(&first_path),
            expected.0,
            expected.1
        );
        member.planes = planes..planes + member.planes.len();
        planes = member.planes.end;
    }
    let [columns, rows, _] = first.shape.size();
    let files = members.iter().flat_map(|member| member.files.clone()).collect();
    let input =
        Input::new(first.shape.with_axes(&[planes, rows, columns]), first.dtype, Stack { members, opener });
    let mut metadata = first.metadata;
    // The position of one plane says nothing about the direction of the stack.
    metadata.placement = None;
    Ok(Input { chunking: first.chunking, metadata, notes: first.notes, files, ..input })
}

struct Stack {
    members: Vec<Member>,
    opener: Opener,
}

impl Stack {
    fn read_member(&self, member: &Member, part: &Part, out: &mut [u8]) -> Result<()> {
        let input = match &member.open {
            Some(input) => Cow::Borrowed(input),
            None => Cow::Owned(open_member(&self.opener, &member.path)?),
        };
        ensure!(Plane::of(&input) == member.plane, "{} has changed since it was opened", name(&member.path));
        input.read_stored(part, out).with_context(|| format!("in {}", name(&member.path)))
    }
}

impl Store for Stack {
    fn read(&self, shape: &Shape, part: &Part, mut out: &mut [u8]) -> Result<()> {
        let (all_bytes, mut tasks) = (out.len(), Vec::<Task>::new());
        let plane_bytes = all_bytes / part.planes.len();
        let first = self.members.partition_point(|member| member.planes.end <= part.planes.start);
        for member in self.members[first..].iter().take_while(|member| member.planes.start < part.planes.end)
        {
            let Range { start, end } = member.planes;
            let planes = part.planes.start.max(start) - start..part.planes.end.min(end) - start;
            let own;
            (own, out) = out.split_at_mut(planes.len() * plane_bytes);
            tasks
                .push(Box::new(move || self.read_member(member, &Part::new(planes, part.rows.clone()), own)));
        }
        // A file may have to decode a whole plane for a few rows of it.
        parallel::run_at_most(
            parallel::decoders(plane_bytes / part.rows.len() * shape.size()[1], all_bytes),
            tasks,
        )
    }
}
