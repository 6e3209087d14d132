//! Lists installed apps from their `.desktop` files, following the Desktop Entry specification.

use std::collections::HashSet;

use freedesktop_desktop_entry::{
    DesktopEntry, Iter, current_desktop, default_paths, get_languages_from_env,
};

use crate::platform::{FileArgSlot, InstalledApp};

pub fn installed_apps() -> Vec<InstalledApp> {
    let languages = get_languages_from_env();
    let mut seen = HashSet::new();
    let desktops = current_desktop().unwrap_or_default();
    // The user's own folder comes first, and an entry there hides the system's.
    let entries = Iter::new(default_paths()).entries(Some(&languages));
    let entries = entries.filter(|entry| seen.insert(entry.id().to_owned()));
    entries
        .filter(|it| should_list(it, &desktops))
        .filter_map(|it| parse_app(&it, &languages))
        .collect()
}

fn should_list(entry: &DesktopEntry, desktops: &[String]) -> bool {
    let includes_current_desktop = |names: Vec<&str>| {
        names.iter().any(|name| desktops.iter().any(|ours| ours.eq_ignore_ascii_case(name)))
    };
    entry.type_().is_none_or(|kind| kind.trim() == "Application")
        && !(entry.hidden() || entry.no_display() || entry.terminal())
        && entry.try_exec().is_none_or(|program| which::which(program.trim()).is_ok())
        && (desktops.is_empty() || entry.only_show_in().is_none_or(includes_current_desktop))
        && !entry.not_show_in().is_some_and(includes_current_desktop)
}

/// Expands `Exec` here, since the library does not handle `%%`, `%i` or a code inside a word.
fn parse_app(entry: &DesktopEntry, languages: &[String]) -> Option<InstalledApp> {
    let name = entry.name(languages)?.trim().to_owned();
    let mut command = Vec::new();
    let mut file_slot = None;
    for word in shlex::split(entry.exec()?)? {
        let mut expanded = String::new();
        let mut chars = word.chars();
        while let Some(c) = chars.next() {
            match (c, (c == '%').then(|| chars.next()).flatten()) {
                (_, None | Some('%')) => expanded.push(c),
                (_, Some('c')) => expanded += &name,
                (_, Some('k')) => expanded += &entry.path.to_string_lossy(),
                (_, Some('i')) if let Some(icon) = entry.icon().filter(|it| !it.is_empty()) => {
                    command.push("--icon".to_owned());
                    expanded += icon;
                }
                (_, Some('f' | 'F' | 'u' | 'U')) => {
                    let within = (word.len() > 2).then_some(expanded.len());
                    file_slot = Some(FileArgSlot { arg_index: command.len(), byte_offset: within });
                }
                // The specification says to remove deprecated codes.
                (_, Some('i' | 'd' | 'D' | 'n' | 'N' | 'v' | 'm')) => {}
                (_, Some(other)) => expanded.extend([c, other]),
            }
        }
        command.extend((!expanded.is_empty() || word.is_empty()).then_some(expanded));
    }
    Some(InstalledApp {
        id: entry.id().to_owned(),
        name,
        command: Some(command).filter(|command| !command.is_empty())?,
        window_class: entry.startup_wm_class().map(|class| class.trim().to_owned()),
        working_dir: entry.path().map(str::trim).filter(|path| !path.is_empty()).map(Into::into),
        file_arg_slot: file_slot,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(exec: &str, files: &[&str]) -> Vec<String> {
        let text =
            format!("[Desktop Entry]\nType=Application\nName=My App\nIcon=pen\nExec={exec}\n");
        let entry = DesktopEntry::from_str("/apps/my.desktop", &text, None::<&[&str]>).unwrap();
        let files = files.iter().map(|file| file.to_string()).collect();
        parse_app(&entry, &[]).unwrap().with_files(files).command
    }

    #[test]
    fn quotes_escapes_and_field_codes_are_read_as_specified() {
        let exec = r#""/my apps/run" "a \\"b\\" \\$c \\\\" "" 100%% x\sy %i %c %k %d %U"#;
        let expected = [
            "/my apps/run",
            r#"a "b" $c \"#,
            "",
            "100%",
            "x",
            "y",
            "--icon",
            "pen",
            "My App",
            "/apps/my.desktop",
        ];
        assert_eq!(command(exec, &[]), expected);
    }

    #[test]
    fn files_go_where_the_entry_has_its_code() {
        assert_eq!(command("run @@ %F @@", &["a b", "%c"]), ["run", "@@", "a b", "%c", "@@"]);
        assert_eq!(command("run --url=%u -x", &["a", "b"]), ["run", "--url=a", "-x", "b"]);
        assert_eq!(command("run -x", &["a"]), ["run", "-x", "a"]);
    }
}
