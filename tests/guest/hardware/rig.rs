//! The disks are what the other tests take them for.

use super::machine::Machine;
use crate::lab::BRIEF;

#[test]
fn a_pulled_disk_returns_under_another_name_and_is_still_claimed() {
    let machine = Machine::new();
    let former = machine.claim(&["sata1"]);
    machine.pull("sata1");
    machine.plug_renamed("sata1", &former);
    machine.start_udev(&["sata1"]);
    let link = "/dev/disk/by-id/ata-QEMU_HARDDISK_sata1";
    machine.sweep_on(link, &format!("matrix: {{filesystem: none, write_cache: off}}\n{BRIEF}"));
    assert_eq!(machine.measure()[0]["status"], "ok");
    assert_eq!(machine.write_cache("sata1"), "write back");
}

#[test]
fn each_kind_of_disk_has_its_traits() {
    let machine = Machine::new();
    assert_eq!(machine.attribute("4kn1", "queue/logical_block_size"), "4096");
    assert_eq!(machine.attribute("huge1", "size"), "31251759104");
    assert_eq!(machine.attribute("zoned1", "queue/zoned"), "host-managed");
    let serial = |name| std::fs::read(machine.sysfs(name).join("device/vpd_pg80")).unwrap();
    assert_eq!(serial("dock1"), serial("dock2"));
    machine.set_write_cache("512e1", "write through");
    assert_eq!(machine.attribute("512e1", "queue/write_cache"), "write through");
    for name in ["512e1", "sata2", "dual1"] {
        let node = machine.node(name);
        machine.shell(&format!("echo text | dd of={node} conv=fsync")).ok();
        machine.blank(&[name]);
        machine.shell(&format!("cmp -n 4096 {node} /dev/zero")).ok();
    }
}
