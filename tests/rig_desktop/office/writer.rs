//! Long documents.

use serde_json::json;

use crate::common::until;
use crate::rig_desktop::client::{Stage, assert_has};
use crate::rig_desktop::real::apps::letter_text;

#[test]
#[ignore = "tools/rig office"]
fn one_word_of_forty_pages_is_mended_and_keeps_its_formatting() {
    let stage = Stage::usual();
    let agent = &stage.agent;
    let mut paragraphs = Vec::from_iter((0..1000).map(|it| format!("Paragraph {it} says little, and goes on saying it for so long that it needs a second line on the page.")));
    paragraphs[700] =
        r#"😀 We <text:span text:style-name="Bold">recieve</text:span> H2O daily."#.to_owned();
    let window = stage.writer(&paragraphs);
    let before = letter_text(&stage.daemon.home.read("letter.fodt"));

    let several = agent.refused(
        "ambiguous",
        "replace_text",
        json!({"window": window, "old": "says little", "new": "x"}),
    );
    assert_has(&several["message"], "999 times");
    agent.refused("not_found", "select_text", json!({"window": window, "text": "nowhere"}));
    let mended = agent.did(
        "replace_text",
        json!({"window": window, "old": "We recieve H2O", "new": "We receive H2O"}),
    );
    assert_eq!((&mended["verified"], &mended["via"]), (&json!(true), &json!("accessibility")));

    assert_eq!(agent.did("select_text", json!({"window": window, "text": "2O"}))["verified"], true);
    let wrong = agent.refused(
        "not_found",
        "invoke_menu",
        json!({"window": window, "path": ["Format", "Text", "Tiny"]}),
    );
    assert_has(&wrong["message"], "'Subscript'");
    agent.did("invoke_menu", json!({"window": window, "path": ["format", "TEXT", "Subscript"]}));

    let saved = stage.save_letter(&window);
    assert_eq!(letter_text(&saved), before.replace("recieve", "receive"));
    let line = saved.lines().find(|line| line.contains("daily")).unwrap();
    assert!(
        line.contains(r#""Bold">receive</text:span>"#) && line.contains(">2O</text:span>"),
        "{line}"
    );
    assert!(saved.contains("text-position=\"sub"));

    let path = ["File", "Export As", "Export Directly as PDF"];
    agent.did("invoke_menu", json!({"window": window, "path": path}));
    let pdf = stage.daemon.home.path("letter.pdf");
    agent.did("set_save_path_in_dialog", json!({"path": pdf}));
    until("the PDF", || {
        std::fs::read(&pdf)
            .is_ok_and(|it| it.starts_with(b"%PDF") && it.trim_ascii_end().ends_with(b"%%EOF"))
    });
}

#[test]
#[ignore = "tools/rig office"]
fn a_passage_over_two_paragraphs_is_replaced() {
    let stage = Stage::usual();
    let window = stage.writer(&["One two.", "Three four.", "Five."].map(str::to_owned));
    stage.agent.did("replace_text", json!({"window": window, "old": "two.\nThree", "new": "and"}));
    assert_eq!(letter_text(&stage.save_letter(&window)), "One and four.\nFive.");
}
