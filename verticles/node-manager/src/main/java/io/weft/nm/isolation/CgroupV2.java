package io.weft.nm.isolation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A container in cgroup v2. It needs the memory controller; users without root often lack the cpu
 * controller.
 */
final class CgroupV2 implements ResourceGroup {
  static final List<String> CONTROLLERS = List.of("memory", "cpu", "pids");

  private final MemoryPeak peak = new MemoryPeak();
  private final Path group;

  CgroupV2(Path group) {
    this.group = group;
  }

  @Override
  public void create(Limits limits) throws IOException {
    Files.createDirectory(group);
    CgroupFiles.write(group.resolve("memory.max"), limits.size().memoryBytes());
    CgroupFiles.writeIfPresent(group.resolve("memory.swap.max"), 0);
    CgroupFiles.writeIfPresent(group.resolve("memory.oom.group"), 1);
    CgroupFiles.writeIfPresent(
        group.resolve("cpu.weight"), Math.min(10_000, limits.size().milliCpus() / 10));
    if (limits.cpuCap()) {
      CgroupFiles.writeIfPresent(
          group.resolve("cpu.max"),
          CgroupFiles.cpuQuotaMicros(limits.size()) + " " + CgroupFiles.CPU_PERIOD_MICROS);
    }
    CgroupFiles.writeIfPresent(group.resolve("pids.max"), limits.maxPids());
  }

  @Override
  public List<Path> attachFiles() {
    return List.of(group.resolve("cgroup.procs"));
  }

  @Override
  public List<ProcessHandle> members() throws IOException {
    return CgroupFiles.members(group);
  }

  @Override
  public Sample sample() throws IOException {
    List<String> stat = CgroupFiles.words(group.resolve("memory.stat"));
    long shared = CgroupFiles.field(stat, "shmem");
    long pageCache = CgroupFiles.field(stat, "file") - shared;
    boolean outOfMemory =
        CgroupFiles.field(CgroupFiles.words(group.resolve("memory.events")), "oom_kill") > 0;
    return new Sample(
        CgroupFiles.field(stat, "anon") + shared,
        peak.estimate(
            new MemoryPeak.Counters(
                CgroupFiles.number(group.resolve("memory.peak")),
                pageCache,
                CgroupFiles.field(stat, "pgfault"),
                CgroupFiles.field(stat, "thp_fault_alloc"),
                outOfMemory)),
        CgroupFiles.field(CgroupFiles.words(group.resolve("cpu.stat")), "usage_usec") / 1000,
        outOfMemory);
  }

  @Override
  public void kill() throws IOException {
    if (CgroupFiles.writeIfPresent(group.resolve("cgroup.kill"), 1)) {
      return;
    }
    // Linux before 5.14 has no cgroup.kill. On v2 a frozen process still dies of SIGKILL, so the
    // group needs no thawing.
    CgroupFiles.writeIfPresent(group.resolve("pids.max"), 0);
    CgroupFiles.writeIfPresent(group.resolve("cgroup.freeze"), 1);
    members().forEach(ProcessHandle::destroyForcibly);
  }

  @Override
  public boolean remove() throws IOException {
    return CgroupFiles.remove(group);
  }
}
