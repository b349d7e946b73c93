//! A fio job file, read and held to the test directory.
//!
//! fio runs as root beside disks that are not scratch, so only what is known to stay inside passes.

use anyhow::Result;
use itertools::Itertools;

use super::COMMON;
use crate::{
    host::files,
    model::{Fio, FioJob, Load, Size, Workload, spelling},
    sweep::Node,
};

const LARGEST_FILE: Size = Size::kib(64);
const MOST_JOBS: usize = 64;
/// fio would read the rest of a very long line as another option.
const LONGEST_LINE: usize = 1000;

/// None of these takes a path, a program or a setting of the machine.
const CONFINED: &str = "rw readwrite rw_sequencer rwmixread rwmixwrite bs blocksize bsrange \
    blocksize_range bssplit bs_unaligned blocksize_unaligned bs_is_seq_rand ba blockalign size \
    io_size io_limit filesize file_append offset offset_increment offset_align number_ios nrfiles \
    openfiles file_service_type fallocate fadvise_hint overwrite create_serialize create_fsync \
    create_on_open pre_read invalidate lockfile unlink_each_loop ioengine iodepth iodepth_batch \
    iodepth_batch_submit iodepth_batch_complete iodepth_batch_complete_min \
    iodepth_batch_complete_max iodepth_low io_submit_mode serialize_overlap fixedbufs \
    registerfiles sqthread_poll hipri nonvectored force_async nowait userspace_reap direct \
    buffered sync fsync fdatasync end_fsync fsync_on_close write_barrier sync_file_range \
    write_hint randrepeat allrandrepeat randseed norandommap softrandommap random_generator \
    random_distribution percentage_random zonesize zonerange zoneskip numjobs thread loops runtime \
    time_based ramp_time startdelay stonewall wait_for_previous wait_for exitall exit_what \
    exitall_on_error steadystate ss steadystate_duration ss_dur steadystate_ramp_time ss_ramp rate \
    rate_min rate_iops rate_iops_min rate_process rate_cycle rate_ignore_thinktime thinktime \
    thinktime_spin thinktime_blocks thinktime_blocks_type thinktime_iotime flow flow_id flow_sleep \
    max_latency latency_target latency_window latency_percentile latency_run zero_buffers \
    refill_buffers scramble_buffers buffer_compress_percentage buffer_compress_chunk \
    dedupe_percentage dedupe_mode dedupe_working_set_percentage iomem_align mem_align verify \
    do_verify verify_fatal verify_interval verify_backlog verify_backlog_batch verify_async \
    verify_state_save nice prio prioclass cpumask cpus_allowed cpus_allowed_policy numa_cpu_nodes \
    numa_mem_policy clocksource gtod_reduce disable_lat disable_clat disable_slat \
    disable_bw_measurement lat_percentiles clat_percentiles slat_percentiles kb_base \
    buffer_pattern verify_pattern bwavgtime iopsavgtime";
/// Other names that fio takes for some of those.
const ALIASES: [(&str, &str); 5] = [
    ("timeout", "runtime"),
    ("nr_files", "nrfiles"),
    ("fileoffset", "offset"),
    ("ratemin", "rate_min"),
    ("ratecycle", "rate_cycle"),
];
/// How results are reported, and when the files go, is up to us.
const IGNORED: &str = "description group_reporting new_group unified_rw_reporting percentile_list \
    significant_figures unit_base disk_util per_job_logs log_avg_msec unlink";
const ENGINES: [&str; 10] = [
    "sync", "psync", "vsync", "pvsync", "pvsync2", "libaio", "io_uring", "posixaio", "mmap",
    "splice",
];
const PATTERNS: [&str; 7] = ["read", "write", "randread", "randwrite", "rw", "readwrite", "randrw"];

pub(super) fn parse(node: &Node) -> Result<Workload> {
    let fields = node.fields(&[&COMMON[..], &["fio"]].concat())?;
    let file = fields.require("fio")?;
    let path = file.path()?;
    let text = files::read_text(&path, LARGEST_FILE).map_err(|error| file.error(error.to_string()));
    let jobs = jobs(&text?).map_err(|cause| file.error(format!("{}{cause}", path.display())))?;
    let fio = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = fields.parse("name", spelling::identifier)?.unwrap_or("fio".into());
    let load = Load::Fio(Fio::new(&name, fio, jobs));
    Ok(Workload::new(name, load))
}

/// An error goes on from the file's name.
pub(super) fn jobs(text: &str) -> Result<Vec<FioJob>, String> {
    let mut reader = Reader::default();
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split([';', '#']).next().unwrap_or_default().trim();
        if !line.is_empty() {
            reader.take(line).map_err(|cause| format!(", line {number}: {cause}"))?;
        }
    }
    match reader.jobs.len() {
        1..=MOST_JOBS => Ok(reader.jobs),
        _ => Err(format!(" should have from 1 to {MOST_JOBS} jobs, each under its [name]")),
    }
}

#[derive(Default)]
struct Reader {
    global: Vec<String>,
    jobs: Vec<FioJob>,
    in_job: bool,
}

impl Reader {
    fn take(&mut self, line: &str) -> Result<(), String> {
        if line.len() > LONGEST_LINE {
            return Err(format!("the limit is {LONGEST_LINE} bytes to a line"));
        }
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            self.in_job = name != "global";
            if self.in_job && self.jobs.len() <= MOST_JOBS {
                self.jobs.push(FioJob { name: job_name(name)?, options: self.global.clone() });
            }
            return Ok(());
        }
        let (key, value) = match line.split_once('=') {
            Some((key, value)) => (key.trim(), Some(value.trim())),
            None => (line, None),
        };
        let key = ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, usual)| usual);
        match (key, self.jobs.last_mut().filter(|_| self.in_job)) {
            ("name", Some(job)) => job.name = job_name(value.unwrap_or_default())?,
            ("directory", _) if matches!(value, Some("." | "./")) => {}
            _ if key == "name" || IGNORED.split(' ').any(|ignored| ignored == key) => {}
            (_, Some(job)) => job.options.push(option(key, value)?),
            (_, None) => self.global.push(option(key, value)?),
        }
        Ok(())
    }
}

/// fio names the job's files after it.
fn job_name(name: &str) -> Result<String, String> {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "_-.,+=% ".contains(letter);
    if (1..=100).contains(&name.len()) && name.chars().all(plain) && name != "global" {
        Ok(name.trim().into())
    } else {
        Err(format!("name the job `{name}` with letters, digits, `_`, `-` and `.` alone"))
    }
}

/// A name without a path stays inside the test directory. Colons part several.
fn file_names(value: &str) -> Result<String, String> {
    let names = value.split(':').map(|name| name.strip_prefix("./").unwrap_or(name)).collect_vec();
    let is_bare = |name: &&str| {
        name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter))
    };
    if names.iter().all(is_bare) {
        return Ok(format!("filename={}", names.join(":")));
    }
    Err(format!(
        "`filename={value}` could lead out of the test directory; write a bare name such as \
         `filename=data`. Without the line, each job would have a file of its own"
    ))
}

fn option(key: &str, value: Option<&str>) -> Result<String, String> {
    if key == "filename" {
        return file_names(value.unwrap_or_default());
    }
    if !CONFINED.split(' ').any(|confined| confined == key) {
        return Err(format!(
            "`{key}` is not among the options known to stay inside the test directory; remove it"
        ));
    }
    let Some(value) = value else { return Ok(key.into()) };
    // fio expands ${VARIABLES}, and hands arithmetic to a shell.
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "_-.,:/%*+^()$= ".contains(letter);
    let one_of = |choices: &[&str], word: &str| match choices.contains(&word) {
        true => Ok(()),
        false => Err(format!("`{key}={value}` cannot be used; {}", spelling::hint(word, choices))),
    };
    match key {
        _ if !value.chars().all(plain) => Err(format!("write the value of `{key}` out in full")),
        "ioengine" => one_of(&ENGINES, value),
        "rw" | "readwrite" => one_of(&PATTERNS, value.split(':').next().unwrap_or_default()),
        _ => Ok(()),
    }?;
    Ok(format!("{key}={value}"))
}
