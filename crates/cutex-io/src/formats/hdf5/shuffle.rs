//! Reverses the transpositions that are applied to numbers so that they compress better.

/// Reverses the byte shuffle, which stores the first bytes of all elements, then their second bytes, and so on. Bytes
/// that do not make a whole element stay at the end.
pub fn unshuffle_bytes(shuffled: &[u8], element: usize, out: &mut [u8]) {
    let count = shuffled.len() / element;
    for (byte, plane) in shuffled.chunks_exact(count.max(1)).take(element).enumerate() {
        out.chunks_exact_mut(element).zip(plane).for_each(|(out, &value)| out[byte] = value);
    }
    out[count * element..].copy_from_slice(&shuffled[count * element..]);
}

/// Reverses the bit shuffle, which does the same for bits, starting with the lowest bit of the first byte. The number
/// of elements is a multiple of 8.
pub fn unshuffle_bits(shuffled: &[u8], element: usize, out: &mut [u8]) {
    let groups = shuffled.len() / element / 8;
    for (byte, planes) in shuffled.chunks_exact(8 * groups.max(1)).take(element).enumerate() {
        for (group, out) in out.chunks_exact_mut(8 * element).enumerate() {
            let rows = u64::from_le_bytes(std::array::from_fn(|bit| planes[bit * groups + group]));
            out.chunks_exact_mut(element)
                .zip(transpose(rows).to_le_bytes())
                .for_each(|(out, value)| out[byte] = value);
        }
    }
}

/// Transposes a matrix of 8 x 8 bits, by swapping the off-diagonal blocks of the sizes 1, 2 and 4.
fn transpose(matrix: u64) -> u64 {
    let swaps = [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)];
    swaps.into_iter().fold(matrix, |matrix, (distance, mask)| {
        let difference = (matrix ^ matrix >> distance) & mask;
        matrix ^ difference ^ difference << distance
    })
}
