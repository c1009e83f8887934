//! The memory limit of this process's control group.

use std::fs;
use std::path::Path;

pub fn memory_limit() -> Option<u64> {
    let membership = fs::read_to_string("/proc/self/cgroup").ok()?;
    limit_under(Path::new("/sys/fs/cgroup"), &membership)
}

/// The least limit of the group and its ancestors, in either version of the hierarchy.
fn limit_under(root: &Path, membership: &str) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (hierarchy, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            "memory" => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(hierarchy.join(group).join(file)).ok();
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        // A group without a limit says `max`.
        (groups.filter_map(|group| read(group)?.trim().parse().ok())).min()
    };
    membership.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(membership: &str, files: &[(&str, &str)], expected: Option<u64>) {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        assert_eq!(limit_under(root.path(), membership), expected);
    }

    #[test]
    fn the_least_limit_on_the_way_up_counts() {
        let unlimited = ("a/b/memory.max", "max\n");
        check("0::/a/b\n", &[unlimited], None);
        let parent = ("a/memory.max", "4096\n");
        let sibling = ("a/c/memory.max", "1\n");
        check("0::/a/b\n", &[unlimited, parent, sibling], Some(4096));
        // A container sees its own group as the root.
        check("0::/\n", &[("memory.max", "77\n")], Some(77));
        let first_version = ("memory/memory.limit_in_bytes", "99\n");
        check("5:cpu:/x\n4:memory:/x\n", &[first_version], Some(99));
    }
}
