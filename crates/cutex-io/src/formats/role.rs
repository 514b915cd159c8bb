//! The roles of a scan's reference frames.

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Flat,
    Dark,
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Flat { "flat" } else { "dark" })
    }
}
