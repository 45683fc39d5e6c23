//! Measures text as it will stand in a JSON reply, whose size is limited.

/// The length of `text` once it is escaped as a JSON string.
pub fn encoded_len(text: &str) -> usize {
    // Summed in small blocks of narrow integers, which the compiler vectorises.
    let block = |bytes: &[u8]| usize::from(bytes.iter().map(|&byte| width(byte)).sum::<u16>());
    text.as_bytes().chunks(4096).map(block).sum()
}

/// The longest start of `text` that takes at most `room` bytes once it is escaped.
pub fn fit(text: &str, room: usize) -> &str {
    let mut used = 0;
    let overflow = text.bytes().position(|byte| {
        used += usize::from(width(byte));
        used > room
    });
    overflow.map_or(text, |end| &text[..text.floor_char_boundary(end)])
}

fn width(byte: u8) -> u16 {
    let short = matches!(byte, b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c);
    1 + u16::from(short) + 5 * u16::from(byte < 0x20 && !short)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_agree_with_the_json_encoder() {
        let text: String = ('\0'..='\u{200}').collect();
        assert_eq!(encoded_len(&text), serde_json::to_string(&text).unwrap().len() - 2);
    }

    #[test]
    fn a_cut_keeps_whole_characters() {
        assert_eq!(fit("a\né", 4), "a\n");
        assert_eq!(fit("a\né", 5), "a\né");
    }
}
