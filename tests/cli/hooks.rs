//! What hooks and commands start and print.

use std::fs;

use nix::sys::signal::Signal;

use crate::harness::{Desk, assert_has, text, wait_until};

/// Leaves a daemon with no environment and no parent, which prints, and notes its number.
const DAEMON: &str = r#"
echo 'echo $$ >>"$1"; while echo tick; do sleep 0.2; done' >"$0.loop"
before=$(cat "$1" 2>/dev/null || true)
(env -i PATH="$PATH" setsid sh "$0.loop" "$1" &)
until [ "$(cat "$1" 2>/dev/null)" != "$before" ]; do sleep 0.02; done"#;

impl Desk {
    /// A command that starts one more daemon, from any directory.
    pub fn daemon(&self) -> String {
        self.write("daemon", DAEMON);
        format!("sh {} {}", self.path("daemon").display(), self.path("daemons").display())
    }

    /// For each daemon so far, whether it still runs.
    pub fn daemons(&self) -> Vec<bool> {
        let runs =
            |pid| fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty());
        fs::read_to_string(self.path("daemons")).unwrap_or_default().lines().map(runs).collect()
    }
}

#[test]
fn a_hooks_daemon_lasts_until_the_after_hook_and_one_on_the_mount_until_the_teardown() {
    let desk = Desk::new();
    let daemon = desk.daemon();
    desk.sweep_in_memory(
        &format!(
            "hooks:
  before_trial: {daemon}
  after_mount: ['{daemon}', 'echo $RAIDSWEEP_MOUNT >mount']
  after_trial: for pid in $(cat daemons); do grep -qs loop /proc/$pid/cmdline && echo up || echo down; done >seen"
        ),
        1,
    );
    desk.run("run sweep.yaml").exits(0, "a hook left `sh`");
    assert_eq!([desk.read("seen"), desk.read("mount")], ["up\ndown\n", "/dev/shm\n"]);
    assert_eq!(desk.daemons(), [false, false]);
}

#[test]
fn ctrl_c_and_a_kill_end_a_runs_daemons_and_no_others() {
    let start = |desk: &Desk| {
        let daemon = desk.daemon();
        let work = format!("prepare: {daemon}, command: {daemon}; sleep 999");
        let cleanup = format!("cleanup: touch {}", desk.path("cleaned").display());
        desk.write(
            "sweep.yaml",
            format!(
                "devices: {{directory: /dev/shm}}\nhooks: {{before_trial: {daemon}}}\n\
                 benchmark: {{workloads: [{{{work}, {cleanup}}}]}}"
            ),
        );
        // With its output in a pipe that has lost its reader, a daemon would die by itself.
        desk.write("daemon", DAEMON.replace("while echo tick", "while true"));
        let running = desk.start("run sweep.yaml");
        wait_until(|| desk.daemons().len() == 3);
        running
    };
    let (killed, other) = (Desk::new(), Desk::new());
    let (first, second) = (start(&killed), start(&other));
    first.signal(Signal::SIGKILL).wait();
    wait_until(|| killed.daemons() == [false; 3]);
    killed.run("clean").ok();
    assert_eq!([killed.daemons(), other.daemons()], [[false; 3], [true; 3]]);
    second.signal(Signal::SIGINT).wait().exits(130, "interrupted");
    assert_eq!(other.daemons(), [false; 3]);
    assert!(other.path("cleaned").exists());
}

#[test]
fn a_loud_hook_costs_no_memory_and_leaves_its_last_lines() {
    let desk = Desk::new();
    let flood = r#"yes 12% | tr "\n" "\r" | head -c 600M; echo; grep VmHWM /proc/$PPID/status"#;
    desk.sweep_in_memory(&format!("hooks: {{before_trial: '{flood}; false'}}"), 1);
    desk.run("run sweep.yaml").exits(1, "1 trial failed");
    let rows = desk.rows("results/sweep");
    let reason = text(&rows[0]["reason"]);
    assert_has(reason, "12% | 12% | VmHWM:");
    let peak_kib: u64 = reason.split_whitespace().nth_back(1).unwrap().parse().unwrap();
    assert!(reason.len() < 500 && peak_kib < 200 << 10, "{reason}");

    desk.sweep_in_memory("timeout: 300ms\nhooks: {before_trial: yes}", 1);
    desk.run("run sweep.yaml").exits(1, "ran into the time limit");
}
