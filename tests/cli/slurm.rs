//! A sweep over two nodes of a real Slurm, on loopback.

use std::{net::TcpListener, thread, time::Duration};

use itertools::Itertools;

use crate::{
    harness::{Desk, assert_has, text, wait_until},
    project,
};

/// Its daemons end with it.
struct Cluster {
    daemons: Vec<duct::Handle>,
    /// Apart from the desk, since a socket's path has to be short.
    folder: tempfile::TempDir,
}

impl Cluster {
    fn start(desk: &Desk) -> Self {
        let mut cluster = Self { daemons: Vec::new(), folder: tempfile::tempdir().unwrap() };
        let folder = cluster.folder.path().display().to_string();
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, one, two] =
            listeners.map(|listener| listener.local_addr().unwrap().port());
        let user = desk.shell("id -un").ok();
        let settings = format!(
            "ClusterName=test
            SlurmctldHost=localhost(127.0.0.1)
            SlurmctldPort={controller}
            SlurmUser={user}SlurmdUser={user}
            AuthInfo=socket={folder}/munge
            CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
            StateSaveLocation={folder}
            SlurmdSpoolDir={folder}/%n
            SlurmctldPidFile={folder}/controller.pid
            SlurmdPidFile={folder}/%n.pid
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            SchedulerParameters=sched_interval=1,batch_sched_delay=0
            NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={one} CPUs=1
            NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={two} CPUs=1
            PartitionName=lab Nodes=ALL Default=YES State=UP\n"
        );
        desk.write("slurm.conf", settings.replace("            ", ""));
        desk.shell(&format!("cd {folder}; mkdir n1 n2; umask 077; head -c 64 /dev/urandom >key"))
            .ok();
        let files =
            ["key", "pid", "seed"].map(|name| format!("--{name}-file={folder}/{name}")).join(" ");
        let munged = format!("munged --foreground --force --socket={folder}/munge {files}");
        for daemon in [&munged, "slurmctld -D", "slurmd -D -N n1", "slurmd -D -N n2"] {
            let line = format!("SLURM_CONF=$PWD/slurm.conf exec {daemon} >>daemons.log 2>&1");
            cluster.daemons.push(desk.program("sh", &["-c", &line]).start().unwrap());
            wait_until(|| cluster.folder.path().join("munge").exists());
        }
        wait_until(|| slurm(desk, "sinfo -h -o '%D %t' || true") == "2 idle\n");
        cluster
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.daemons.iter().for_each(|daemon| drop(daemon.kill()));
    }
}

fn slurm(desk: &Desk, command: &str) -> String {
    desk.shell(&format!("export SLURM_CONF=$PWD/slurm.conf; {command}")).ok()
}

#[test]
fn two_nodes_run_each_trial_once_although_a_task_is_requeued() {
    let desk = Desk::new();
    let _cluster = Cluster::start(&desk);
    // The first task stops before its last trials, until it is requeued.
    let pause = "[ $SLURM_ARRAY_TASK_ID$RAIDSWEEP_REPEAT != 12 ] || [ -e paused ] || { touch paused; sleep 100; }";
    desk.sweep_in_memory(
        &format!("parameters: {{x: [1, 2, 3, 4]}}\nhooks: {{before_trial: '{pause}'}}"),
        2,
    );
    let report_job =
        slurm(&desk, &format!("'{}' sweep.yaml 2 lab", project("scripts/slurm-sweep").display()));
    wait_until(|| desk.path("paused").exists() && desk.path("lab/shard-2/report.html").exists());
    let task = slurm(&desk, "squeue -h -n raidsweep -t running -o %i | grep _1");
    slurm(&desk, &format!("scontrol requeue {task}"));
    // Slurm would hold it back for two minutes. Released at once, it may never start again.
    wait_until(|| slurm(&desk, "squeue -h -n raidsweep -o %t") == "PD\n");
    thread::sleep(Duration::from_secs(2));
    wait_until(|| {
        slurm(
            &desk,
            &format!("scontrol update JobId={} StartTime=now || true; squeue -h", task.trim()),
        )
        .is_empty()
    });

    assert_has(&slurm(&desk, &format!("scontrol show job {report_job}")), "JobState=COMPLETED");
    assert_has(&desk.read("lab/shard-1.log"), "Resuming lab/shard-1 after 2 trials");
    let planned =
        (1..=4).cartesian_product(1..=2).map(|(x, repeat)| format!("x={x}/{repeat}")).collect_vec();
    assert_eq!(desk.trials("lab/shard-1 lab/shard-2"), planned);
    let rows = desk.rows("lab/shard-1 lab/shard-2");
    assert_eq!(
        rows.iter().map(|row| text(&row["host"])).sorted().dedup().collect_vec(),
        ["n1", "n2"]
    );
    assert_has(&desk.read("lab/report.html"), "8 trials of 4 configurations");
}
