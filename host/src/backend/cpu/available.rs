//! The memory available to this process: the machine's memory, limited by the process's control groups and rlimits. The
//! figures come from files that only Linux has. On other systems no limit applies.

use std::path::Path;

/// The address space that one thread may reserve for its stack and its heap arena.
const THREAD_ADDRESS_BYTES: u64 = 72 << 20;
/// The number of threads that a job starts in addition to those of the rayon pool.
const JOB_THREADS: usize = 2;

/// The memory controller of one cgroup version: the name of its hierarchy, the files with the limit and the usage, and
/// the `memory.stat` labels of the page cache, which the usage includes.
struct Controller {
    name: &'static str,
    limit: &'static str,
    usage: &'static str,
    cached: [&'static str; 2],
}

const CONTROLLERS: [Controller; 2] = [
    Controller {
        name: "",
        limit: "memory.max",
        usage: "memory.current",
        cached: ["active_file ", "inactive_file "],
    },
    Controller {
        name: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cached: ["total_active_file ", "total_inactive_file "],
    },
];

/// Parses the number that follows `label` at the start of a line. Returns `None` for a limit of `max` or `unlimited`.
fn number(file: &Path, label: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok())
}

fn kilobytes(file: &Path, label: &str) -> Option<u64> {
    Some(number(file, label)? * 1024)
}

/// The limit and the usage of each of the process's control groups and their ancestors. The page cache can be evicted,
/// and does not count as usage.
fn control_groups(root: &Path) -> Vec<(u64, u64)> {
    let (text, mut groups) =
        (std::fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default(), Vec::new());
    for (names, path) in text.lines().filter_map(|line| line.split_once(':')?.1.split_once(':')) {
        for controller in
            CONTROLLERS.iter().filter(|controller| names.split(',').any(|name| name == controller.name))
        {
            for group in Path::new(path.trim_start_matches('/')).ancestors() {
                let folder = root.join("sys/fs/cgroup").join(controller.name).join(group);
                let cached = controller
                    .cached
                    .iter()
                    .filter_map(|label| number(&folder.join("memory.stat"), label))
                    .sum();
                let usage = number(&folder.join(controller.usage), "").unwrap_or(0).saturating_sub(cached);
                groups.extend(number(&folder.join(controller.limit), "").map(|limit| (limit, usage)));
            }
        }
    }
    groups
}

fn free_bytes_under(root: &Path, threads: usize) -> u64 {
    let rlimit = |name: &str, usage: &str| {
        let limit = number(&root.join("proc/self/limits"), name)?;
        Some(limit.saturating_sub(kilobytes(&root.join("proc/self/status"), usage)?))
    };
    let addresses = rlimit("Max address space", "VmSize:")
        .map(|left| left.saturating_sub(threads as u64 * THREAD_ADDRESS_BYTES).max(left / 4));
    let limits = [
        kilobytes(&root.join("proc/meminfo"), "MemAvailable:"),
        addresses,
        rlimit("Max data size", "VmData:"),
    ];
    let groups = control_groups(root).into_iter().map(|(limit, usage)| limit.saturating_sub(usage));
    limits.into_iter().flatten().chain(groups).min().unwrap_or(u64::MAX)
}

pub fn free_bytes() -> u64 {
    free_bytes_under(Path::new("/"), JOB_THREADS + rayon::current_num_threads())
}

pub fn total_bytes() -> u64 {
    let limits = control_groups(Path::new("/")).into_iter().map(|(limit, _)| limit);
    limits.chain(kilobytes(Path::new("/proc/meminfo"), "MemTotal:")).min().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free_with(files: &[(&str, &str)]) -> u64 {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [("proc/meminfo", "MemAvailable:   8000 kB\n")].iter().chain(files) {
            std::fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(name), text).unwrap();
        }
        free_bytes_under(root.path(), 0)
    }

    #[test]
    fn the_tightest_limit_counts() {
        assert_eq!(free_with(&[]), 8000 * 1024);
        let nested = [
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/memory.max", "5000\n"),
            ("sys/fs/cgroup/job/memory.current", "4500\n"),
            ("sys/fs/cgroup/job/memory.stat", "anon 1000\ninactive_file 3000\nactive_file 500\n"),
        ];
        assert_eq!(free_with(&nested), 4000);
        // A container sees its own group at the root of the hierarchy.
        let container = [
            ("proc/self/cgroup", "5:cpu,cpuacct:/a\n4:memory:/docker/a\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n"),
        ];
        assert_eq!(free_with(&container), 6000);
        let rlimits = [
            (
                "proc/self/limits",
                "Max data size  9216  unlimited  bytes\nMax address space  unlimited  unlimited  bytes\n",
            ),
            ("proc/self/status", "VmSize:  7 kB\nVmData:  2 kB\n"),
        ];
        assert_eq!(free_with(&rlimits), 7168);
    }
}
