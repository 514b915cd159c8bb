//! The race detector, which compares each access with earlier accesses to the same element. It observes a launch's
//! blocks one after another, and likewise the threads of each phase.
//!
//! Two accesses are concurrent if they come from different blocks, or from different threads in the same phase.

use std::format;
use std::string::String;

use rustc_hash::FxHashMap;

use crate::view::Checked;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// A write that stores the bits that the element already holds.
    Rewrite,
    AtomicLoad,
    AtomicSwap,
    AtomicUpdate,
}

#[derive(Clone, Copy)]
pub struct Access {
    /// The position of the thread's first element.
    pub thread: [u32; 3],
    /// Whether the access is made between phases. On a GPU every thread makes such an access,
    /// concurrently with the next phase.
    pub is_whole_block: bool,
    pub kind: AccessKind,
}

#[derive(Clone, Copy)]
struct RecordedAccess {
    access: Access,
    phase: u32,
}

/// For one class of accesses: the latest access, and an earlier one that was concurrent with it. If any earlier access
/// of the class is concurrent with a new one, then one of these two is.
type History = [Option<RecordedAccess>; 2];

#[derive(Default)]
struct Element {
    reads: History,
    writes: History,
    /// Changes by atomic operations, and atomic loads.
    updates: History,
    loads: History,
}

pub struct Races {
    /// The elements that a block covers along each axis, and the rank of the launch.
    span: [u32; 3],
    axes: usize,
    phase: u32,
    shared: FxHashMap<u64, Element>,
    global: FxHashMap<u64, Element>,
}

impl AccessKind {
    fn verb(self) -> &'static str {
        match self {
            Self::Read | Self::AtomicLoad => "reads",
            Self::Write | Self::Rewrite => "writes",
            Self::AtomicSwap | Self::AtomicUpdate => "atomically changes",
        }
    }
}

impl Races {
    pub fn new(span: [u32; 3], axes: usize) -> Self {
        Self { span, axes, phase: 0, shared: FxHashMap::default(), global: FxHashMap::default() }
    }

    pub fn begin_block(&mut self) {
        self.shared.clear();
        self.phase = 0;
    }

    pub fn end_phase(&mut self) {
        self.phase = self.phase.wrapping_add(1);
    }

    /// Adds an access to its element's history, or returns an error message if the access is a race or an invalid read.
    pub fn record(
        &mut self,
        memory: Checked,
        address: u64,
        index: [u32; 3],
        access: Access,
    ) -> Result<(), String> {
        let (span, phase, kind) = (self.span, self.phase, access.kind);
        let is_other_block = |past: &RecordedAccess| {
            (0..3).any(|axis| past.access.thread[axis] / span[axis] != access.thread[axis] / span[axis])
        };
        let is_concurrent = |past: &RecordedAccess| {
            let is_same_thread = past.access.thread == access.thread && !past.access.is_whole_block;
            if is_same_thread { false } else { past.phase == phase || is_other_block(past) }
        };
        let (map, name, rank) = match memory {
            Checked::Shared => (&mut self.shared, "shared memory", 1),
            Checked::Scatter(rank) => (&mut self.global, "a `Scatter`", rank),
            Checked::Surface(rank) => (&mut self.global, "a surface", rank),
        };
        let element = map.entry(address).or_default();
        let Element { reads, writes, updates, loads } = &*element;
        let (index, verb, axes) = (&index[..rank], kind.verb(), self.axes);

        let rivals: &[&History] = match kind {
            AccessKind::Read => &[writes, updates],
            // Two writes of the same value give the same result in either order. For a `Scatter`, they are still
            // undefined behaviour.
            AccessKind::Rewrite if !matches!(memory, Checked::Scatter(_)) => &[reads, updates, loads],
            AccessKind::Write | AccessKind::Rewrite => &[writes, reads, updates, loads],
            AccessKind::AtomicLoad => &[writes],
            AccessKind::AtomicSwap | AccessKind::AtomicUpdate => &[writes, reads],
        };
        if let Some(past) =
            rivals.iter().flat_map(|history| history.iter().flatten()).find(|past| is_concurrent(past))
        {
            let (other, their_verb) = (&past.access.thread[..axes], past.access.kind.verb());
            let rival = match (past.access.is_whole_block, is_other_block(past)) {
                (true, _) => format!("the block at {other:?} {their_verb} between phases"),
                (_, true) => format!("the thread at {other:?}, of another block, {their_verb}"),
                _ => format!("the thread at {other:?} {their_verb} with no barrier between the two"),
            };
            return Err(format!("a race on {name}: it {verb} the element {index:?}, which {rival}"));
        }
        let needs_value =
            matches!(kind, AccessKind::Read | AccessKind::AtomicLoad | AccessKind::AtomicUpdate);
        match (memory, writes[0].or(updates[0])) {
            (Checked::Shared, None) if needs_value => {
                return Err(format!(
                    "it {verb} the element {index:?} of shared memory, which nothing has written"
                ));
            }
            (Checked::Surface(_), Some(past)) if needs_value => {
                return Err(format!(
                    "it reads the element {index:?} of a surface, which the thread at {:?} has written; a GPU may not see \
                     that before the next launch",
                    &past.access.thread[..axes]
                ));
            }
            _ => {}
        }

        let [latest, earlier] = match kind {
            AccessKind::Read => &mut element.reads,
            AccessKind::Write | AccessKind::Rewrite => &mut element.writes,
            AccessKind::AtomicLoad => &mut element.loads,
            AccessKind::AtomicSwap | AccessKind::AtomicUpdate => &mut element.updates,
        };
        // Keep an access from another block, because it is concurrent with every future access.
        if !earlier.as_ref().is_some_and(is_other_block) && latest.as_ref().is_some_and(is_concurrent) {
            *earlier = *latest;
        }
        *latest = Some(RecordedAccess { access, phase });
        Ok(())
    }
}
