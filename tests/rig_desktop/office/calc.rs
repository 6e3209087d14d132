//! Spreadsheets.

use serde_json::{Value, json};

use crate::rig_desktop::client::{Stage, assert_has};

fn open(stage: &Stage, rows: &[Vec<String>]) -> Value {
    let cell = |text: &String| {
        format!(
            r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#
        )
    };
    let row = |cells: &Vec<String>| {
        format!("<table:table-row>{}</table:table-row>", String::from_iter(cells.iter().map(cell)))
    };
    let body = format!(
        r#"<table:table table:name="Sheet1">{}</table:table>"#,
        String::from_iter(rows.iter().map(row))
    );
    let window = stage.libreoffice("libreoffice-calc", "sheet.fods", "spreadsheet", &body);
    stage.agent.wait(json!({"window": window, "roles": ["table"], "containing": "Sheet1"}));
    window
}

/// The text of each cell that has one, row by row.
fn saved_cells(xml: &str) -> Vec<Vec<String>> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let text = |cell: roxmltree::Node| {
        cell.descendants().filter(|it| it.is_text()).filter_map(|it| it.text()).collect()
    };
    let rows = document.descendants().filter(|it| it.has_tag_name("table-row"));
    let rows = rows
        .map(|row| Vec::from_iter(row.descendants().filter(|it| it.has_tag_name("p")).map(text)));
    rows.filter(|row| !row.is_empty()).collect()
}

#[test]
#[ignore = "tools/rig office"]
fn a_budget_is_filled_in_one_call_and_saved_as_it_was_given() {
    let stage = Stage::usual();
    let agent = &stage.agent;
    let window = open(&stage, &[vec!["Budget".to_owned()]]);
    let rows = json!([
        ["Apple juice", 12, "=B2*2"],
        ["Apple", "7.5", "=B3*2"],
        ["apple", "-3", "teh \"TWo\" -- i 😀"],
        ["App", "=SUM(B2:B4)", null],
    ]);
    let shown = json!([
        ["Apple juice", "12", "24"],
        ["Apple", "7.5", "15"],
        ["apple", "-3", "teh \"TWo\" -- i 😀"],
        ["App", "16.5", ""],
    ]);
    let set = agent.did("set_cells", json!({"window": window, "at": "A2", "rows": rows}));
    assert_eq!((&set["rows"], &set["verified"]), (&shown, &json!(true)), "{set}");
    assert_eq!(agent.did("get_table", json!({"window": window}))["range"], "A1:C5");
    assert_has(&agent.did("get_text", json!({"window": window}))["text"], "Apple\t7.5\t15\n");

    let wrong = agent.did("set_cells", json!({"window": window, "at": "E1", "rows": [["=1/0"]]}));
    assert_eq!(wrong.get("verified"), None);
    assert_has(&wrong["note"], "E1");
    agent.did("set_cells", json!({"window": window, "at": "E1", "rows": [[""]]}));

    agent.did("invoke_menu", json!({"window": window, "path": ["file", "save as"]}));
    agent.did("set_save_path_in_dialog", json!({"path": stage.daemon.home.path("budget.fods")}));
    let saved = crate::common::eventually("the file", || {
        Some(stage.daemon.home.read("budget.fods")).filter(|it| it.contains("</office:document>"))
    });
    assert!(saved.contains("of:=SUM([.B2:.B4])"));
    let mut cells = saved_cells(&saved);
    assert_eq!(cells.remove(0), ["Budget"]);
    cells[3].push(String::new());
    assert_eq!(json!(cells), shown);
}

#[test]
#[ignore = "tools/rig office"]
fn any_range_of_a_long_sheet_is_read() {
    let stage = Stage::usual();
    let rows =
        Vec::from_iter((1..=2000).map(|row| vec![format!("Name {row}"), format!("Town {row}")]));
    let window = open(&stage, &rows);
    let table = stage.agent.did("get_table", json!({"window": window, "range": "a1500:C1501"}));
    assert_eq!(
        table["rows"],
        json!([["Name 1500", "Town 1500", ""], ["Name 1501", "Town 1501", ""]])
    );
    assert_has(&stage.agent.did("get_table", json!({"window": window}))["note"], "more follows");
}
