//! What each axis of an array is: `z`, `y` and `x` are space, `t` is time, and `c` is channels.

use cutex_data::Shape;

use crate::error::{Result, reading, refuse, require};
use crate::input::{Channels, Input};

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

impl Input {
    /// A letter for each of its [axes](Shape::axes), slowest first, such as `tzyx`. Three axes that the file does not name
    /// are `zyx`, and more have no letters.
    pub fn axis_letters(&self) -> Option<String> {
        let plane = &"yx"[2usize.saturating_sub(self.shape.axes().len())..];
        Some(format!("{}{plane}", self.metadata.letters.outer_of(&self.shape)?))
    }

    /// The lengths of its axes in space, slowest first.
    pub fn spatial_axes(&self) -> Vec<usize> {
        let letters = self.axis_letters().unwrap_or_default();
        let axes = letters.chars().zip(self.shape.axes());
        axes.filter(|(letter, _)| "zyx".contains(*letter)).map(|(_, &length)| length).collect()
    }

    /// Says what each axis is, slowest first: `z`, `y` and `x` are space, `t` is time, and `c` is channels.
    ///
    /// `y` and `x` come last, or before one more axis, which becomes the [channels](Shape::channels). The letter for the colours of a
    /// picture may be left out. For a hyperstack, the letters may also be in the order of its pages.
    pub fn with_axis_letters(self, letters: &str) -> Result<Self> {
        reading(&self.path.clone(), || self.name_axes(&letters.trim().to_ascii_lowercase()))
    }

    fn name_axes(mut self, letters: &str) -> anyhow::Result<Self> {
        let Some(AxisLetters { mut outer, mut last }) = AxisLetters::parse(letters) else {
            refuse!(
                InvalidArgument,
                "the axes '{letters}' must be yx, with any of t, z and c before it, or one of t and c after it. Of three \
                 axes in space, the slowest is z"
            )
        };
        let rank = self.shape.axes().len();
        let has_channels = self.shape.to_vec().len() > rank;
        if last.is_none() {
            outer = self.in_array_order(outer);
        }
        if self.channels == Channels::MayBeFrames && has_channels && last.is_none() && outer.len() + 1 == rank
        {
            self = self.channels_as_planes();
        } else if last.is_some() && !has_channels && outer.len() + 3 == rank {
            self = self.last_axis_as_channels();
        } else {
            require!(
                outer.len() + 2 == rank && (has_channels || last.is_none()),
                InvalidArgument,
                "it has the shape {}, and the axes '{letters}' do not have a letter for each length",
                self.shape
            );
            last = last.or(self.metadata.letters.last);
        }
        require!(
            last.is_none_or(|last| !outer.contains(last)),
            InvalidArgument,
            "it has channels besides the axes '{letters}'"
        );
        let is_colour = self.dtype == cutex_data::DType::U8 && matches!(self.shape.channels(), 3 | 4);
        last = last.filter(|&last| last != 'c' || !is_colour || self.metadata.letters.last.is_some());
        self.metadata.letters = AxisLetters { outer, last };
        self.channels = Channels::Declared;
        self.page_axes.clear();
        Ok(self)
    }

    /// Reorders letters that name a hyperstack's axes in the order of its pages. Any others are returned unchanged.
    fn in_array_order(&self, letters: String) -> String {
        let own = &self.metadata.letters;
        let known: String = own.outer.chars().chain(own.last).collect();
        if [letters.len(), known.len()] != [self.page_axes.len(); 2] {
            return letters;
        }
        known.chars().filter_map(|letter| letters.chars().nth(self.page_axes.find(letter)?)).collect()
    }
}
