//! What each axis of an array is: `z`, `y` and `x` are space, `t` is time, and `c` is channels.

use cutex_data::Shape;

/// The letters of the axes besides the rows and the columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct AxisLetters {
    /// The axes before the rows, slowest first.
    pub outer: String,
    /// The axis after the columns, unless it is absent or holds the colours of a picture.
    pub last: Option<char>,
}

impl AxisLetters {
    /// Reads `yx`, with any of `t`, `z` and `c` before it, and at most one of `t` and `c` after it.
    pub fn parse(letters: &str) -> Option<Self> {
        let (outer, last) = letters.split_once("yx")?;
        let is_valid = |letter: char| "tzc".contains(letter) && letters.matches(letter).count() == 1;
        (last.len() <= 1 && last != "z" && outer.chars().chain(last.chars()).all(is_valid))
            .then(|| Self { outer: outer.into(), last: last.chars().next() })
    }

    /// The axes of a shape before its rows. Unless it has as many as there are letters, a single one is `z`.
    pub fn outer_of(&self, shape: &Shape) -> Option<&str> {
        match shape.axes().len().saturating_sub(2) {
            count if count == self.outer.len() => Some(&self.outer),
            0 => Some(""),
            1 => Some("z"),
            _ => None,
        }
    }

    /// The length of the axis with a letter, which is 1 if there is none.
    pub fn length(&self, shape: &Shape, letter: char) -> usize {
        let outer = self.outer_of(shape).and_then(|outer| outer.find(letter)).map(|axis| shape.axes()[axis]);
        outer.unwrap_or(1) * if self.last == Some(letter) { shape.channels() } else { 1 }
    }
}

/// Where a file stores each plane of an array, if its format has an order of axes.
pub(crate) struct PageOrder {
    /// The length of each outer axis, and the pages from one of its indices to the next.
    outer: Vec<(usize, usize)>,
    /// The pages from one channel to the next, if each has pages of its own.
    pub channel_stride: Option<usize>,
}

impl PageOrder {
    /// The planes as they are, with their channels interleaved.
    pub fn plain(shape: &Shape) -> Self {
        Self { outer: vec![(shape.size()[2], 1)], channel_stride: None }
    }

    /// `order` has the file's axes, slowest first.
    pub fn new(shape: &Shape, letters: &AxisLetters, order: &str) -> Self {
        let stride = |letter: char| {
            let faster = order.chars().skip_while(|&own| own != letter).skip(1);
            faster.map(|own| letters.length(shape, own)).product()
        };
        let outer =
            shape.axes().iter().copied().zip(letters.outer_of(shape).unwrap_or("").chars().map(stride));
        Self { outer: outer.collect(), channel_stride: letters.last.map(stride) }
    }

    /// The page of a plane, or of its first channel.
    pub fn page(&self, plane: usize) -> usize {
        let place = |(page, rest): (usize, usize), &(length, stride): &(usize, usize)| {
            (page + rest % length * stride, rest / length)
        };
        self.outer.iter().rev().fold((0, plane), place).0
    }

    pub fn is_plain(&self) -> bool {
        let is_dense = |pages: usize, &(length, stride): &(usize, usize)| {
            (length == 1 || stride == pages).then_some(pages * length)
        };
        self.channel_stride.is_none() && self.outer.iter().rev().try_fold(1, is_dense).is_some()
    }
}
