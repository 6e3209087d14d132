//! Assembles a text from the elements that hold its parts. Pure.
//!
//! Most toolkits give an element's own text, with a placeholder for each child. Chromium makes a
//! child of every run of text instead.

use super::node::{Node, Nodes, State};
use crate::api::Role;

/// The placeholder for a child element in its parent's text.
pub const CHILD_MARK: char = '\u{fffc}';
const MAX_DEPTH: usize = 256;

/// The text of the whole subtree, with a line for each block and a tab between a row's cells.
pub fn whole(node: &Node, nodes: &Nodes) -> String {
    let mut text = String::new();
    Walk { nodes, with_blocks: true, depth: 0 }.write(node, &mut text);
    text.trim_end_matches('\n').to_owned()
}

/// The node's own text and that of its links, without nested blocks and controls.
pub fn own(node: &Node, nodes: &Nodes) -> String {
    let mut text = String::new();
    Walk { nodes, with_blocks: false, depth: 0 }.write(node, &mut text);
    text
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    nodes: &'a Nodes,
    with_blocks: bool,
    depth: usize,
}

fn end_word(out: &mut String) {
    out.extend(out.ends_with(|c: char| !c.is_whitespace()).then_some(' '));
}

fn end_line(out: &mut String) {
    out.truncate(out.trim_end_matches('\t').len());
    out.extend(out.ends_with(|c| c != '\n').then_some('\n'));
}

impl Walk<'_> {
    fn write(self, node: &Node, out: &mut String) {
        let inner = Walk { depth: self.depth + 1, ..self };
        let mut children = node.children.iter().filter(|_| self.depth < MAX_DEPTH);
        let mut write_next = |out: &mut String| {
            let child = self.nodes.get(children.next()?);
            child.inspect(|child| inner.write_child(node, child, out));
            Some(())
        };
        match &node.value {
            Some(text) if !text.is_empty() => text.chars().for_each(|c| match c {
                CHILD_MARK => _ = write_next(out),
                c => out.push(c),
            }),
            None if node.children.is_empty() && !node.is_rich_field() => out.push_str(&node.name),
            _ => while write_next(out).is_some() {},
        }
    }

    fn write_child(self, parent: &Node, child: &Node, out: &mut String) {
        let role = child.role();
        match role {
            _ if !child.is(State::Visible) && !role.is_entry() => {}
            Role::Password | Role::Image | Role::Scrollbar | Role::Menu => {}
            _ if child.is_inline() && (self.with_blocks || !child.is_label()) => {
                self.write(child, out)
            }
            _ if !self.with_blocks => end_word(out),
            Role::Cell | Role::Header if parent.role() == Role::Row => {
                let mut cell = String::new();
                self.write(child, &mut cell);
                out.extend([&cell.trim().replace('\n', " "), "\t"]);
            }
            _ if role.is_control() && !role.is_entry() && !child.is(State::MultiLine) => {
                let choice = (role == Role::Combo).then(|| chosen(child, self.nodes)).flatten();
                let value = child.value.as_ref().filter(|text| !text.contains(CHILD_MARK));
                end_word(out);
                out.push_str(choice.map(|it| &it.name).or(value).unwrap_or(&child.name));
                end_word(out);
            }
            _ => {
                end_line(out);
                self.write(child, out);
                end_line(out);
            }
        }
    }
}

pub fn chosen<'a>(combo: &Node, nodes: &'a Nodes) -> Option<&'a Node> {
    let inside =
        |node: &Node| node.children.iter().filter_map(|it| nodes.get(it)).collect::<Vec<_>>();
    // A web page may have its options in groups.
    let options = inside(combo).into_iter().flat_map(inside);
    let mut options = options.flat_map(|option| [option].into_iter().chain(inside(option)));
    options.find(|option| option.is(State::Selected))
}

#[cfg(test)]
mod tests {
    use super::super::node::RawRole;
    use super::*;

    /// Role, name, own text and the indices of the children.
    type Sample<'a> = (RawRole, &'a str, Option<&'a str>, &'a [usize]);

    fn nodes(all: &[Sample]) -> Nodes {
        let node = |(index, it): (usize, &Sample)| {
            let node = Node {
                raw_role: it.0,
                raw_states: State::Visible.into(),
                name: it.1.to_owned(),
                value: it.2.map(|text| text.replace('*', "\u{fffc}")),
                children: it.3.iter().map(|child| child.to_string().into()).collect(),
                ..Node::default()
            };
            (index.to_string().into(), node)
        };
        all.iter().enumerate().map(node).collect()
    }

    #[test]
    fn firefox_and_chromium_give_the_same_text_and_no_password() {
        let row = [
            (RawRole::TableRow, "", None, &[4, 5][..]),
            (RawRole::TableCell, "a", None, &[]),
            (RawRole::TableCell, "b", None, &[]),
        ];
        let password = (RawRole::PasswordText, "Secret", Some("hunter2"), &[][..]);
        let firefox = [
            (RawRole::DocumentWeb, "Title", Some("***end"), &[1, 3, 6][..]),
            (RawRole::Paragraph, "", Some("See * now."), &[2]),
            (RawRole::Link, "this", None, &[]),
        ];
        let firefox = nodes(&[&firefox[..], &row, &[password]].concat());
        let chromium = [
            (RawRole::DocumentWeb, "Title", None, &[1, 3, 6, 9][..]),
            (RawRole::Paragraph, "", None, &[7, 2, 8]),
            (RawRole::Link, "this", None, &[]),
        ];
        let runs = ["See ", " now.", "end"].map(|run| (RawRole::Static, run, None, &[][..]));
        let chromium = nodes(&[&chromium[..], &row, &[password], &runs].concat());
        for page in [&firefox, &chromium] {
            assert_eq!(whole(&page["0"], page), "See this now.\na\tb\nend");
            assert_eq!(own(&page["1"], page), "See this now.");
        }
    }
}
