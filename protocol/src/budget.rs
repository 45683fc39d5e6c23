//! Measures text as it will stand in a JSON reply, whose size is limited.

/// The length of `text` once it is escaped as a JSON string.
pub fn encoded_len(text: &str) -> usize {
    // Summed as bytes, in blocks too small to overflow one, which the compiler vectorises.
    let block = |bytes: &[u8]| usize::from(bytes.iter().map(|&byte| growth(byte)).sum::<u8>());
    let (blocks, rest) = text.as_bytes().as_chunks::<32>();
    text.len() + blocks.iter().map(|bytes| block(bytes)).sum::<usize>() + block(rest)
}

/// The longest start of `text` that takes at most `room` bytes once it is escaped.
pub fn fit(text: &str, room: usize) -> &str {
    let mut used = 0;
    let overflow = text.bytes().position(|byte| {
        used += 1 + usize::from(growth(byte));
        used > room
    });
    overflow.map_or(text, |end| &text[..text.floor_char_boundary(end)])
}

/// How many bytes escaping adds to this one. Bytes 8 to 13 are `\b\t\n`, a vertical tab, and `\f\r`.
fn growth(byte: u8) -> u8 {
    let short = (byte == b'"') | (byte == b'\\') | ((byte.wrapping_sub(8) < 6) & (byte != 0x0b));
    if short { 1 } else { 5 * u8::from(byte < 0x20) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_agree_with_the_json_encoder() {
        let text: String = ('\0'..='\u{200}').collect();
        assert_eq!(encoded_len(&text), serde_json::to_string(&text).unwrap().len() - 2);
        assert_eq!(encoded_len(&"\0".repeat(100)), 600);
    }

    #[test]
    fn a_cut_keeps_whole_characters() {
        assert_eq!(fit("a\né", 4), "a\n");
        assert_eq!(fit("a\né", 5), "a\né");
    }
}
