//! The `ImageDescription` tag, in the dialects of ImageJ, OME and tifffile.

use std::str::FromStr;

pub enum Description {
    /// Lines of `key=value`.
    ImageJ(String),
    /// OME-XML.
    Ome(String),
    /// The JSON in which tifffile records the shape of an array.
    Shaped(serde_json::Value),
    Other,
}

impl Description {
    pub fn new(text: String) -> Self {
        if text.starts_with("ImageJ=") || text.starts_with("SCIFIO=") {
            Self::ImageJ(text)
        } else if text.contains("<OME") || text.contains(":OME ") {
            Self::Ome(text)
        } else {
            serde_json::from_str(&text).map_or(Self::Other, Self::Shaped)
        }
    }

    /// The elements with a name, in OME-XML.
    pub fn elements(&self, name: &str) -> Vec<Self> {
        let Self::Ome(text) = self else { return Vec::new() };
        let tags = text.split('<').filter_map(|rest| rest.split('>').next());
        let has_name = |tag: &&str| {
            tag.split([' ', '\t', '\r', '\n', '/']).next().and_then(|own| own.rsplit(':').next())
                == Some(name)
        };
        tags.filter(has_name).map(|tag| Self::Ome(tag.into())).collect()
    }

    /// The value of one of ImageJ's keys, or of the first OME attribute with this name.
    pub fn get<T: FromStr>(&self, key: &str) -> Option<T> {
        let value = match self {
            Self::ImageJ(text) => text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?,
            Self::Ome(text) => {
                let (start, _) = text
                    .match_indices(&format!("{key}="))
                    .find(|(start, _)| text[..*start].ends_with(char::is_whitespace))?;
                text[start..].split(['"', '\'']).nth(1)?
            }
            _ => return None,
        };
        value.trim().parse().ok()
    }
}
