//! Parquet's mix of run lengths and bit packing, in which it stores dictionary keys and which rows are NULL.
//!
//! <https://parquet.apache.org/docs/file-format/data-pages/encodings/#RLE>

/// As many groups as a header of one byte can count.
const MOST_PACKED: u8 = 63;

/// Eight values.
#[derive(Clone, Copy)]
enum Group {
    Same(u16),
    /// Side by side, the first in the lowest bits.
    Packed(u128),
}

/// Appends `keys`, each of which fits into `width` bits.
pub fn keys(keys: &[u16], width: usize, output: &mut Vec<u8>) {
    let packed = |keys: &[u16]| Group::Packed(keys.iter().rfold(0, |bits, &key| bits << width | u128::from(key)));
    let group = |keys: &[u16; 8]| if *keys == [keys[0]; 8] { Group::Same(keys[0]) } else { packed(keys) };
    let (whole, rest) = keys.as_chunks();
    write(whole.iter().map(group).chain((!rest.is_empty()).then(|| packed(rest))), width, output);
}

/// Appends a bitmap whose spare bits are 0.
pub fn bits(bitmap: &[u8], count: usize, output: &mut Vec<u8>) {
    let group = |(at, &byte): (usize, &u8)| match byte {
        0 | u8::MAX if at < count / 8 => Group::Same(u16::from(byte & 1)),
        _ => Group::Packed(byte.into()),
    };
    write(bitmap.iter().enumerate().map(group), 1, output);
}

/// Appends one value `count` times.
pub fn run(value: u16, count: usize, width: usize, output: &mut Vec<u8>) {
    varint(count << 1, output);
    output.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8)]);
}

fn write(groups: impl Iterator<Item = Group>, width: usize, output: &mut Vec<u8>) {
    let (mut same, mut packed_header) = (None, None);
    let end_run =
        |same: Option<(u16, usize)>, output: &mut _| same.map(|(value, count)| run(value, count, width, output));
    for group in groups {
        match group {
            Group::Same(value)
                if let Some((own, count)) = &mut same
                    && *own == value =>
            {
                *count += 8
            }
            Group::Same(value) => {
                end_run(same.replace((value, 8)), output);
                packed_header = None;
            }
            Group::Packed(bits) => {
                end_run(same.take(), output);
                let header = packed_header.filter(|&at: &usize| output[at] >> 1 < MOST_PACKED).unwrap_or_else(|| {
                    output.push(1);
                    output.len() - 1
                });
                output[header] += 2;
                // A copy of a fixed length is no call.
                output.extend_from_slice(&bits.to_le_bytes());
                output.truncate(output.len() + width - size_of_val(&bits));
                packed_header = Some(header);
            }
        }
    }
    end_run(same, output);
}

fn varint(mut number: usize, output: &mut Vec<u8>) {
    while number >= 0x80 {
        output.push(number as u8 | 0x80);
        number >>= 7;
    }
    output.push(number as u8);
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_example_of_the_specification() {
        let mut output = Vec::new();
        super::keys(&[0, 1, 2, 3, 4, 5, 6, 7], 3, &mut output);
        assert_eq!(output, [1 << 1 | 1, 0b1000_1000, 0b1100_0110, 0b1111_1010]);
    }
}
