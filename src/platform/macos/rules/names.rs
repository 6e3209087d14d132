//! Names of apps and layouts, and of the program that needs a permission.

/// The bundle's name, which unlike the display name is the same in every language.
pub fn app_name(executable: &str) -> Option<&str> {
    executable.rsplit_once(".app/Contents/MacOS/")?.0.rsplit('/').next()
}

/// The layout's short name, from the id of an input source.
pub fn layout_name(id: &str) -> &str {
    match id.strip_prefix("com.apple.keylayout.").unwrap_or(id) {
        "US" | "ABC" => "us",
        other => other,
    }
}

/// How to grant a permission. `responsible` is the program that needs it, such as a terminal.
pub fn permission_remedy(pane: &str, responsible: &str) -> String {
    let (holder, restart) = match responsible.split_once(".app/") {
        Some((bundle, _)) => (format!("{bundle}.app"), "that app and padhelm"),
        None => (responsible.to_owned(), "padhelm"),
    };
    format!(
        "allow {holder} under System Settings, Privacy & Security, {pane} (add it with + if it is \
         not listed), then restart {restart}; if it is allowed already, remove it there and add it again"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const NESTED: &str = "/Applications/Code.app/Contents/Frameworks/Aid.app/Contents/MacOS/aid";

    #[test]
    fn an_app_is_named_by_its_innermost_bundle() {
        assert_eq!([app_name(NESTED), app_name("/usr/bin/java")], [Some("Aid"), None]);
    }

    #[test]
    fn a_permission_belongs_to_the_outermost_bundle_or_the_bare_program() {
        assert!(
            permission_remedy("Accessibility", NESTED)
                .starts_with("allow /Applications/Code.app under")
        );
        assert!(
            permission_remedy("Accessibility", "/opt/padhelm")
                .starts_with("allow /opt/padhelm under")
        );
    }

    #[test]
    fn abc_is_the_us_layout() {
        let ids = ["com.apple.keylayout.ABC", "com.apple.keylayout.German"];
        assert_eq!(ids.map(layout_name), ["us", "German"]);
    }
}
