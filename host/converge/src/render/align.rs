//! Lines up the `=` of neighbouring HCL attributes, as `tofu fmt` does. The library that prints HCL does not.

use unicode_segmentation::UnicodeSegmentation;

/// A line that holds one whole attribute or object entry.
struct Assignment<'a> {
    /// With its indentation.
    key: &'a str,
    value: &'a str,
}

impl<'a> Assignment<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let indent = line.len() - line.trim_start().len();
        let (key, rest) = line.split_at(indent + key_length(&line[indent..])?);
        let value = rest.strip_prefix(" = ")?;
        let goes_on = value.ends_with(['{', '[', '(']);
        (!goes_on).then_some(Self { key, value })
    }

    /// HCL counts what a reader sees as one character, and a quotation mark is always one by itself.
    fn width(&self) -> usize {
        let parts = self.key.split('"');
        parts.map(|part| part.graphemes(true).count() + 1).sum::<usize>() - 1
    }
}

/// The bytes of the identifier or quoted string that `text` starts with.
fn key_length(text: &str) -> Option<usize> {
    if !text.starts_with('"') {
        return text.find(' ');
    }
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (_, b'\\') => _ = bytes.next(),
            (at, b'"') => return Some(at + 1),
            _ => {}
        }
    }
}

/// `text` has no comment and no string of several lines.
pub(super) fn align(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| (line, Assignment::parse(line))).collect();
    let mut aligned = String::new();
    for run in lines.chunk_by(|(_, one), (_, next)| one.is_some() && next.is_some()) {
        let widest = run.iter().filter_map(|(_, assignment)| assignment.as_ref()).map(Assignment::width).max();
        for (line, assignment) in run {
            match assignment.as_ref().zip(widest) {
                Some((assignment, widest)) => {
                    let padding = " ".repeat(widest - assignment.width());
                    aligned += &format!("{}{padding} = {}", assignment.key, assignment.value);
                }
                None => aligned += line,
            }
            aligned.push('\n');
        }
    }
    aligned
}

#[cfg(test)]
mod tests {
    use super::align;

    #[test]
    fn neighbours_line_up_and_a_value_of_several_lines_parts_them() {
        let cases = [
            ("a = 1\nlong = 2\n\nb = 3\n", "a    = 1\nlong = 2\n\nb = 3\n"),
            (
                "a = 1\ntags = {\n  \"k\" = \"{\"\n  \"key\" = 1\n}\n",
                "a = 1\ntags = {\n  \"k\"   = \"{\"\n  \"key\" = 1\n}\n",
            ),
            ("\"a = \\\"\" = 1\n\"b\" = 2\n", "\"a = \\\"\" = 1\n\"b\"      = 2\n"),
            ("\"e\u{301}\" = 1\n\"ab\" = 2\n", "\"e\u{301}\"  = 1\n\"ab\" = 2\n"),
            ("l = [\n  \"a = b\",\n  \"long = b\"\n]\n", "l = [\n  \"a = b\",\n  \"long = b\"\n]\n"),
        ];
        for (text, aligned) in cases {
            assert_eq!(align(text), aligned);
        }
    }
}
