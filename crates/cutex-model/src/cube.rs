//! The faces of a cubemap, in the order +x, -x, +y, -y, +z, -z.

/// For each face, the axis and the sign of its columns and of its rows.
const FACES: [[(usize, i32); 2]; 6] = [
    [(2, -1), (1, -1)],
    [(2, 1), (1, -1)],
    [(0, 1), (2, 1)],
    [(0, 1), (2, -1)],
    [(0, 1), (1, -1)],
    [(0, -1), (1, -1)],
];

/// Projects a direction whose largest component is 1 or -1 onto a face, and returns the face and the coordinates on it.
/// Ties go to z, then y.
pub(crate) fn project(direction: [f32; 3]) -> (usize, [f32; 2]) {
    let [x, y, z] = direction.map(f32::abs);
    let major = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    let face = 2 * major + usize::from(direction[major] < 0.0);
    (face, FACES[face].map(|(axis, sign)| direction[axis] * sign as f32))
}

/// Maps an index that is at most one texel outside a face to the face and texel that it refers to.
/// Returns `None` beyond a corner.
pub(crate) fn across_edge(face: usize, index: [i32; 2], size: u32) -> Option<(usize, [i32; 2])> {
    let size = size as i32;
    let outside = match index.map(|i| (0..size).contains(&i)) {
        [true, true] => return Some((face, index)),
        [false, false] => return None,
        [inside, _] => usize::from(inside),
    };
    // The texel's centre on a cube that spans -size..size, folded over the edge.
    let mut centre = [0; 3];
    centre[face / 2] = if face.is_multiple_of(2) { size - 1 } else { 1 - size };
    for (i, (axis, sign)) in index.into_iter().zip(FACES[face]) {
        centre[axis] = sign * (2 * i + 1 - size);
    }
    let major = FACES[face][outside].0;
    let neighbour = 2 * major + usize::from(centre[major] < 0);
    Some((neighbour, FACES[neighbour].map(|(axis, sign)| (sign * centre[axis] + size - 1) / 2)))
}
