//! Message framing on stdio: one per line, or each after a `Content-Length` header.

use std::io::{self, BufRead, Read};

use crate::api::MAX_REQUEST_BYTES;

const MAX_HEADERS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StdioFraming {
    Line,
    Length,
}

#[derive(Debug, PartialEq)]
pub struct StdioFrame {
    pub framing: StdioFraming,
    /// The body, or why it could not be read. Either way the next frame can be read.
    pub body: Result<Vec<u8>, String>,
}

impl StdioFraming {
    pub fn wrap(self, body: &str) -> String {
        match self {
            StdioFraming::Line => format!("{body}\n"),
            StdioFraming::Length => format!("Content-Length: {}\r\n\r\n{body}", body.len()),
        }
    }
}

fn too_long_message() -> String {
    format!("a message may be {MAX_REQUEST_BYTES} bytes long, no more")
}

/// Reads and trims a line. Returns `None` at the end of input.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<Result<Vec<u8>, String>>> {
    let mut line = Vec::new();
    if input.take(MAX_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() > MAX_REQUEST_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Err(too_long_message())));
    }
    Ok(Some(Ok(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii().to_vec())))
}

fn header<'a>(line: &'a [u8], wanted: &str) -> Option<&'a str> {
    let (name, value) = str::from_utf8(line).ok()?.split_once(':')?;
    name.trim().eq_ignore_ascii_case(wanted).then(|| value.trim())
}

/// Also finds the header after the tail of an overlong body, so a bad length costs one message.
fn content_length(line: &[u8]) -> Option<&str> {
    const NAME: &str = "content-length";
    let start =
        line.iter().rposition(|&byte| byte == b':').and_then(|colon| colon.checked_sub(NAME.len()));
    let after_leftover_body =
        || header(&line[start?..], NAME).filter(|length| length.parse::<u64>().is_ok());
    header(line, NAME).or_else(after_leftover_body)
}

/// Returns `None` at the end of input.
pub fn read_frame(input: &mut impl BufRead) -> io::Result<Option<StdioFrame>> {
    loop {
        let Some(line) = read_line(input)? else { return Ok(None) };
        match line {
            Ok(line) if line.is_empty() || header(&line, "content-type").is_some() => {}
            Ok(ref line) if let Some(length) = content_length(line) => {
                return Ok(Some(StdioFrame {
                    framing: StdioFraming::Length,
                    body: read_body(input, length)?,
                }));
            }
            body => return Ok(Some(StdioFrame { framing: StdioFraming::Line, body })),
        }
    }
}

fn read_body(input: &mut impl BufRead, length: &str) -> io::Result<Result<Vec<u8>, String>> {
    let Ok(length) = length.parse::<u64>() else {
        return Ok(Err("Content-Length must be a number of bytes".to_owned()));
    };
    for _ in 0..MAX_HEADERS {
        if read_line(input)?.is_none_or(|line| line.is_ok_and(|line| line.is_empty())) {
            break;
        }
    }
    // Do not skip an absurd length: that would swallow every later message.
    if length > MAX_REQUEST_BYTES as u64 {
        if length <= 16 * MAX_REQUEST_BYTES as u64 {
            io::copy(&mut input.take(length), &mut io::sink())?;
        }
        return Ok(Err(too_long_message()));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Ok(body))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn bodies(mut input: &[u8]) -> Vec<Option<String>> {
        let frames = std::iter::from_fn(|| read_frame(&mut input).unwrap());
        frames
            .map(|frame| frame.body.ok().map(|body| String::from_utf8_lossy(&body).into()))
            .collect()
    }

    #[test]
    fn a_bad_frame_spoils_nothing_after_it() {
        let long = "x".repeat(MAX_REQUEST_BYTES + 5);
        let input = format!(
            "{long}\n1\r\nContent-Length: lots\r\n\r\n2\n{}3\n",
            StdioFraming::Length.wrap(&long)
        );
        let expected = [None, Some("1"), None, Some("2"), None, Some("3")];
        assert_eq!(bodies(input.as_bytes()), expected.map(|body| body.map(String::from)));
    }

    #[test]
    fn other_headers_and_any_case_are_taken() {
        let input = b"content-type: a\r\ncontent-length:2\r\nX-Other: b\r\n\r\n{}";
        assert_eq!(bodies(input), [Some("{}".to_owned())]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn any_mix_of_framings_reads_back(messages in prop::collection::vec((any::<bool>(), "\\{\\PC{0,20}\\}"), 0..8)) {
            let framing = |by_line| if by_line { StdioFraming::Line } else { StdioFraming::Length };
            let input: String = messages.iter().map(|(by_line, body)| framing(*by_line).wrap(body)).collect();
            let expected: Vec<_> = messages.into_iter().map(|(_, body)| Some(body)).collect();
            prop_assert_eq!(bodies(input.as_bytes()), expected);
        }
    }
}
