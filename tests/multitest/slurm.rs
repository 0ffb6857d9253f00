//! `scripts/slurm.sh` on a real Slurm of one node, which listens only on the loopback interface.

use std::fs::File;
use std::net::TcpListener;
use std::process::Child;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, Run};
use crate::{project, totals, verdicts};

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

fn configuration(project: &Project) -> String {
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [controller, node] = listeners.each_ref().map(|each| each.local_addr().unwrap().port());
    let [user, host] = ["id -un", "hostname -s"].map(|ask| project.shell(ask).exits(0).stdout);
    let (user, host) = (user.trim(), host.trim());
    let folder = project.path("slurm").display().to_string();
    format!(
        "ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes={host} Default=YES State=UP
"
    )
}

#[test]
#[ignore = "needs Slurm: slurmctld, slurmd and slurm-client"]
fn the_script_runs_the_shards_as_a_job_array_and_merges_them() {
    let project = project("good.test\ngood.test --seed 1\nbad.test\ngood.test --seed 2\n");
    // This also fills the cache, so that the tasks are short.
    let whole = project.th3gen("multitest plan").exits(1);
    project.write("slurm/slurm.conf", configuration(&project));
    project.shell("mkdir slurm/state slurm/spool").exits(0);
    let slurm = |program: &str| {
        let mut command = project.command(program);
        command.env("SLURM_CONF", project.path("slurm/slurm.conf"));
        command
    };
    let _daemons = ["slurmctld", "slurmd"].map(|name| {
        let log = File::create(project.path(&format!("slurm/{name}.log"))).unwrap();
        let started = slurm(&format!("/usr/sbin/{name}")).arg("-D").stderr(log).spawn();
        Daemon(started.unwrap_or_else(|error| panic!("cannot start {name}: {error}")))
    });
    let is_up = (0..60).any(|_| {
        std::thread::sleep(Duration::from_millis(500));
        Run::of(slurm("sinfo").args(["-h", "-o", "%T"])).stdout.trim() == "idle"
    });
    assert!(is_up, "{}{}", project.read("slurm/slurmctld.log"), project.read("slurm/slurmd.log"));

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/slurm.sh");
    let submit =
        |words: &str| Run::of(slurm("timeout").args(["300", script]).args(words.split(' ')));
    let merged = submit("3 multitest plan").fails_with("c1.bad.wrong");
    assert_eq!((verdicts(&merged), totals(&merged)), (verdicts(&whole), totals(&whole)));
    let passed = submit("3 make good.test lib:configs/c1.cfg lib:configs/wal1.cfg").passes();
    assert_eq!(passed.summary(), (0, 4));
    // The task of the first shard dies before it can write its results.
    project.write("die", "[ $SLURM_ARRAY_TASK_ID = 1 ] && kill -KILL $PPID && exit; exec \"$@\"");
    project.shell("sed -i '1i#!/bin/sh' die; chmod +x die").exits(0);
    submit("2 make good.test --runner ./die").fails_with("shard 1/2 is missing");
}
