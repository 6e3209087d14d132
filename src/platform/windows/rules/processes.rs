//! Process ancestry and app names.

pub struct ProcessEntry {
    pub pid: u32,
    pub parent: u32,
    pub name: String,
}

/// Whether `pid` is `ancestor` or descends from it. Reused pids can form a cycle.
pub fn is_descendant(all: &[ProcessEntry], pid: u32, ancestor: u32) -> bool {
    let parent = |&pid: &u32| all.iter().find(|it| it.pid == pid).map(|it| it.parent);
    std::iter::successors(Some(pid), parent).take(all.len() + 1).any(|it| it == ancestor)
}

/// `notepad` for `C:\Windows\notepad.exe`.
pub fn executable_stem(executable: &str) -> &str {
    let name = executable.rsplit('\\').next().unwrap_or(executable);
    name.rsplit_once('.').map_or(name, |parts| parts.0)
}

/// `Microsoft.WindowsCalculator`, from its family's name or from an app's id.
pub fn package_name(name: &str) -> &str {
    name.split('_').next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grandchild_descends_and_a_cycle_ends() {
        let all = [(3, 2), (2, 1), (8, 9), (9, 8)].map(|(pid, parent)| ProcessEntry {
            pid,
            parent,
            name: String::new(),
        });
        assert_eq!([3, 1, 8].map(|pid| is_descendant(&all, pid, 1)), [true, true, false]);
    }

    #[test]
    fn apps_are_named_without_folder_or_publisher() {
        assert_eq!(executable_stem(r"C:\a.b\paint.net.EXE"), "paint.net");
        assert_eq!(
            package_name("Microsoft.WindowsCalculator_8wekyb3d8bbwe!App"),
            "Microsoft.WindowsCalculator"
        );
    }
}
