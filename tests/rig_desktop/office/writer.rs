//! Long documents.

use serde_json::json;

use crate::common::apps::letter_text;
use crate::common::stage::{Stage, assert_has};
use crate::common::until;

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
    let page =
        |offset| agent.did("get_text", json!({"window": window, "offset": offset}))["text"].take();
    assert_has(&page(0), "Paragraph 0 ");
    assert_has(&page(70_000), "We recieve");
    let mended = agent.did(
        "replace_text",
        json!({"window": window, "old": "We recieve H2O", "new": "We receive H2O"}),
    );
    assert_eq!((&mended["verified"], &mended["via"]), (&json!(true), &json!("accessibility")));

    assert_has(&page(70_000), "We receive");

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

fn replace(stage: &Stage, old: &str, new: &str) -> serde_json::Value {
    stage.agent.did("replace_text", json!({"window": "letter", "old": old, "new": new}))
}

#[test]
#[ignore = "tools/rig office"]
fn links_footnotes_and_comments_inside_a_passage_are_kept() {
    let stage = Stage::usual();
    let link = |text| {
        format!(r#"<text:a xlink:type="simple" xlink:href="http://a.test/">{text}</text:a>"#)
    };
    let note = r#"<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body><text:p>Source</text:p></text:note-body></text:note>"#;
    let window = stage.writer(&[
        format!("Teh claim{note} is wrnog."),
        format!(
            r#"A {} is <text:span text:style-name="Bold">very</text:span> usefull."#,
            link("manual")
        ),
        format!("See {} today.", link("our site")),
        "My red<office:annotation><text:p>Which?</text:p></office:annotation> car.".to_owned(),
    ]);
    replace(&stage, "Teh claim1 is wrnog", "The claim1 is wrong");
    replace(&stage, "A manual is very usefull.", "This manual is very useful indeed.");
    replace(&stage, "our site", "the portal");
    replace(&stage, "red car", "blue van");
    let saved = stage.save_letter(&window);
    for kept in [
        "Source<",
        "Which?<",
        ">manual</text:a>",
        ">the portal</text:a>",
        r#""Bold">very<"#,
        "is wrong.",
    ] {
        assert!(
            saved.contains(kept),
            "no {kept} in {}",
            &saved[saved.find("<office:body").unwrap()..]
        );
    }
}

#[test]
#[ignore = "tools/rig office"]
fn a_paragraph_break_at_either_end_of_a_change_is_removed() {
    let stage = Stage::usual();
    let window =
        stage.writer(&["One.", "Two.", "Three.", "Four.", "Five.", "Six."].map(str::to_owned));
    replace(&stage, "One.\nTwo", "One. Two");
    replace(&stage, "Three.\n", "");
    replace(&stage, "Five.\nSix", "Five and six");
    replace(&stage, "Four.", "Four.\nAnd a half.");
    assert_eq!(
        letter_text(&stage.save_letter(&window)),
        "One. Two.\nFour.\nAnd a half.\nFive and six."
    );
}

#[test]
#[ignore = "tools/rig office"]
fn a_tracked_change_is_made_once_and_a_read_only_document_says_so() {
    let stage = Stage::usual();
    let window = stage.writer(&["We recieve very many parcels.".to_owned()]);
    let menu =
        |path: &[&str]| stage.agent.did("invoke_menu", json!({"window": window, "path": path}));
    menu(&["Edit", "Track Changes", "Record"]);
    assert_has(&replace(&stage, "recieve very many", "receive many")["note"], "tracked change");
    let text = stage.agent.did("get_text", json!({"window": window}))["text"].take();
    assert_eq!(text, "We rec[-i-]eive[-eve very-] many parcels.");
    replace(&stage, "very-] many parcels", "very-] many big parcels");
    menu(&["Edit", "Track Changes", "Accept All"]);
    assert_eq!(letter_text(&stage.save_letter(&window)), "We receive many big parcels.");

    menu(&["Edit", "Edit Mode"]);
    stage.agent.wait(json!({"window": "read-only"}));
    let edit = json!({"window": window, "old": "many", "new": "few"});
    assert_has(&stage.agent.refused("unfit", "replace_text", edit)["message"], "read-only");
}

#[test]
#[ignore = "tools/rig office"]
fn a_table_that_is_pages_away_and_pages_long_is_read_whole() {
    let stage = Stage::usual();
    let cell =
        |text: String| format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>");
    let row = |row| {
        format!(
            "<table:table-row>{}{}</table:table-row>",
            cell(format!("k{row}")),
            cell(format!("v{row}"))
        )
    };
    let window = stage.writer_with(&format!(
        r#"{}<table:table table:name="Long"><table:table-column table:number-columns-repeated="2"/>{}</table:table>
        <text:h>End</text:h>"#,
        "<text:p>Before</text:p>".repeat(150),
        String::from_iter((1..=120).map(row)),
    ));
    let table = stage.agent.did("get_table", json!({"window": window}));
    let rows = Vec::from_iter((1..=120).map(|row| [format!("k{row}"), format!("v{row}")]));
    assert_eq!((&table["rows"], &table["total_rows"]), (&json!(rows), &json!(120)));
    let text = stage.agent.did("get_text", json!({"window": window}));
    assert_has(&text["text"], "k119\tv119\nk120\tv120\nEnd");
}

#[test]
#[ignore = "tools/rig office"]
fn a_paragraph_that_runs_over_pages_is_read_and_edited_as_one() {
    let stage = Stage::usual();
    let words = |count| String::from_iter((0..count).map(|it| format!("wörd{it} ")));
    // The first fills three pages. Most of these end in a space, as a split paragraph's parts do.
    let paragraphs = [words(1500) + "end.", words(3), "日本語".into(), words(400), "last".into()];
    let window = stage.writer(&paragraphs);
    let text = || stage.agent.did("get_text", json!({"window": window, "max_chars": 50_000}));
    let before = letter_text(&stage.daemon.home.read("letter.fodt"));
    assert_eq!(text()["text"], before);

    let old = &paragraphs[0][words(401).len()..words(1200).len()];
    let new = old.replace("wörd500 ", &"many more ".repeat(30)).replace("wörd1100 ", "");
    replace(&stage, old, &new);
    assert_eq!(text()["text"], before.replace(old, &new));
    assert_eq!(letter_text(&stage.save_letter(&window)), before.replace(old, &new));
}

#[test]
#[ignore = "tools/rig office"]
fn a_row_that_runs_over_pages_keeps_all_its_cells() {
    let stage = Stage::usual();
    let words = |stem: &str, count, gap| {
        Vec::from_iter((0..count).map(|it| format!("{stem}{it}"))).join(gap)
    };
    let rows = [
        ["Who".into(), "What".into(), "Why".into()],
        ["Ada".into(), words("a", 300, " ") + "\nand more", words("b", 500, " ")],
        [words("m", 40, "\n"), String::new(), words("c", 200, " ")],
        ["x".into(), "y".into(), "z".into()],
    ];
    let cell = |text: &String| {
        let text = text.replace('\n', "</text:p><text:p>");
        format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>")
    };
    let xml = rows.each_ref().map(|row| {
        format!("<table:table-row>{}</table:table-row>", String::from_iter(row.iter().map(cell)))
    });
    let window = stage.writer_with(&format!(
        r#"<text:p>Before</text:p><table:table><table:table-column table:number-columns-repeated="3"/>
        <table:table-header-rows>{}</table:table-header-rows>{}</table:table><text:p>End</text:p>"#,
        xml[0],
        xml[1..].concat(),
    ));
    assert_eq!(stage.agent.did("get_table", json!({"window": window}))["rows"], json!(rows));
    let text = stage.agent.did("get_text", json!({"window": window}));
    let whole = format!("Before\n{}\nEnd", rows.map(|it| it.join("\t")).join("\n"));
    assert_eq!((&text["text"], text.get("incomplete")), (&json!(whole), None));
    replace(&stage, " b7 ", " mended ");
    assert!(letter_text(&stage.save_letter(&window)).contains("b6 mended b8"));
}

#[test]
#[ignore = "tools/rig office"]
fn a_cell_that_is_merged_over_rows_and_pages_stays_one() {
    let stage = Stage::usual();
    // Two pages of it are alike, as repeated headings are.
    let lines = ["same"; 180];
    let row = |number| {
        let first = match number {
            0 => format!(
                r#"<table:table-cell table:number-rows-spanned="180"><text:p>{}</text:p></table:table-cell>"#,
                lines.join("</text:p><text:p>")
            ),
            180 => "<table:table-cell><text:p>Sum</text:p></table:table-cell>".to_owned(),
            _ => "<table:covered-table-cell/>".to_owned(),
        };
        let second = format!("<table:table-cell><text:p>{number}</text:p></table:table-cell>");
        format!("<table:table-row>{first}{second}</table:table-row>")
    };
    let window = stage.writer_with(&format!(
        r#"<text:p>Before</text:p><table:table><table:table-column table:number-columns-repeated="2"/>{}</table:table>"#,
        String::from_iter((0..=180).map(row)),
    ));
    let mut rows = Vec::from_iter((0..=180).map(|it| [String::new(), it.to_string()]));
    (rows[0][0], rows[180][0]) = (lines.join("\n"), "Sum".to_owned());
    let table = stage.agent.did("get_table", json!({"window": window, "range": "A1:B181"}));
    assert_eq!(table["rows"], json!(rows));
    let text = stage.agent.did("get_text", json!({"window": window}));
    let whole =
        format!("Before\n{}", Vec::from_iter(rows.iter().map(|it| it.join("\t"))).join("\n"));
    assert_eq!(text["text"].as_str().map(str::trim_end), Some(whole.as_str()));
    replace(&stage, "Sum", "Total");
    assert!(stage.save_letter(&window).contains("Total"));
}

#[test]
#[ignore = "tools/rig office"]
fn a_text_box_is_outside_the_body_and_edited_as_an_element() {
    let stage = Stage::usual();
    let agent = &stage.agent;
    let frame = r#"<draw:frame xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
        text:anchor-type="paragraph"><draw:text-box fo:min-height="1cm" fo:min-width="5cm">
        <text:p>Boxed words</text:p></draw:text-box></draw:frame>"#;
    let window = stage.writer(&[format!("{frame}Body")]);
    let text = agent.did("get_text", json!({"window": window}));
    assert_eq!((&text["text"], &text["body_only"]), (&json!("Body"), &json!(true)));
    let edit = json!({"window": window, "old": "Boxed", "new": "Framed"});
    assert_has(&agent.refused("not_found", "replace_text", edit)["message"], "text box");

    let found = agent.did("get_window_state", json!({"window": window, "containing": "Boxed"}));
    let element: u32 =
        found["outline"].as_str().unwrap().split(' ').next().unwrap().parse().unwrap();
    agent.did("replace_text", json!({"element": element, "old": "Boxed", "new": "Framed"}));
    assert!(stage.save_letter(&window).contains("Framed words"));
}
