//! Reads the `ACK05` section of the driver's `config.xml`. Pure.

use anyhow::Context;
use roxmltree::{Document, Node};

use super::{VendorKey, VendorKeymap, VendorLayer, VendorSection};

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.tag_name().name().eq_ignore_ascii_case(name))
}

fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    node.attributes().find(|it| it.name().eq_ignore_ascii_case(name)).map(|it| it.value().trim())
}

/// A control's text, or empty if it was reset (`id="0"`), since the driver leaves the old text.
fn text(node: Node) -> String {
    node.text().filter(|_| attribute(node, "id") != Some("0")).unwrap_or_default().trim().to_owned()
}

fn section(node: Node) -> VendorSection {
    let mut section = VendorSection::default();
    for (index, suffix) in ["", "_1", "_2", "_3"].into_iter().enumerate() {
        if let Some(layer) = child(node, &format!("K{suffix}")) {
            let entry = |key: Node| VendorKey {
                text: text(key),
                default_action: attribute(key, "Actid").and_then(|it| it.parse().ok()),
            };
            let keys = (1..=11)
                .filter_map(|number| Some((number, entry(child(layer, &format!("K{number}"))?))));
            section.layers.insert(
                index,
                VendorLayer {
                    is_enabled: attribute(layer, "id") != Some("0"),
                    keys: keys.collect(),
                },
            );
        }
        if let Some(ring) = child(node, &format!("R{suffix}")) {
            let functions = (1..=4)
                .map(|number| child(ring, &format!("W{number}")).map(text).unwrap_or_default());
            section.rings.insert(index, functions.collect());
        }
    }
    section
}

pub fn read(text: &str) -> anyhow::Result<VendorKeymap> {
    let document = Document::parse(text)
        .context("it is neither sound XML nor JSON; give the driver's config.xml")?;
    let pad = child(document.root_element(), "ACK05").context(
        "it has no ACK05 section (`ShortcutRemote` is only a template); plug the pad in once while the driver runs",
    )?;
    let apps =
        child(pad, "Apps").into_iter().flat_map(|apps| apps.children()).filter(Node::is_element);
    let app = |app: Node| {
        let path = child(app, "path").and_then(|path| path.text()).or(attribute(app, "path"));
        (path.unwrap_or_default().trim().to_owned(), section(app))
    };
    let common = section(child(pad, "CommonAPP").context("its ACK05 section has no CommonAPP")?);
    Ok(VendorKeymap { common, apps: apps.map(app).collect(), is_from_adapter: false })
}
